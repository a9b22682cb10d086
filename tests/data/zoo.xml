<!-- Every kind of joint, row, actuator, sensor and shape, packed so that all soon touch. -->
<mujoco model="zoo">
  <option timestep="0.004"/>
  <default>
    <geom friction="0.6"/>
  </default>
  <asset>
    <mesh name="gem" scale=".04 .03 .03"
          vertex="1 1 -1  1 -1 -1  -1 1 -1  -1 -1 -1  .6 0 1  -.6 .3 .8  0 -.5 .9"/>
    <hfield name="hills" nrow="3" ncol="4" size=".2 .12 .02 .05"
            elevation="0 1 0 2  1 3 1 0  0 1 2 1"/>
  </asset>
  <worldbody>
    <geom type="hfield" hfield="hills" pos="0 .6 .05" euler="0 0 20"/>
    <replicate count="8" offset=".05 0 .002">
      <geom type="box" size=".025 .1 .02" pos="-.2 -.5 .02"/>
    </replicate>
    <site name="hook" pos="0 .6 .3"/>
    <body name="hand" mocap="true" pos=".1 -.5 .12">
      <geom size=".02"/>
    </body>
    <body name="gem" pos="-.03 .6 .105" gravcomp=".3">
      <freejoint/>
      <geom type="mesh" mesh="gem" condim="6" friction=".6 .01 .002"/>
      <site name="gem" size=".06"/>
    </body>
    <body name="egg" pos=".03 .6 .1">
      <freejoint/>
      <geom type="ellipsoid" size=".03 .02 .025" condim="4"/>
    </body>
    <body name="can" pos="-.1 -.5 .08" euler="10 0 0">
      <freejoint/>
      <geom type="cylinder" size=".04 .025"/>
      <site name="can" pos="0 0 .03" euler="180 0 0"/>
    </body>
    <body name="tool" pos=".1 -.5 .07">
      <freejoint/>
      <geom type="capsule" size=".015 .03" euler="0 80 0"/>
      <body name="link" pos="-.05 0 0">
        <joint name="left" axis="0 1 0" armature=".0001"/>
        <joint name="right" axis="0 0 1" armature=".0001"/>
        <geom type="capsule" size=".01" fromto="0 0 0 -.08 0 .03"/>
      </body>
    </body>
    <geom type="plane" size="0 0 1" euler="2 -3 0" condim="1"/>
    <geom type="box" size=".1 .3 .03" pos=".2 0 .02" euler="0 0 10"/>
    <body name="crate" pos=".12 0 .105" euler="0 0 30">
      <freejoint/>
      <geom type="box" size=".08 .06 .05" mass="1"/>
    </body>
    <body name="lid" pos=".12 0 .18">
      <joint type="free" damping=".01" frictionloss=".001"/>
      <geom name="lid" type="box" size=".1 .04 .02" mass=".4"/>
    </body>
    <body name="ball" pos="-.05 .02 .055">
      <freejoint/>
      <geom name="ball" size=".05" mass=".5" condim="6" friction=".6 .01 .002"/>
    </body>
    <body name="marble" pos="-.05 .03 .14">
      <freejoint name="marble"/>
      <geom size=".03" mass=".2" condim="1"/>
    </body>
    <body name="snake" pos="0 -.1 .05">
      <freejoint/>
      <geom type="capsule" size=".025" fromto="-.12 0 0 0 0 0"/>
      <body name="neck" pos="-.12 0 0">
        <joint name="neck" type="ball" range="0 20" stiffness=".3" damping=".01"/>
        <geom type="capsule" size=".02" fromto="0 0 0 -.02 .14 0"/>
        <body name="head" pos="-.02 .14 0">
          <geom size=".03"/>
        </body>
      </body>
      <body name="tail">
        <joint name="wag" axis="0 0 1" range="-3 3" armature=".002"/>
        <joint name="lift" axis="0 1 0" range="-60 10" frictionloss=".02" armature=".001"/>
        <geom type="capsule" size=".02" fromto="0 0 0 .1 0 .04"/>
      </body>
    </body>
    <body name="ram" pos="-.06 -.1 .13">
      <joint name="ram" type="slide" axis="0 0 -1" range="-.02 .05" damping="1"/>
      <geom type="capsule" size=".02" fromto="0 -.05 0 0 .08 0" mass=".5"/>
    </body>
  </worldbody>
  <tendon>
    <spatial name="string" range="0 .2" stiffness="2" damping=".5">
      <site site="hook"/>
      <site site="gem"/>
    </spatial>
    <fixed name="twist" frictionloss=".001">
      <joint joint="left" coef="1"/>
      <joint joint="right" coef="-.5"/>
    </fixed>
  </tendon>
  <equality>
    <weld body1="hand" body2="tool"/>
    <connect body1="link" body2="can" anchor="-.12 0 .04"/>
    <joint joint1="right" joint2="left" polycoef="0 .2 .5 0 0"/>
  </equality>
  <sensor>
    <touch site="gem"/>
    <accelerometer site="can"/>
    <torque site="can"/>
    <rangefinder site="can"/>
    <tendonlimitfrc tendon="string"/>
    <subtreeangmom body="snake"/>
    <contact body1="crate" num="2" data="found force pos" reduce="maxforce"/>
  </sensor>
  <actuator>
    <position tendon="twist" kp=".2" dampratio="1" timeconst=".02" forcerange="-.1 .1"/>
    <motor site="can" gear="0 0 .5 .01 0 0"/>
    <position joint="lift" kp="5" kv=".1" forcerange="-.6 .6"/>
    <motor joint="wag" gear=".2" ctrlrange="-.5 .5"/>
    <velocity joint="ram" kv="20" forcerange="-4 6"/>
    <general joint="neck" gear=".1 0 .2" biastype="affine" biasprm="0 -.5 -.05"/>
    <motor joint="marble" gear=".3 .2 0 0 0 .001"/>
  </actuator>
  <custom>
    <numeric name="stiction/restitution/ball" data="0.5"/>
    <numeric name="stiction/compliance/lid" data="20000 40"/>
  </custom>
</mujoco>
