<mujoco model="drawer">
  <!-- An arm has its fingers round the handle of a drawer. At the keyframe's controls it grips,
       and pulls the drawer out by 0.2 m. -->
  <compiler angle="radian"/>

  <default>
    <geom type="box" density="600" friction="0.8"/>
    <default class="cabinet">
      <geom rgba="0.72 0.55 0.33 1" friction="0.2" priority="1"/>
    </default>
    <default class="arm">
      <geom type="capsule" size="0.025" rgba="0.85 0.55 0.2 1"/>
      <joint axis="0 0 1" damping="2" armature="0.02"/>
      <position kp="150" timeconst="0.7"/>
      <default class="finger">
        <geom type="box" size="0.025 0.012 0.004" rgba="0.2 0.2 0.2 1"/>
        <joint type="slide" range="0 0.02" damping="10"/>
        <position kp="1000" timeconst="0" ctrlrange="0 0.04"/>
      </default>
    </default>
  </default>

  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body name="cabinet" pos="0.87 0 0" childclass="cabinet">
      <geom pos="0 0 0.12" size="0.2 0.22 0.12"/>
      <geom pos="0 0.211 0.305" size="0.2 0.009 0.065"/>
      <geom pos="0 -0.211 0.305" size="0.2 0.009 0.065"/>
      <geom pos="0 0 0.38" size="0.2 0.22 0.01"/>
    </body>
    <!-- No joint holds the drawer: it slides in its opening. -->
    <body name="drawer" pos="0.87 0 0.24">
      <freejoint/>
      <geom pos="0 0 0.005" size="0.19 0.2 0.005"/>
      <geom pos="0 0.195 0.064" size="0.19 0.005 0.064"/>
      <geom pos="0 -0.195 0.064" size="0.19 0.005 0.064"/>
      <geom pos="0.185 0 0.064" size="0.005 0.2 0.064"/>
      <geom pos="-0.195 0 0.064" size="0.005 0.2 0.064"/>
      <geom type="capsule" size="0.007" fromto="-0.25 -0.06 0.06 -0.25 0.06 0.06"/>
      <geom type="capsule" size="0.005" fromto="-0.25 -0.06 0.06 -0.2 -0.06 0.06"/>
      <geom type="capsule" size="0.005" fromto="-0.25 0.06 0.06 -0.2 0.06 0.06"/>
    </body>
    <geom class="arm" fromto="0 0 0 0 0 0.24"/>
    <body name="upper_arm" pos="0 0 0.3" euler="0 0 0.5" childclass="arm">
      <joint name="shoulder"/>
      <geom fromto="0 0 0 0.3 0 0"/>
      <body name="forearm" pos="0.3 0 0" euler="0 0 -1">
        <joint name="elbow"/>
        <geom fromto="0 0 0 0.3 0 0"/>
        <body name="hand" pos="0.3 0 0" euler="0 0 0.5">
          <joint name="wrist"/>
          <geom type="box" pos="0.035 0 0" size="0.025 0.02 0.03"/>
          <body pos="0.087 0 0.022" childclass="finger">
            <joint name="upper_finger" axis="0 0 -1"/>
            <geom/>
          </body>
          <body pos="0.087 0 -0.022" childclass="finger">
            <joint name="lower_finger"/>
            <geom/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="shoulder" joint="shoulder" class="arm" ctrlrange="-1 1"/>
    <position name="elbow" joint="elbow" class="arm" ctrlrange="-2 1"/>
    <position name="wrist" joint="wrist" class="arm" ctrlrange="-1 1"/>
    <position name="upper_finger" joint="upper_finger" class="finger"/>
    <position name="lower_finger" joint="lower_finger" class="finger"/>
  </actuator>

  <keyframe>
    <key name="pull" ctrl="0.5 -1 0.5 0.04 0.04"/>
  </keyframe>
</mujoco>
