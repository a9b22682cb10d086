<mujoco model="quadrupeds">
  <!-- 27 quadrupeds fall into a heap. -->
  <option timestep="0.004"/>

  <asset>
    <model name="quadruped" file="quadruped.xml"/>
  </asset>

  <worldbody>
    <geom type="plane" size="0 0 1" friction="0.8"/>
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
