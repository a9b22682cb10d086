<mujoco model="A conveyor, a sticky ceiling, a suction cup and a weld that is off">
  <worldbody>
    <geom name="belt" type="box" size="2 .3 .05" pos="0 0 -.05" surfacevel="0.2 0 0 0 0 0"/>
    <geom name="ceiling" type="box" size=".3 .3 .05" pos="0 0 1.05" adhesion="15" gap=".002"/>
    <body name="parcel" pos="0 0 .05"><freejoint/><geom size=".05 .05 .05" type="box" mass="1"/></body>
    <body name="fly" pos="0 0 .95"><freejoint/><geom size=".05" mass="1"/></body>
    <body name="cup" pos="1 0 1.05"><geom type="box" size=".1 .1 .05" gap=".002"/></body>
    <body name="load" pos="1 0 .95"><freejoint/><geom size=".05" mass="1"/></body>
    <body name="loose" pos="-1 0 1"><freejoint/><geom size=".05" mass="1"/></body>
  </worldbody>
  <equality><weld body1="loose" anchor="-1 0 1" active="false"/></equality>
  <actuator><adhesion body="cup" gain="20" ctrlrange="0 1"/></actuator>
</mujoco>
