<mujoco model="Controllers and springs whose gains follow from the inertia">
  <size nkey="3"/>
  <default><geom contype="0" conaffinity="0" type="capsule" fromto="0 0 0 .2 0 0" size=".03"/></default>
  <worldbody>
    <camera name="fixed" pos="1 2 3" euler="10 20 30"/>
    <camera name="aimed" pos="1 1 1" mode="targetbodycom" target="second"/>
    <body name="first" pos="0 0 1">
      <joint name="a" axis="0 1 0" springdamper="0.1 0.7"/>
      <geom/>
      <camera name="tracking" pos="0 -1 0" mode="trackcom"/>
      <body name="second" pos=".2 0 0">
        <joint name="b" axis="0 0 1" armature="0.02"/>
        <geom/>
        <camera name="carried" pos="0 .1 0" euler="0 90 0"/>
        <body pos=".2 0 0">
          <joint name="c" type="slide" axis="1 0 0"/>
          <geom/>
          <body pos=".2 0 0">
            <joint name="d" type="ball" springdamper="0.05 1"/>
            <geom/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="a" kp="20" dampratio="0.8"/>
    <pid joint="b" kp="5" kv="0.3" ki="8" imax="0.5"/>
    <pid joint="c" kp="80" dampratio="1"/>
  </actuator>
  <keyframe><key qpos="0.1 0.2 0 0 0 0 0"/></keyframe>
</mujoco>
