<mujoco><worldbody><geom name="a" type="cylinder" size=".1 .02"/><geom name="a" type="cylinder" size=".1 .02"/>
<geom name="a" type="cylinder" size=".1 .02"/></worldbody>
<custom><numeric name="stiction/dish/a" data=".05 .004"/></custom></mujoco>
