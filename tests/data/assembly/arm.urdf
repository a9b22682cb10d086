<robot name="arm">
  <link name="base">
    <collision><geometry><mesh filename="package://fuzz/cases/mesh/binary.stl"/></geometry></collision>
  </link>
  <link name="hand">
    <inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><sphere radius="0.5"/></geometry></collision>
  </link>
  <joint name="wrist" type="revolute">
    <parent link="base"/><child link="hand"/><limit lower="-1" upper="1" effort="5" velocity="1"/>
  </joint>
</robot>
