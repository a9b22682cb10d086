<!-- Every kind of joint, row, actuator and pair of shapes, packed so that all soon touch. -->
<mujoco model="zoo">
  <option timestep="0.004"/>
  <default>
    <geom friction="0.6"/>
  </default>
  <worldbody>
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
      <geom name="ball" size=".05" mass=".5"/>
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
  <actuator>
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
