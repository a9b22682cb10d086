<mujoco model="soft_gripper">
  <!-- Two silicone fingers, of 4,896 nodes together, close on a can at the keyframe's controls, and
       lift it. -->
  <option timestep="0.01"/>

  <default>
    <default class="slide">
      <joint type="slide" damping="60"/>
    </default>
  </default>

  <worldbody>
    <geom type="plane" size="0.3 0.3 1"/>
    <body name="can" pos="0 0 0.03">
      <freejoint/>
      <geom type="cylinder" size="0.02 0.03" mass="0.03"/>
    </body>
    <body name="hand" pos="0 0 0.095" gravcomp="1">
      <joint name="lift" class="slide"/>
      <geom type="box" size="0.06 0.025 0.005"/>
      <frame>
        <body name="jaw0" pos="0.034 0 -0.01" gravcomp="1">
          <joint name="jaw0" class="slide" axis="-1 0 0"/>
          <geom type="box" size="0.012 0.024 0.004"/>
          <flexcomp name="finger0" type="grid" dim="3" count="8 17 18" spacing="0.003 0.003 0.003"
                    pos="0 0 -0.031" mass="0.055" radius="0" rgba="0.9 0.8 0.55 1">
            <elasticity young="83000" poisson="0.42"/>
            <contact friction="2.1" selfcollide="none" contype="2" conaffinity="1"/>
            <pin gridrange="0 0 17 7 16 17"/>
          </flexcomp>
        </body>
      </frame>
      <frame euler="0 0 180">
        <body name="jaw1" pos="0.034 0 -0.01" gravcomp="1">
          <joint name="jaw1" class="slide" axis="-1 0 0"/>
          <geom type="box" size="0.012 0.024 0.004"/>
          <flexcomp name="finger1" type="grid" dim="3" count="8 17 18" spacing="0.003 0.003 0.003"
                    pos="0 0 -0.031" mass="0.055" radius="0" rgba="0.9 0.8 0.55 1">
            <elasticity young="83000" poisson="0.42"/>
            <contact friction="2.1" selfcollide="none" contype="2" conaffinity="1"/>
            <pin gridrange="0 0 17 7 16 17"/>
          </flexcomp>
        </body>
      </frame>
    </body>
  </worldbody>

  <actuator>
    <position name="lift" joint="lift" kp="400" timeconst="1.5" ctrlrange="0 0.2"/>
    <position name="jaw0" joint="jaw0" kp="2000" ctrlrange="0 0.02"/>
    <position name="jaw1" joint="jaw1" kp="2000" ctrlrange="0 0.02"/>
  </actuator>

  <keyframe>
    <key name="lift" ctrl="0.08 0.009 0.009"/>
  </keyframe>
</mujoco>
