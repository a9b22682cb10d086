<mujoco>
<extension><plugin plugin="mujoco.elasticity.cable"><instance name="i"><config key="bend" value="1e6"/></instance></plugin></extension>
<worldbody>
<geom type="plane" size="0 0 1"/>
<flexcomp name="f" type="grid" dim="3" count="2 2 3" spacing=".05 .05 .05" pos="0 0 .05" mass=".2" radius=".001">
<elasticity young="1e4" poisson=".3" damping=".01"/>
<contact friction=".5" condim="3" selfcollide="none" margin=".001"/>
<pin gridrange="0 0 2 1 1 2"/>
</flexcomp>
<flexcomp name="d" type="direct" dim="3" point="0 0 0 .1 0 0 0 .1 0 0 0 .1" element="0 1 2 3" scale="1 1 1" euler="0 0 10">
<elasticity young="1e5" poisson=".2"/>
<pin id="3"/>
</flexcomp>
<composite type="cable" prefix="c" curve="s cos(s) 0" count="4 1 1" size=".3 .1 1" offset="0 .3 .01" initial="free">
<plugin instance="i"/>
<joint kind="main" damping=".01" armature=".001"/>
<geom type="capsule" size=".01"/>
</composite>
<composite type="cable" prefix="v" vertex="1 0 0 1.1 0 0 1.2 .1 0" initial="ball">
<geom type="box" size=".01 .02 .01"/>
</composite>
</worldbody>
<custom>
<numeric name="stiction/neohookean/f" data="1"/>
<numeric name="stiction/round/f" data="1"/>
</custom>
</mujoco>
