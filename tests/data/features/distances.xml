<mujoco model="Distances between geoms and between bodies">
  <default>
    <geom contype="0" conaffinity="0"/>
  </default>
  <option gravity="0 0 0"/>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <body name="left" pos="0 0 1">
      <freejoint/>
      <geom name="ball" size=".05"/>
      <geom name="rod" type="capsule" size=".02 .05" pos=".1 0 0"/>
    </body>
    <body name="right" pos="1.5 0 1" euler="10 20 30">
      <freejoint/>
      <geom name="box" type="box" size=".05 .06 .07"/>
    </body>
  </worldbody>
  <sensor>
    <distance geom1="ball" geom2="box" cutoff="5"/>
    <distance geom1="ball" geom2="box" cutoff="0.1"/>
    <distance body1="left" body2="right" cutoff="5"/>
    <normal geom1="box" geom2="rod" cutoff="5"/>
    <fromto geom1="rod" geom2="floor" cutoff="5"/>
    <fromto geom1="ball" body2="right" cutoff="5"/>
  </sensor>
</mujoco>
