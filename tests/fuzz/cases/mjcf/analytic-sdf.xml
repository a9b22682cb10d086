<mujoco>
<worldbody>
<geom name="bolt" type="cylinder" size=".024 .01"/>
<body><freejoint/>
<geom name="nut" type="cylinder" size=".04 .005"/>
</body>
<body pos="0 0 .02"><freejoint/>
<geom name="dish" type="cylinder" size=".1 .02"/>
<geom type="ellipsoid" size=".01 .02 .03"/>
</body>
</worldbody>
<custom>
<numeric name="stiction/bolt/bolt" data=".005"/>
<numeric name="stiction/nut/nut" data=".005 .024 .0002"/>
<numeric name="stiction/dish/dish" data=".05 .004"/>
</custom>
</mujoco>
