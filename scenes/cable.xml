<mujoco model="cable">
  <!-- A cable of 320 links is fixed beside a post. At the keyframe's control an arm carries a peg
       round the post, and winds the cable on. -->
  <option timestep="0.002"/>

  <worldbody>
    <geom type="plane" size="1 1 1" friction="0.1"/>
    <geom type="capsule" size="0.04" fromto="0 0 0 0 0 0.2"/>
    <body name="arm" pos="0 0 0.26">
      <joint name="turn" damping="0.1"/>
      <geom type="capsule" size="0.01" fromto="0 0 0 0.15 0 0"/>
      <geom type="capsule" size="0.008" fromto="0.15 0 0 0.15 0 -0.25" friction="0.1"/>
    </body>
    <flexcomp name="cable" type="grid" dim="1" count="321 1 1" spacing="1 1 1" scale="0.003 0.003 0.003"
              pos="0.48 0.05 0.03" radius="0.004" mass="0.134" rgba="0.8 0.3 0.25 1">
      <edge equality="true"/>
      <elasticity young="3e6" shear="1e6" damping="0.025"/>
      <contact friction="0.1"/>
      <pin id="0 1"/>
    </flexcomp>
  </worldbody>

  <actuator>
    <velocity name="turn" joint="turn" kv="5" ctrlrange="-4 4"/>
  </actuator>

  <keyframe>
    <key name="wind" ctrl="2"/>
  </keyframe>
</mujoco>
