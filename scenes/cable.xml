<mujoco model="cable">
  <!-- A cable of 320 links is fixed beside a post. At the keyframe's control an arm carries a peg
       round the post, and winds the cable on. -->
  <option timestep="0.002"/>

  <extension>
    <plugin plugin="mujoco.elasticity.cable"/>
  </extension>

  <worldbody>
    <geom type="plane" size="1 1 1" friction="0.1"/>
    <geom type="capsule" size="0.04" fromto="0 0 0 0 0 0.2"/>
    <body name="arm" pos="0 0 0.26">
      <joint name="turn" damping="0.1"/>
      <geom type="capsule" size="0.01" fromto="0 0 0 0.15 0 0"/>
      <geom type="capsule" size="0.008" fromto="0.15 0 0 0.15 0 -0.25" friction="0.1"/>
    </body>
    <composite type="cable" curve="s" count="321 1 1" size="0.96" offset="0 0.05 0.03"
               initial="none">
      <plugin plugin="mujoco.elasticity.cable">
        <config key="bend" value="3e6"/>
        <config key="twist" value="1e6"/>
      </plugin>
      <joint kind="main" damping="0.005"/>
      <geom type="capsule" size="0.004" friction="0.1" rgba="0.8 0.3 0.25 1"/>
    </composite>
  </worldbody>

  <actuator>
    <velocity name="turn" joint="turn" kv="5" ctrlrange="-4 4"/>
  </actuator>

  <keyframe>
    <key name="wind" ctrl="2"/>
  </keyframe>
</mujoco>
