x <!-- -- -->
<?xml version="1.0" encoding="Shift_JIS"?>
<mujoco><worldbody>
<body name="表の肩"><joint/><geom size=".1"/></body>
</worldbody></mujoco>
