<mujoco model="drape">
  <!-- A cloth of 961 nodes falls on a ball, and hangs from it in folds. -->
  <option timestep="0.002"/>

  <worldbody>
    <geom type="plane" size="0.5 0.5 1"/>
    <geom name="ball" size="0.1" pos="0.005 0.01 0.25" rgba="0.8 0.8 0.8 1"/>
    <geom type="capsule" size="0.01" fromto="0.005 0.01 0 0.005 0.01 0.2"/>
    <flexcomp name="cloth" type="grid" dim="2" count="31 31 1" spacing="0.017 0.017 0.017"
              pos="0 0 0.37" mass="0.08" radius="0.002" rgba="0.75 0.25 0.3 1">
      <elasticity young="2e5" poisson="0.2" thickness="0.001" elastic2d="both" damping="0.005"/>
      <contact friction="0.5"/>
    </flexcomp>
  </worldbody>
</mujoco>
