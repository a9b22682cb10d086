<mujoco model="drape">
  <!-- A cloth of 961 nodes falls on a ball, and hangs from it in folds. -->
  <option timestep="0.002"/>

  <visual>
    <headlight ambient="0.3 0.3 0.3" diffuse="0.3 0.3 0.3" specular="0.1 0.1 0.1"/>
  </visual>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="128" height="128"
             rgb1="0.86 0.87 0.89" rgb2="0.76 0.78 0.82"/>
    <material name="tiles" texture="tiles" texrepeat="10 10" texuniform="true" specular="0"/>
  </asset>

  <worldbody>
    <light directional="true" dir="-0.4 0.3 -1" diffuse="0.55 0.55 0.52"/>
    <geom type="plane" size="0.5 0.5 1" material="tiles"/>
    <geom name="ball" size="0.1" pos="0.005 0.01 0.25" rgba="0.8 0.8 0.8 1"/>
    <geom type="capsule" size="0.01" fromto="0.005 0.01 0 0.005 0.01 0.2"/>
    <flexcomp name="cloth" type="grid" dim="2" count="31 31 1" spacing="0.017 0.017 0.017"
              pos="0 0 0.37" mass="0.08" radius="0.002" rgba="0.75 0.25 0.3 1">
      <elasticity young="2e5" poisson="0.2" thickness="0.001" elastic2d="both" damping="0.005"/>
      <contact friction="0.5"/>
    </flexcomp>
  </worldbody>
</mujoco>
