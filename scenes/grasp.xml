<mujoco model="grasp">
  <!-- A hand of four fingers is over a dented stone. The keyframe's controls close and lift it. -->
  <default>
    <geom type="capsule" size="0.008" friction="0.8"/>
    <joint axis="0 1 0" damping="0.03" armature="1e-4"/>
  </default>

  <asset>
    <mesh name="stone" scale="0.001 0.001 0.001"
          vertex="8 0 27  -11 8 27  2 -19 33  15 16 27  -22 -3 20  24 -13 21
                  -8 24 19  -13 -20 15  35 11 16  -27 9 11  15 -26 10  11 29 8
                  -31 -15 6  38 -7 4  -24 28 1  -6 -37 -1  26 18 -3  -40 1 -6
                  28 -23 -9  -2 27 -9  -18 -17 -10  41 4 -18  -25 14 -16  6 -23 -18
                  17 24 -26  -27 -7 -25  22 -8 -26  -9 18 -32  -4 -10 -25  9 4 -36"
          face="25 17 22  8 13 21  14 19 22  5 13 8  5 8 0  18 21 13  20 25 28  20 17 25
                3 0 8  3 1 0  3 6 1  11 3 8  11 6 3  11 19 14  11 14 6  24 21 29
                27 28 25  27 29 28  27 25 22  27 24 29  27 22 19  27 19 24  2 5 0  2 0 1
                2 1 4  23 18 15  23 20 28  23 15 20  10 15 18  10 5 2  10 13 5  10 18 13
                26 29 21  26 21 18  26 18 23  26 28 29  26 23 28  12 17 20  9 22 17  9 14 22
                9 17 12  9 12 4  9 4 1  9 1 6  9 6 14  16 8 21  16 11 8  16 21 24
                16 19 11  16 24 19  7 2 4  7 4 12  7 15 10  7 10 2  7 20 15  7 12 20"/>
  </asset>

  <worldbody>
    <geom type="plane" size="0.3 0.3 1"/>
    <body name="stone" pos="0 0 0.04">
      <freejoint/>
      <geom type="sdf" mesh="stone" density="2500" rgba="0.55 0.55 0.6 1"/>
    </body>
    <body name="palm" pos="0 0 0.1" gravcomp="1">
      <joint name="lift" type="slide" axis="0 0 1" damping="40"/>
      <geom type="cylinder" size="0.052 0.008"/>
      <geom fromto="0 0 0.02 0 0 0.1" size="0.02"/>
      <frame>
        <body name="finger0" pos="0.045 0 0" euler="0 -25 0">
          <joint name="knuckle0"/>
          <geom fromto="0 0 0 0 0 -0.05"/>
          <body name="tip0" pos="0 0 -0.05" euler="0 45 0">
            <joint name="middle0"/>
            <geom fromto="0 0 0 0 0 -0.04"/>
          </body>
        </body>
      </frame>
      <frame euler="0 0 90">
        <body name="finger1" pos="0.045 0 0" euler="0 -25 0">
          <joint name="knuckle1"/>
          <geom fromto="0 0 0 0 0 -0.05"/>
          <body name="tip1" pos="0 0 -0.05" euler="0 45 0">
            <joint name="middle1"/>
            <geom fromto="0 0 0 0 0 -0.04"/>
          </body>
        </body>
      </frame>
      <frame euler="0 0 180">
        <body name="finger2" pos="0.045 0 0" euler="0 -25 0">
          <joint name="knuckle2"/>
          <geom fromto="0 0 0 0 0 -0.05"/>
          <body name="tip2" pos="0 0 -0.05" euler="0 45 0">
            <joint name="middle2"/>
            <geom fromto="0 0 0 0 0 -0.04"/>
          </body>
        </body>
      </frame>
      <frame euler="0 0 270">
        <body name="finger3" pos="0.045 0 0" euler="0 -25 0">
          <joint name="knuckle3"/>
          <geom fromto="0 0 0 0 0 -0.05"/>
          <body name="tip3" pos="0 0 -0.05" euler="0 45 0">
            <joint name="middle3"/>
            <geom fromto="0 0 0 0 0 -0.04"/>
          </body>
        </body>
      </frame>
    </body>
  </worldbody>

  <actuator>
    <position name="lift" joint="lift" kp="200" timeconst="1" ctrlrange="0 0.2"/>
    <position name="knuckle0" joint="knuckle0" kp="0.8" ctrlrange="0 1"/>
    <position name="middle0" joint="middle0" kp="0.4" ctrlrange="0 1"/>
    <position name="knuckle1" joint="knuckle1" kp="0.8" ctrlrange="0 1"/>
    <position name="middle1" joint="middle1" kp="0.4" ctrlrange="0 1"/>
    <position name="knuckle2" joint="knuckle2" kp="0.8" ctrlrange="0 1"/>
    <position name="middle2" joint="middle2" kp="0.4" ctrlrange="0 1"/>
    <position name="knuckle3" joint="knuckle3" kp="0.8" ctrlrange="0 1"/>
    <position name="middle3" joint="middle3" kp="0.4" ctrlrange="0 1"/>
  </actuator>

  <keyframe>
    <key name="lift" ctrl="0.15  0.8 0.8  0.8 0.8  0.8 0.8  0.8 0.8"/>
  </keyframe>
</mujoco>
