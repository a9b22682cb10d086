<mujoco model="Muscles on tendons that wrap a cylinder and a sphere">
  <default>
    <geom contype="0" conaffinity="0"/>
    <joint range="-60 60" damping="0.05" armature="0.01"/>
  </default>
  <worldbody>
    <site name="shoulder_top" pos="-.15 0 1.02"/>
    <site name="shoulder_bottom" pos="-.15 0.01 .98"/>
    <body name="upper" pos="0 0 1">
      <joint name="shoulder" axis="0 1 0"/>
      <geom type="capsule" fromto="0 0 0 .3 0 0" size=".02"/>
      <geom name="pulley" type="cylinder" size=".05 .03" euler="90 0 0"/>
      <site name="above" pos="0 0 .1"/>
      <site name="below" pos="0 0 -.1"/>
      <site name="upper_top" pos=".15 .02 .02"/>
      <site name="upper_bottom" pos=".15 0 -.02"/>
      <body name="lower" pos=".3 0 0">
        <joint name="elbow" axis="0 1 0.2"/>
        <geom type="capsule" fromto="0 0 0 .25 0 0" size=".015"/>
        <geom name="ball" size=".04"/>
        <site name="beside" pos="0 .01 .08"/>
        <site name="inside" pos="0 0 .01"/>
        <site name="wrist" pos=".15 .01 .01"/>
      </body>
    </body>
  </worldbody>
  <tendon>
    <spatial name="long" stiffness="20" damping="1" springlength="0.5">
      <site site="shoulder_top"/>
      <geom geom="pulley" sidesite="above"/>
      <site site="upper_top"/>
      <geom geom="ball" sidesite="beside"/>
      <site site="wrist"/>
    </spatial>
    <spatial name="short">
      <site site="shoulder_bottom"/>
      <geom geom="pulley" sidesite="below"/>
      <site site="upper_bottom"/>
    </spatial>
    <spatial name="threaded">
      <site site="upper_bottom"/>
      <geom geom="ball" sidesite="inside"/>
      <site site="wrist"/>
    </spatial>
  </tendon>
  <actuator>
    <muscle tendon="long" lengthrange="0.52 0.7" force="60"/>
    <muscle tendon="short" lengthrange="0.26 0.37" scale="50" tausmooth="0.2" timeconst=".02 .05"/>
    <muscle joint="elbow" lengthrange="-1.1 1.1" force="2" range=".6 1.3" fpmax="1.1" fvmax="1.4"/>
  </actuator>
</mujoco>
