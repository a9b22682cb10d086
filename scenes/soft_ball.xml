<mujoco model="soft_ball">
  <!-- At the keyframe's controls a gripper squeezes a soft ball of 1,452 nodes, and lifts it. -->
  <option timestep="0.01"/>

  <default>
    <geom type="box" friction="0.6"/>
    <default class="hand">
      <joint type="slide" damping="40"/>
    </default>
  </default>

  <visual>
    <headlight ambient="0.3 0.3 0.3" diffuse="0.3 0.3 0.3" specular="0.1 0.1 0.1"/>
  </visual>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="128" height="128"
             rgb1="0.86 0.87 0.89" rgb2="0.76 0.78 0.82"/>
    <material name="tiles" texture="tiles" texrepeat="30 30" texuniform="true" specular="0"/>
  </asset>

  <worldbody>
    <light directional="true" dir="-0.4 0.3 -1" diffuse="0.55 0.55 0.52"/>
    <geom type="plane" size="0.3 0.3 1" material="tiles"/>
    <body name="hand" pos="0 0 0.11" gravcomp="1" childclass="hand">
      <joint name="lift"/>
      <geom size="0.065 0.025 0.008"/>
      <frame>
        <body name="finger0" pos="0.048 0 -0.055" gravcomp="1">
          <joint name="finger0" axis="-1 0 0"/>
          <geom size="0.005 0.025 0.045"/>
        </body>
      </frame>
      <frame euler="0 0 180">
        <body name="finger1" pos="0.048 0 -0.055" gravcomp="1">
          <joint name="finger1" axis="-1 0 0"/>
          <geom size="0.005 0.025 0.045"/>
        </body>
      </frame>
    </body>
    <flexcomp name="ball" type="grid" dim="3" count="11 11 12" spacing="0.008 0.008 0.00727"
              pos="0 0 0.04" mass="0.27" radius="0" rgba="0.85 0.35 0.3 1">
      <elasticity young="100000" poisson="0.35"/>
      <contact friction="0.6" selfcollide="none"/>
    </flexcomp>
  </worldbody>

  <actuator>
    <position name="lift" joint="lift" kp="400" timeconst="1.5" ctrlrange="0 0.2"/>
    <position name="finger0" joint="finger0" kp="1500" ctrlrange="0 0.03"/>
    <position name="finger1" joint="finger1" kp="1500" ctrlrange="0 0.03"/>
  </actuator>

  <custom>
    <numeric name="stiction/round/ball" data="1"/>
  </custom>

  <keyframe>
    <key name="lift" ctrl="0.1 0.016 0.016"/>
  </keyframe>
</mujoco>
