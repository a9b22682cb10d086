<mujoco>
<worldbody>
<geom type="plane" size="0 0 1"/>
<geom type="box" size=".1 .1 .01"/>
<replicate count="9" offset=".019 0 0"><replicate count="8" offset="0 .02 .001">
<body pos="0 0 .01"><joint type="slide" axis="0 0 1"/>
<geom size=".01" mass=".01" condim="3"/>
</body>
</replicate></replicate>
</worldbody>
</mujoco>
