<mujoco>
<compiler angle="radian" eulerseq="zyx" boundmass=".001" boundinertia="1e-6" settotalmass="5" balanceinertia="true" inertiagrouprange="0 3"/>
<option timestep=".002" gravity="0 0 -9" magnetic="0 1 0" actuatorgroupdisable="2"><flag limit="enable"/></option>
<default><geom friction="1 .01 .001" margin=".001"/>
<default class="soft"><joint damping=".1" stiffness="2" springref=".1"/><position kp="3"/></default>
</default>
<asset>
<model name="part" file="part.xml"/>
<mesh name="m" vertex="0 0 0 1 0 0 0 1 0 0 0 1" face="0 2 1 0 1 3 0 3 2 1 2 3" scale=".1 .1 .1" refpos="0 0 .1" refquat="1 0 0 1" inertia="exact" maxhullvert="8"/>
</asset>
<worldbody>
<geom name="floor" type="plane" size="0 0 1"/>
<frame pos="1 0 .1" xyaxes="0 1 0 -1 0 0"><attach model="part" body="arm" prefix="a_"/></frame>
<replicate count="2" offset="0 .3 0" euler="0 0 .2" sep="_">
<body name="b" pos="0 0 .05" childclass="soft" axisangle="0 1 0 .1">
<joint name="j" type="slide" axis="0 0 1" ref=".1" range="0 1" margin=".01"/>
<inertial pos="0 0 .01" mass="1" fullinertia=".1 .1 .1 .01 0 0"/>
<geom name="g" type="box" mesh="m" fitscale="1" priority="1" zaxis="0 1 1"/>
<site name="s" type="capsule" size=".01" fromto="0 0 0 0 0 .1"/>
</body>
</replicate>
<body name="cup" pos="0 1 .01" quat="1 0 0 0"><freejoint/>
<geom name="cup" type="sdf" mesh="m" density="500" group="1" contype="1" conaffinity="3"/>
</body>
</worldbody>
<contact>
<pair geom1="floor" geom2="g_0" condim="3" friction="1 .5 .01 .001 .001" margin=".002"/>
<exclude body1="b_0" body2="b_1"/>
</contact>
<tendon><spatial name="t" range="0 1" springlength=".1 .2" frictionloss=".1">
<site site="s_0"/><site site="s_1"/>
<pulley divisor="2"/><site site="s_0"/><site site="a_tip"/>
</spatial></tendon>
<equality>
<weld site1="s_0" site2="s_1" torquescale="2" active="false"/>
<tendon tendon1="t" polycoef="0 1 0 0 0"/>
</equality>
<actuator>
<position name="p" joint="j_0" class="soft" inheritrange="1" forcerange="-5 5" group="1"/>
<intvelocity joint="j_1" kp="2" actrange="-1 1"/>
<damper tendon="t" kv="1" ctrlrange="0 1"/>
<cylinder site="s_0" refsite="s_1" timeconst=".1" diameter=".1" bias="0 -1 0"/>
</actuator>
<sensor>
<framequat objtype="site" objname="s_0" reftype="body" refname="cup" cutoff="2"/>
<framelinacc objtype="geom" objname="cup"/>
<jointlimitfrc joint="j_0"/>
<actuatorfrc actuator="p"/>
<contact geom1="floor" subtree2="cup" num="3" data="found torque dist" reduce="netforce"/>
</sensor>
<custom>
<numeric name="stiction/rigid/p" data="1"/>
<numeric name="stiction/tolerance" data="1e-4"/>
</custom>
<keyframe><key time="1" qpos=".1 .2 .3 0 1 .02 1 0 0 0" act="0 1" ctrl="1 0 1 0 1"/></keyframe>
</mujoco>
