<mujoco model="Both models of a body in a fluid, in a wind">
  <option density="900" viscosity="0.4" wind="0.3 -0.2 0.1"/>
  <worldbody>
    <body pos="0 0 1">
      <freejoint/>
      <geom type="box" size=".1 .05 .02" euler="10 20 30" density="2000"/>
      <body pos=".2 0 0">
        <joint axis="0 1 1"/>
        <geom type="capsule" size=".02 .06" density="2000"/>
        <body pos="0 .1 0"><geom size=".03"/></body>
      </body>
    </body>
    <body pos="1 0 1">
      <freejoint/>
      <geom type="ellipsoid" size=".1 .05 .02" fluidshape="ellipsoid" density="3000"/>
      <geom type="cylinder" size=".02 .05" pos=".1 0 0" euler="0 40 0" fluidshape="ellipsoid"
            fluidcoef="0.4 0.3 1.2 0.8 0.9" density="3000"/>
      <body pos="0 .2 0">
        <joint type="ball"/>
        <geom type="box" size=".05 .03 .02" pos="0 .02 0" fluidshape="ellipsoid" density="3000"/>
      </body>
    </body>
  </worldbody>
</mujoco>
