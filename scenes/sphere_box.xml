<mujoco model="sphere_box">
  <!-- 220 spheres settle in a box. -->
  <default>
    <geom friction="0.4"/>
  </default>

  <worldbody>
    <geom type="plane" size="0.35 0.35 1"/>
    <replicate count="4" euler="0 0 90">
      <geom type="box" pos="0.36 0 0.35" size="0.01 0.37 0.35" rgba="0.7 0.8 0.9 0.2"/>
    </replicate>
    <replicate count="11" offset="0 0 0.105" euler="0 0 37">
      <replicate count="5" offset="0.11 0 0">
        <replicate count="4" offset="0 0.11 0">
          <body pos="-0.215 -0.16 0.06">
            <freejoint/>
            <geom size="0.05"/>
          </body>
        </replicate>
      </replicate>
    </replicate>
  </worldbody>
</mujoco>
