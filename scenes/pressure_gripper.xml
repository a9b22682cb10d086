<mujoco model="pressure_gripper">
  <!-- Three soft fingers have 2,106 elements together. Each one's chamber lies towards its back, so
       the keyframe's 50 kPa curl them round the ball. -->
  <option timestep="0.01"/>

  <worldbody>
    <geom type="plane" size="0.2 0.2 1"/>
    <body name="ball" pos="0 0 0.02">
      <freejoint/>
      <geom size="0.02" mass="0.01"/>
    </body>
    <geom type="cylinder" pos="0 0 0.09" size="0.055 0.004" contype="0" conaffinity="0"/>
    <frame>
      <frame pos="0.034 0 0.046">
        <flexcomp name="finger0" type="grid" dim="3" count="5 4 11" spacing="0.004 0.005 0.008"
                  mass="0.02" radius="0" rgba="0.35 0.65 0.45 1">
          <elasticity young="100000" poisson="0.3" damping="0.02"/>
          <contact friction="1" selfcollide="none"/>
          <pin gridrange="0 0 10 4 3 10"/>
        </flexcomp>
        <site name="chamber0" type="box" pos="0.002 0 0" size="0.002 0.0025 0.032"/>
      </frame>
    </frame>
    <frame euler="0 0 120">
      <frame pos="0.034 0 0.046">
        <flexcomp name="finger1" type="grid" dim="3" count="5 4 11" spacing="0.004 0.005 0.008"
                  mass="0.02" radius="0" rgba="0.35 0.65 0.45 1">
          <elasticity young="100000" poisson="0.3" damping="0.02"/>
          <contact friction="1" selfcollide="none"/>
          <pin gridrange="0 0 10 4 3 10"/>
        </flexcomp>
        <site name="chamber1" type="box" pos="0.002 0 0" size="0.002 0.0025 0.032"/>
      </frame>
    </frame>
    <frame euler="0 0 240">
      <frame pos="0.034 0 0.046">
        <flexcomp name="finger2" type="grid" dim="3" count="5 4 11" spacing="0.004 0.005 0.008"
                  mass="0.02" radius="0" rgba="0.35 0.65 0.45 1">
          <elasticity young="100000" poisson="0.3" damping="0.02"/>
          <contact friction="1" selfcollide="none"/>
          <pin gridrange="0 0 10 4 3 10"/>
        </flexcomp>
        <site name="chamber2" type="box" pos="0.002 0 0" size="0.002 0.0025 0.032"/>
      </frame>
    </frame>
  </worldbody>

  <actuator>
    <general name="air0" site="chamber0" dyntype="filterexact" dynprm="0.3" ctrlrange="0 60000"/>
    <general name="air1" site="chamber1" dyntype="filterexact" dynprm="0.3" ctrlrange="0 60000"/>
    <general name="air2" site="chamber2" dyntype="filterexact" dynprm="0.3" ctrlrange="0 60000"/>
  </actuator>

  <custom>
    <numeric name="stiction/pressure/air0" data="1"/>
    <numeric name="stiction/pressure/air1" data="1"/>
    <numeric name="stiction/pressure/air2" data="1"/>
  </custom>

  <keyframe>
    <key name="close" ctrl="50000 50000 50000"/>
  </keyframe>
</mujoco>
