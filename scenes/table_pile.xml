<mujoco model="table_pile">
  <!-- 54 tables fall into a pile. -->
  <option timestep="0.004"/>

  <default>
    <geom type="box" density="600" friction="0.5"/>
    <default class="leg">
      <geom size="0.03 0.03 0.2"/>
    </default>
  </default>

  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <replicate count="9" offset="0 0 0.6" euler="0 0 23">
      <replicate count="6" euler="0 0 60">
        <body pos="1 0 0.5" euler="8 0 0">
          <freejoint/>
          <geom size="0.45 0.28 0.025"/>
          <geom class="leg" pos="0.4 0.23 -0.225"/>
          <geom class="leg" pos="0.4 -0.23 -0.225"/>
          <geom class="leg" pos="-0.4 0.23 -0.225"/>
          <geom class="leg" pos="-0.4 -0.23 -0.225"/>
        </body>
      </replicate>
    </replicate>
  </worldbody>
</mujoco>
