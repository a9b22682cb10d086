<mujoco model="nut_driver">
  <!-- An arm has a socket on its wrist. At the keyframe's controls it screws an M48 nut, which
       starts loose on the tip of the bolt, onto it. -->
  <default>
    <geom density="7850" friction="0.1"/>
    <default class="arm">
      <joint damping="5"/>
      <geom type="capsule" size="0.015" density="1000" contype="0" conaffinity="0"/>
    </default>
    <default class="jaw">
      <geom type="box" size="0.015 0.004 0.02" density="2700"/>
    </default>
  </default>

  <worldbody>
    <geom type="plane" size="0.4 0.4 1"/>
    <geom name="bolt" type="cylinder" pos="0 0 0.05" size="0.024 0.05" rgba="0.6 0.62 0.66 1"/>
    <geom class="arm" fromto="-0.3 0 0 -0.3 0 0.3"/>
    <body name="lift" pos="-0.3 0 0.2" childclass="arm" gravcomp="1">
      <joint name="lift" type="slide"/>
      <geom type="cylinder" size="0.025 0.025"/>
      <body name="upper_arm" gravcomp="1">
        <joint name="shoulder"/>
        <geom fromto="0 0 0 0.15 0.1 0"/>
        <body name="forearm" pos="0.15 0.1 0" gravcomp="1">
          <joint name="elbow"/>
          <geom fromto="0 0 0 0.15 -0.1 0"/>
          <body name="socket" pos="0.15 -0.1 -0.075" gravcomp="1">
            <joint name="wrist" damping="0"/>
            <geom fromto="0 0 0.04 0 0 0.075"/>
            <geom class="jaw" type="cylinder" pos="0 0 0.025" size="0.047 0.005"/>
            <replicate count="6" euler="0 0 60">
              <geom class="jaw" pos="0 0.0403 0"/>
            </replicate>
          </body>
        </body>
      </body>
    </body>
    <body name="nut" pos="0 0 0.1195">
      <freejoint/>
      <geom name="nut" type="cylinder" size="0.0415 0.019" rgba="0.8 0.65 0.25 1"/>
    </body>
  </worldbody>

  <actuator>
    <motor name="lift" joint="lift" ctrlrange="-20 20"/>
    <position name="shoulder" joint="shoulder" kp="50" ctrlrange="-1 1"/>
    <position name="elbow" joint="elbow" kp="50" ctrlrange="-1 1"/>
    <velocity name="wrist" joint="wrist" kv="1" ctrlrange="-20 20" forcerange="-2 2"/>
  </actuator>

  <custom>
    <numeric name="stiction/bolt/bolt" data="0.005"/>
    <numeric name="stiction/nut/nut" data="0.005 0.024 0.0002"/>
  </custom>

  <keyframe>
    <key name="drive" ctrl="-3 0 0 -12"/>
  </keyframe>
</mujoco>
