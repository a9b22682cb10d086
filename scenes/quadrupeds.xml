<mujoco model="quadrupeds">
  <!-- 27 quadrupeds fall into a heap. -->
  <option timestep="0.004"/>

  <visual>
    <headlight ambient="0.3 0.3 0.3" diffuse="0.3 0.3 0.3" specular="0.1 0.1 0.1"/>
  </visual>

  <asset>
    <model name="quadruped" file="quadruped.xml"/>
    <texture name="floor_tiles" type="2d" builtin="checker" width="128" height="128"
             rgb1="0.86 0.87 0.89" rgb2="0.76 0.78 0.82"/>
    <material name="floor_tiles" texture="floor_tiles" texrepeat="2 2" texuniform="true" specular="0"/>
  </asset>

  <worldbody>
    <light directional="true" dir="-0.4 0.3 -1" diffuse="0.55 0.55 0.52"/>
    <geom type="plane" size="0 0 1" friction="0.8" material="floor_tiles"/>
    <replicate count="3" offset="0.05 0 0.6" euler="0 0 40">
      <replicate count="3" offset="0.65 0 0">
        <replicate count="3" offset="0 0.5 0">
          <frame pos="-0.65 -0.5 0.1">
            <attach model="quadruped" body="trunk" prefix=""/>
          </frame>
        </replicate>
      </replicate>
    </replicate>
  </worldbody>
</mujoco>
