<!-- It gives every part of a state something to hold. -->
<mujoco model="released">
  <option timestep="0.005"/>
  <asset><mesh name="wedge" vertex="0 0 0  .2 0 0  0 .2 0  0 0 .1"/></asset>
  <worldbody>
    <geom type="plane" size="0 0 1" friction="0.3"/>
    <body name="marker" mocap="true" pos="0 2 1"><geom size="0.05"/></body>
    <body name="wedge" pos="0 1 0"><freejoint/><geom type="mesh" mesh="wedge" friction="0.3"/></body>
    <body name="ball" pos="1 0 5"><freejoint/><geom name="ball" size="0.1"/></body>
    <body name="arm" pos="0 0 1">
      <joint name="hinge" axis="0 1 0" range="-5 5" frictionloss="0.1"/>
      <geom type="capsule" size="0.02" fromto="0 0 0 0.3 0 0"/>
    </body>
  </worldbody>
  <equality><connect body1="ball" anchor="0 0 0" active="false"/></equality>
  <actuator><general joint="hinge" dyntype="filter" dynprm="0.1" ctrlrange="-1 1"/></actuator>
  <sensor><jointpos joint="hinge"/></sensor>
  <keyframe><key name="sliding" qvel="2 0 0 0 0 0  0 0 0 0 0 0  0" ctrl="0.2"/></keyframe>
  <custom><numeric name="stiction/restitution/ball" data="0.5"/></custom>
</mujoco>
