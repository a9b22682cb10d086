<mujoco model="every kind of shape, light and camera">
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".4 .6 .9" rgb2="0 0 .1" width="8"/>
    <texture name="checks" type="2d" builtin="checker" rgb1=".9 .9 .8" rgb2=".2 .3 .4" width="24" height="16"/>
    <texture name="sides" type="cube" builtin="checker" rgb1="1 .5 0" rgb2="0 .5 1" width="8"/>
    <material name="checks" texture="checks" texrepeat="3 2"/>
    <material name="sides" texture="sides" shininess=".9"/>
    <material name="unseen" rgba="1 1 1 0"/>
    <mesh name="ring" file="ring.obj"/>
    <hfield name="hill" nrow="3" ncol="4" size=".4 .3 .2 .05" elevation="0 1 0 2 1 4 2 0 0 1 3 1"/>
  </asset>
  <worldbody>
    <light pos=".5 -1 3" dir="-.1 .3 -1"/>
    <light type="directional" dir="1 1 -2" diffuse=".3 .3 .2"/>
    <camera name="fixed" pos="0 -2 1.6" xyaxes="1 0 0 0 .6 .8" fovy="50"/>
    <camera name="lens" pos=".2 -2 1.6" xyaxes="1 0 0 0 .6 .8" resolution="40 30" sensorsize=".008 .006"
            focal=".006 .007" principal=".0005 -.0003"/>
    <camera name="flat" pos="0 0 3" projection="orthographic" fovy="2"/>
    <camera name="aimed" pos="1.5 1 1.5" mode="targetbodycom" target="ring"/>
    <geom name="floor" type="plane" size="3 2 1" material="checks"/>
    <geom type="hfield" hfield="hill" pos=".8 .6 .05" material="checks"/>
    <geom name="arch" type="mesh" mesh="ring" pos="-.9 .7 .27" euler="90 0 0" contype="0" conaffinity="0" group="2"/>
    <geom size=".5" pos="0 0 1" material="unseen" contype="0" conaffinity="0"/>
    <replicate count="9" offset=".25 0 0">
      <geom type="box" size=".08 .08 .05" pos="-1 1.2 .05" material="sides"/>
    </replicate>
    <body name="ring" pos="0 0 .3" euler="30 10 0">
      <freejoint/>
      <geom name="ring" type="mesh" mesh="ring" material="checks"/>
      <camera name="carried" pos="0 -.8 .6" xyaxes="1 0 0 0 .6 .8" fovy="70"/>
      <camera name="tracking" mode="trackcom" pos="0 -1.5 .5" xyaxes="1 0 0 0 0 1"/>
      <light type="point" mode="track" pos="0 0 1" diffuse=".2 .1 .1" attenuation="1 .1 .1"/>
    </body>
    <body pos="-.6 -.3 .3"><freejoint/><geom size=".15" material="checks"/></body>
    <body pos=".6 -.3 .3"><freejoint/><geom type="capsule" size=".08 .15" euler="40 0 0" material="checks"/></body>
    <body pos="-.3 .5 .3"><freejoint/><geom type="cylinder" size=".12 .15" material="checks"/></body>
    <body pos=".2 .6 .3"><freejoint/><geom type="ellipsoid" size=".1 .15 .2" material="sides"/></body>
    <body pos="0 -.6 .3"><freejoint/><geom name="glass" type="box" size=".2 .05 .15" rgba="1 0 0 .4" group="1"/></body>
  </worldbody>
</mujoco>
