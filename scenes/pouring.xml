<mujoco model="pouring">
  <!-- A wrist holds a bottle of 45 beads. The keyframe's control empties them into a bowl. -->
  <default>
    <geom friction="0.3"/>
  </default>

  <visual>
    <headlight ambient="0.3 0.3 0.3" diffuse="0.3 0.3 0.3" specular="0.1 0.1 0.1"/>
  </visual>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="128" height="128"
             rgb1="0.86 0.87 0.89" rgb2="0.76 0.78 0.82"/>
    <material name="tiles" texture="tiles" texrepeat="20 20" texuniform="true" specular="0"/>
  </asset>

  <worldbody>
    <light directional="true" dir="-0.4 0.3 -1" diffuse="0.55 0.55 0.52"/>
    <geom type="plane" size="0.4 0.4 1" material="tiles"/>
    <geom name="bowl" type="cylinder" pos="0 0 0.05" size="0.15 0.05" rgba="0.9 0.9 0.85 1"/>
    <body name="bottle" pos="-0.11 0 0.2">
      <joint name="wrist" axis="0 1 0"/>
      <geom name="bottle" type="cylinder" size="0.036 0.07" mass="0.2" rgba="0.3 0.6 0.45 0.35"/>
    </body>
    <frame pos="-0.11 0 0.144">
      <replicate count="9" offset="0 0 0.0135" euler="0 0 36">
        <replicate count="5" euler="0 0 72">
          <body pos="0.022 0 0">
            <freejoint/>
            <geom size="0.008" condim="6" friction="0.3 0.0005 0.0005" rgba="0.2 0.45 0.85 1"/>
          </body>
        </replicate>
      </replicate>
    </frame>
  </worldbody>

  <actuator>
    <position name="wrist" joint="wrist" kp="5" kv="3" ctrlrange="0 2.2"/>
  </actuator>

  <custom>
    <numeric name="stiction/dish/bowl" data="0.08 0.004"/>
    <numeric name="stiction/dish/bottle" data="0.036 0.003"/>
  </custom>

  <keyframe>
    <key name="pour" ctrl="2.2"/>
  </keyframe>
</mujoco>
