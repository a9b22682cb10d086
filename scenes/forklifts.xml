<mujoco model="forklifts">
  <!-- 64 trucks of seven bodies each face a loaded pallet. The servos have offsets, so that with
       no controls a truck lifts its pallet by 0.5 m and drives round a bend at 0.5 m/s. -->
  <option timestep="0.005"/>

  <default>
    <geom type="box" friction="0.8"/>
    <joint axis="0 1 0"/>
    <general biastype="affine"/>
    <default class="wheel">
      <geom type="cylinder" size="0.25 0.08" zaxis="0 1 0" mass="30" rgba="0.15 0.15 0.15 1"/>
    </default>
    <default class="steel">
      <geom density="3000" rgba="0.35 0.37 0.4 1"/>
    </default>
    <default class="wood">
      <geom density="500" rgba="0.72 0.55 0.33 1"/>
    </default>
  </default>

  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <replicate count="8" offset="5 0 0">
      <replicate count="8" offset="0 2.5 0">
        <body name="truck" pos="0 0 0.25">
          <freejoint/>
          <geom pos="-0.7 0 0.55" size="0.8 0.42 0.25" mass="2000" rgba="0.95 0.7 0.1 1"/>
          <geom class="steel" pos="-0.55 0 1.7" size="0.55 0.42 0.015"/>
          <geom class="steel" pos="-1.05 0 1.25" size="0.02 0.4 0.45"/>
          <body pos="0 0.52 0">
            <joint/>
            <geom class="wheel"/>
          </body>
          <body pos="0 -0.52 0">
            <joint/>
            <geom class="wheel"/>
          </body>
          <body name="strut" pos="-1.2 0 0">
            <joint name="steer" axis="0 0 1"/>
            <geom class="steel" pos="0 0 0.28" size="0.1 0.1 0.015"/>
            <body>
              <joint name="drive"/>
              <geom class="wheel"/>
            </body>
          </body>
          <body name="mast" pos="0.33 0 0" childclass="steel">
            <joint name="tilt"/>
            <geom pos="0 0.3 0.8" size="0.04 0.04 0.95"/>
            <geom pos="0 -0.3 0.8" size="0.04 0.04 0.95"/>
            <body name="carriage" pos="0.08 0 -0.19">
              <joint name="lift" type="slide" axis="0 0 1" range="0 1.4"/>
              <geom pos="0 0 0.25" size="0.02 0.4 0.25"/>
              <geom pos="0.55 0.2 0" size="0.55 0.05 0.015"/>
              <geom pos="0.55 -0.2 0" size="0.55 0.05 0.015"/>
            </body>
          </body>
        </body>
        <body name="pallet" pos="1.05 0 0" childclass="wood">
          <freejoint/>
          <geom pos="0 0 0.115" size="0.55 0.45 0.015"/>
          <geom pos="0 0.4 0.05" size="0.55 0.05 0.05"/>
          <geom pos="0 -0.4 0.05" size="0.55 0.05 0.05"/>
          <geom pos="0 0 0.43" size="0.45 0.38 0.3" mass="200" rgba="0.3 0.5 0.75 1"/>
        </body>
      </replicate>
    </replicate>
  </worldbody>

  <actuator>
    <general name="drive" joint="drive" gainprm="500" biasprm="1000 0 -500"/>
    <general name="steer" joint="steer" gainprm="5000" biasprm="-500 -5000 -500"/>
    <general name="tilt" joint="tilt" gainprm="1e5" biasprm="-6000 -1e5 -3e4"/>
    <general name="lift" joint="lift" gainprm="4e4" biasprm="2.3e4 -4e4 -4e4"/>
  </actuator>
</mujoco>
