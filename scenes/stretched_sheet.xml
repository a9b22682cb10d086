<mujoco model="stretched_sheet">
  <!-- At the keyframe's control a clamp draws a Neo-Hookean sheet out to twice its length. -->
  <option timestep="0.01" gravity="0 0 0"/>

  <worldbody>
    <body name="clamp" pos="0.08 0 0.1">
      <joint name="pull" type="slide" axis="1 0 0" damping="50"/>
      <geom type="box" pos="0.005 0 0" size="0.005 0.06 0.005" contype="0" conaffinity="0"/>
      <flexcomp name="sheet" type="grid" dim="2" count="13 7 1" spacing="0.0133 0.0133 0.0133"
                pos="-0.08 0 0" mass="0.025" radius="0.001" rgba="0.85 0.55 0.2 1">
        <elasticity young="50000" poisson="0.48" thickness="0.002" elastic2d="both" damping="0.01"/>
        <contact contype="0" conaffinity="0"/>
        <pin gridrange="12 0 12 6"/>
      </flexcomp>
    </body>
    <body name="wall" pos="-0.085 0 0.1">
      <geom type="box" size="0.005 0.06 0.005"/>
    </body>
  </worldbody>

  <equality>
    <connect body1="sheet_0" body2="wall" anchor="0 0 0"/>
    <connect body1="sheet_1" body2="wall" anchor="0 0 0"/>
    <connect body1="sheet_2" body2="wall" anchor="0 0 0"/>
    <connect body1="sheet_3" body2="wall" anchor="0 0 0"/>
    <connect body1="sheet_4" body2="wall" anchor="0 0 0"/>
    <connect body1="sheet_5" body2="wall" anchor="0 0 0"/>
    <connect body1="sheet_6" body2="wall" anchor="0 0 0"/>
  </equality>

  <actuator>
    <position name="pull" joint="pull" kp="2000" timeconst="0.5" ctrlrange="0 0.3"/>
  </actuator>

  <custom>
    <numeric name="stiction/neohookean/sheet" data="1"/>
  </custom>

  <keyframe>
    <key name="pull" ctrl="0.16"/>
  </keyframe>
</mujoco>
