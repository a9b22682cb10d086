<!-- A 12 kg quadruped has three position servos in each leg. -->
<mujoco model="quadruped">
  <compiler angle="radian"/>
  <option timestep="0.004"/>

  <default>
    <default class="robot">
      <geom friction="0.8" rgba="0.85 0.55 0.2 1"/>
      <joint axis="0 1 0" armature="0.01" damping="0.1"/>
      <position kp="60" kv="2" forcerange="-25 25"/>
      <default class="roll">
        <joint axis="1 0 0" range="-0.7 0.7"/>
        <position ctrlrange="-0.7 0.7"/>
      </default>
      <default class="pitch">
        <joint range="-1 2.5"/>
        <position ctrlrange="-1 2.5"/>
      </default>
      <default class="knee">
        <joint range="-2.6 0.1"/>
        <position ctrlrange="-2.6 0"/>
      </default>
      <default class="hip">
        <geom size="0.04" mass="0.5" contype="0" conaffinity="0"/>
      </default>
      <default class="thigh">
        <geom type="capsule" size="0.022" fromto="0 0 0 0 0 -0.2" mass="0.7"/>
      </default>
      <default class="shin">
        <geom type="capsule" size="0.014" fromto="0 0 0 0 0 -0.18" mass="0.2"/>
      </default>
      <default class="foot">
        <geom size="0.025" pos="0 0 -0.2" mass="0.1" rgba="0.2 0.2 0.2 1"/>
      </default>
    </default>
  </default>

  <visual>
    <headlight ambient="0.3 0.3 0.3" diffuse="0.3 0.3 0.3" specular="0.1 0.1 0.1"/>
  </visual>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="128" height="128"
             rgb1="0.86 0.87 0.89" rgb2="0.76 0.78 0.82"/>
    <material name="tiles" texture="tiles" texrepeat="4 4" texuniform="true" specular="0"/>
  </asset>

  <worldbody>
    <light directional="true" dir="-0.4 0.3 -1" diffuse="0.55 0.55 0.52"/>
    <geom name="floor" type="plane" size="0 0 1" friction="0.8" material="tiles"/>
    <body name="trunk" pos="0 0 0.43" childclass="robot">
      <freejoint name="root"/>
      <geom name="trunk" type="box" size="0.24 0.08 0.05" mass="6"/>

      <body name="front_left_hip" pos="0.2 0.11 0">
        <joint name="front_left_roll" class="roll"/>
        <geom class="hip"/>
        <body name="front_left_thigh" pos="0 0.06 0">
          <joint name="front_left_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="front_left_shin" pos="0 0 -0.2">
            <joint name="front_left_knee" class="knee"/>
            <geom class="shin"/>
            <geom name="front_left_foot" class="foot"/>
          </body>
        </body>
      </body>

      <body name="front_right_hip" pos="0.2 -0.11 0">
        <joint name="front_right_roll" class="roll"/>
        <geom class="hip"/>
        <body name="front_right_thigh" pos="0 -0.06 0">
          <joint name="front_right_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="front_right_shin" pos="0 0 -0.2">
            <joint name="front_right_knee" class="knee"/>
            <geom class="shin"/>
            <geom name="front_right_foot" class="foot"/>
          </body>
        </body>
      </body>

      <body name="rear_left_hip" pos="-0.2 0.11 0">
        <joint name="rear_left_roll" class="roll"/>
        <geom class="hip"/>
        <body name="rear_left_thigh" pos="0 0.06 0">
          <joint name="rear_left_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="rear_left_shin" pos="0 0 -0.2">
            <joint name="rear_left_knee" class="knee"/>
            <geom class="shin"/>
            <geom name="rear_left_foot" class="foot"/>
          </body>
        </body>
      </body>

      <body name="rear_right_hip" pos="-0.2 -0.11 0">
        <joint name="rear_right_roll" class="roll"/>
        <geom class="hip"/>
        <body name="rear_right_thigh" pos="0 -0.06 0">
          <joint name="rear_right_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="rear_right_shin" pos="0 0 -0.2">
            <joint name="rear_right_knee" class="knee"/>
            <geom class="shin"/>
            <geom name="rear_right_foot" class="foot"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="front_left_roll" joint="front_left_roll" class="roll"/>
    <position name="front_left_pitch" joint="front_left_pitch" class="pitch"/>
    <position name="front_left_knee" joint="front_left_knee" class="knee"/>
    <position name="front_right_roll" joint="front_right_roll" class="roll"/>
    <position name="front_right_pitch" joint="front_right_pitch" class="pitch"/>
    <position name="front_right_knee" joint="front_right_knee" class="knee"/>
    <position name="rear_left_roll" joint="rear_left_roll" class="roll"/>
    <position name="rear_left_pitch" joint="rear_left_pitch" class="pitch"/>
    <position name="rear_left_knee" joint="rear_left_knee" class="knee"/>
    <position name="rear_right_roll" joint="rear_right_roll" class="roll"/>
    <position name="rear_right_pitch" joint="rear_right_pitch" class="pitch"/>
    <position name="rear_right_knee" joint="rear_right_knee" class="knee"/>
  </actuator>

  <keyframe>
    <key name="stand"
         qpos="0 0 0.3177 1 0 0 0 0 0.75 -1.5 0 0.75 -1.5 0 0.75 -1.5 0 0.75 -1.5"
         ctrl="0 0.75 -1.5 0 0.75 -1.5 0 0.75 -1.5 0 0.75 -1.5"/>
  </keyframe>
</mujoco>
