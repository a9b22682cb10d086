<mujoco model="arch">
  <!-- Twenty stones without mortar form a half circle, 2 m across. -->
  <asset>
    <mesh name="stone"
          vertex="0.9 -0.15 0  0.9 0.15 0
                  1.1 -0.15 0  1.1 0.15 0
                  1.08645717 -0.15 0.172077912  1.08645717 0.15 0.172077912
                  0.888919507 -0.15 0.140791019  0.888919507 0.15 0.140791019"/>
  </asset>

  <worldbody>
    <geom type="plane" size="2 2 1" friction="0.6"/>
    <replicate count="20" euler="0 -9 0">
      <body>
        <freejoint/>
        <geom type="mesh" mesh="stone" density="2400" friction="0.6"/>
      </body>
    </replicate>
  </worldbody>
</mujoco>
