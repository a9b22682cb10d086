<mujoco model="stretched_bar">
  <!-- At the keyframe's control a clamp draws a Neo-Hookean bar out to twice its length. -->
  <option timestep="0.01" gravity="0 0 0"/>

  <worldbody>
    <body name="clamp" pos="0.08 0 0.1">
      <joint name="pull" type="slide" axis="1 0 0" damping="500"/>
      <geom type="box" pos="0.007 0 0" size="0.005 0.03 0.03" contype="0" conaffinity="0"/>
      <flexcomp name="bar" type="grid" dim="3" count="13 4 4" spacing="0.0133 0.0133 0.0133"
                pos="-0.08 0 0" mass="0.25" radius="0" rgba="0.85 0.55 0.2 1">
        <elasticity young="50000" poisson="0.48" damping="0.01"/>
        <contact contype="0" conaffinity="0"/>
        <pin gridrange="12 0 0 12 3 3"/>
      </flexcomp>
    </body>
    <body name="wall" pos="-0.087 0 0.1">
      <geom type="box" size="0.005 0.03 0.03"/>
    </body>
  </worldbody>

  <equality>
    <connect body1="bar_0" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_1" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_2" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_3" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_4" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_5" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_6" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_7" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_8" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_9" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_10" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_11" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_12" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_13" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_14" body2="wall" anchor="0 0 0"/>
    <connect body1="bar_15" body2="wall" anchor="0 0 0"/>
  </equality>

  <actuator>
    <position name="pull" joint="pull" kp="20000" timeconst="0.5" ctrlrange="0 0.3"/>
  </actuator>

  <custom>
    <numeric name="stiction/neohookean/bar" data="1"/>
  </custom>

  <keyframe>
    <key name="pull" ctrl="0.16"/>
  </keyframe>
</mujoco>
