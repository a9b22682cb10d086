<mujoco model="pebble_bed">
  <!-- 5,000 pebbles of 60 mm drain from a silo into a tray. The counts of the last three
       replicates set their number. -->
  <size memory="1G"/>

  <default>
    <geom friction="0.3"/>
    <default class="wall">
      <geom type="box" rgba="0.7 0.8 0.9 0.2"/>
    </default>
  </default>

  <worldbody>
    <geom type="plane" size="1.5 1.5 1"/>
    <replicate count="24" euler="0 0 15">
      <geom class="wall" pos="0.53 0 2.1" size="0.02 0.073 0.9"/>
      <geom class="wall" pos="0.37 0 1.02" size="0.02 0.073 0.25" euler="0 42 0"/>
      <geom class="wall" pos="1.4 0 0.15" size="0.02 0.19 0.15"/>
    </replicate>
    <replicate count="50" offset="0 0 0.062" euler="0 0 17">
      <replicate count="10" offset="0.07 0 0">
        <replicate count="10" offset="0 0.07 0">
          <body pos="-0.31 -0.315 1.25">
            <freejoint/>
            <geom size="0.03" density="1800"/>
          </body>
        </replicate>
      </replicate>
    </replicate>
  </worldbody>
</mujoco>
