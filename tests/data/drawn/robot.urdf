<robot name="painted">
  <material name="blue"><color rgba="0 0 1 1"/></material>
  <link name="base">
    <visual><geometry><mesh filename="painted.obj"/></geometry></visual>
    <visual><geometry><mesh filename="../../fuzz/cases/mesh/node.dae"/></geometry></visual>
    <visual><geometry><mesh filename="absent.stl"/></geometry></visual>
    <visual><geometry><box size="1 2 3"/></geometry><material name="blue"/></visual>
  </link>
</robot>
