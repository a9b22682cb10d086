<robot name="arm">
<material name="grey"><color rgba=".5 .5 .5 1"/></material>
<link name="base">
<inertial><origin xyz="0 0 .1" rpy="0 .1 0"/><mass value="2"/>
<inertia ixx=".1" iyy=".1" izz=".1" ixy=".01" ixz="0" iyz="0"/></inertial>
<collision><origin xyz="0 0 .1"/><geometry><box size=".2 .2 .1"/></geometry></collision>
<visual><geometry><sphere radius=".1"/></geometry><material name="grey"/></visual>
<contact><lateral_friction value=".7"/></contact>
</link>
<link name="upper">
<inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>
<collision><geometry><cylinder radius=".03" length=".2"/></geometry></collision>
</link>
<link name="hand">
<collision><geometry><mesh filename="package://arm/wedge.obj" scale="1 1 -1"/></geometry></collision>
</link>
<link name="tool"><collision><geometry><sphere radius=".02"/></geometry></collision></link>
<link name="wheel"><inertial><mass value=".1"/><inertia ixx="1e-3" iyy="1e-3" izz="1e-3"/></inertial></link>
<joint name="shoulder" type="revolute"><parent link="base"/><child link="upper"/>
<origin xyz="0 0 .2" rpy="0 0 1"/><axis xyz="0 1 0"/>
<limit lower="-1" upper="1" effort="10" velocity="2"/>
<dynamics damping=".1" friction=".01"/>
</joint>
<joint name="wrist" type="prismatic"><parent link="upper"/><child link="hand"/>
<limit lower="0" upper=".1" effort="5"/>
<mimic joint="shoulder" multiplier=".1" offset=".01"/>
</joint>
<joint name="mount" type="fixed"><parent link="hand"/><child link="tool"/></joint>
<joint name="axle" type="continuous"><parent link="base"/><child link="wheel"/></joint>
</robot>
