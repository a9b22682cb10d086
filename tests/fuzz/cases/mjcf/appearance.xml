<mujoco>
  <visual><headlight ambient=".2 .2 .2"/><global fovy="50"/></visual>
  <default><light diffuse="1 1 1"/><geom type="mesh" contype="0" conaffinity="0"/></default>
  <asset>
    <texture name="tiles" type="2d" builtin="checker" mark="edge" width="5" height="4"/>
    <texture name="grey" type="2d" file="../heights/grey.png"/>
    <texture type="skybox" file="absent.png" gridsize="3 4" gridlayout=".U..LFRB.D.."/>
    <material name="floor"><layer role="rgb" texture="tiles"/></material>
    <mesh name="hull" vertex="0 0 0 1 0 0 0 1 0 0 0 1"/>
    <mesh name="sheet" vertex="0 0 0 1 0 0 0 1 0" face="0 1 2" texcoord="0 0 1 0 0 1" material="floor"/>
  </asset>
  <worldbody>
    <light name="lamp" mode="targetbody" target="b"/>
    <camera sensorsize="1 1" focalpixel="9 9" resolution="8 6"/>
    <geom mesh="hull" material="gold"/>
    <body name="b"><geom mesh="sheet" mass="0"/></body>
  </worldbody>
</mujoco>
