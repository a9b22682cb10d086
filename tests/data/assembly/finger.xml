<mujoco>
  <worldbody>
    <body name="finger"><joint name="knuckle"/><geom size="0.1"/><site name="tip"/></body>
  </worldbody>
  <actuator><motor joint="knuckle"/></actuator>
  <sensor><touch site="tip"/></sensor>
</mujoco>
