<mujoco>
  <option timestep="0.004" integrator="implicit"/>
  <default><geom friction="0.7"/></default>
</mujoco>
