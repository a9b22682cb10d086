<mujoco model="mat">
  <!-- An arm holds one edge of a soft mat of 1,488 nodes. At the keyframe's control it swings that
       edge over, and folds the mat onto itself. -->
  <option timestep="0.01"/>

  <worldbody>
    <geom type="plane" size="0.5 0.5 1" friction="0.5"/>
    <geom type="capsule" size="0.012" fromto="0 0.15 0 0 0.15 0.02" contype="0" conaffinity="0"/>
    <body name="arm" pos="0 0 0.017" gravcomp="1">
      <joint name="fold" axis="0 -1 0" damping="2"/>
      <geom type="capsule" size="0.006" fromto="0 0.15 0 0.16 0.15 0" contype="0" conaffinity="0"/>
      <geom type="capsule" size="0.006" fromto="0.16 0.15 0 0.16 -0.12 0" contype="0"
            conaffinity="0"/>
      <flexcomp name="mat" type="grid" dim="3" count="31 24 2" spacing="0.01 0.01 0.01"
                pos="0 0 -0.012" mass="0.35" radius="0" rgba="0.3 0.55 0.8 1">
        <elasticity young="75000" poisson="0.35"/>
        <contact friction="0.3"/>
        <pin gridrange="30 0 1 30 23 1"/>
      </flexcomp>
    </body>
  </worldbody>

  <actuator>
    <position name="fold" joint="fold" kp="10" timeconst="0.8" ctrlrange="0 3.1"/>
  </actuator>

  <keyframe>
    <key name="fold" ctrl="3.05"/>
  </keyframe>
</mujoco>
