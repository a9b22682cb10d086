<mujoco model="dish_piling">
  <!-- An arm of 7 joints, with a hand of 16, piles a bowl, a plate and a pot of 5 kg on another bowl.
       The keyframes are its path: the controls move from each to the next in half a second. -->
  <option timestep="0.00416667"/>

  <default>
    <geom type="cylinder" mass="0.1" friction="0.4"/>
    <default class="arm">
      <joint armature="0.2"/>
      <geom type="capsule" size="0.04" mass="2" contype="0" conaffinity="0" rgba="0.9 0.9 0.9 1"/>
      <position kp="20000" kv="600"/>
    </default>
    <default class="finger">
      <joint axis="0 1 0" armature="0.002"/>
      <geom type="capsule" size="0.008" fromto="0 0 0 0 0 -0.05" mass="0.03" friction="1"
            contype="2" conaffinity="1" rgba="0.25 0.25 0.28 1"/>
      <position kp="60" kv="1.5"/>
    </default>
  </default>

  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body name="link1" pos="0 0 0.333" childclass="arm" gravcomp="1">
      <joint name="arm1"/>
      <geom fromto="0 0 -0.3 0 0 0" size="0.055"/>
      <body name="link2" gravcomp="1">
        <joint name="arm2" axis="0 1 0"/>
        <geom fromto="0 0 0 0 0 0.16"/>
        <body name="link3" pos="0 0 0.316" gravcomp="1">
          <joint name="arm3"/>
          <geom fromto="0 0 -0.16 0.0825 0 0"/>
          <body name="link4" pos="0.0825 0 0" gravcomp="1">
            <joint name="arm4" axis="0 1 0"/>
            <geom fromto="0 0 0 -0.0825 0 0.12"/>
            <body name="link5" pos="-0.0825 0 0.384" gravcomp="1">
              <joint name="arm5"/>
              <geom fromto="0 0 -0.26 0 0 0" size="0.035"/>
              <body name="link6" gravcomp="1">
                <joint name="arm6" axis="0 1 0"/>
                <geom fromto="0 0 0 0.088 0 0" size="0.03" mass="1"/>
                <body name="palm" pos="0.088 0 -0.107" gravcomp="1">
                  <joint name="arm7"/>
                  <geom fromto="0 0 0.1 0 0 0.02" size="0.03" mass="0.5"/>
                  <geom type="cylinder" size="0.09 0.01" mass="0.3"/>
                  <replicate count="4" euler="0 0 90">
                    <body name="knuckle" pos="0.09 0 -0.01" childclass="finger" gravcomp="1">
                      <joint name="spread" axis="1 0 0"/>
                      <joint name="knuckle"/>
                      <geom/>
                      <body name="middle" pos="0 0 -0.05" gravcomp="1">
                        <joint name="middle"/>
                        <geom/>
                        <body name="tip" pos="0 0 -0.05" gravcomp="1">
                          <joint name="tip"/>
                          <geom/>
                        </body>
                      </body>
                    </body>
                  </replicate>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
    <body name="lower_bowl" pos="0.5 0 0.03">
      <freejoint/>
      <geom name="lower_bowl" size="0.08 0.03"/>
    </body>
    <body name="upper_bowl" pos="0.42 0.28 0.03">
      <freejoint/>
      <geom name="upper_bowl" size="0.08 0.03"/>
    </body>
    <body name="plate" pos="0.38 -0.33 0.015">
      <freejoint/>
      <geom name="plate" size="0.13 0.015"/>
    </body>
    <body name="pot" pos="0.15 0.48 0.05">
      <freejoint/>
      <geom name="pot" size="0.075 0.05" mass="5"/>
    </body>
  </worldbody>

  <actuator>
    <position class="arm" joint="arm1"/>
    <position class="arm" joint="arm2"/>
    <position class="arm" joint="arm3"/>
    <position class="arm" joint="arm4"/>
    <position class="arm" joint="arm5"/>
    <position class="arm" joint="arm6"/>
    <position class="arm" joint="arm7"/>
    <position class="finger" joint="spread"/>
    <position class="finger" joint="knuckle"/>
    <position class="finger" joint="middle"/>
    <position class="finger" joint="tip"/>
  </actuator>

  <custom>
    <numeric name="stiction/dish/lower_bowl" data="0.035 0.004"/>
    <numeric name="stiction/dish/upper_bowl" data="0.035 0.004"/>
    <numeric name="stiction/dish/plate" data="0.09 0.004"/>
    <numeric name="stiction/dish/pot" data="0.075 0.005"/>
  </custom>

  <keyframe>
    <key name="over_bowl" ctrl="0.588 0.01 0 2.34 0 -2.35 0
      0 -1.208 1.348 0.16 0 -1.208 1.348 0.16
      0 -1.208 1.348 0.16 0 -1.208 1.348 0.16" qpos="0.588 0.01 0 2.34 0 -2.35 0
      0 -1.208 1.348 0.16 0 -1.208 1.348 0.16
      0 -1.208 1.348 0.16 0 -1.208 1.348 0.16
      0.5 0 0.03 1 0 0 0 0.42 0.28 0.03 1 0 0 0
      0.38 -0.33 0.015 1 0 0 0 0.15 0.48 0.05 1 0 0 0"/>
    <key name="around_bowl" ctrl="0.588 0.395 0 2.367 0 -2.761 0
      0 -1.208 1.348 0.16 0 -1.208 1.348 0.16
      0 -1.208 1.348 0.16 0 -1.208 1.348 0.16"/>
    <key name="grasp_bowl" ctrl="0.588 0.395 0 2.367 0 -2.761 0
      0 -0.931 1.43 0.201 0 -0.931 1.43 0.201
      0 -0.931 1.43 0.201 0 -0.931 1.43 0.201"/>
    <key name="lift_bowl" ctrl="0.588 0.01 0 2.34 0 -2.35 0
      0 -0.931 1.43 0.201 0 -0.931 1.43 0.201
      0 -0.931 1.43 0.201 0 -0.931 1.43 0.201"/>
    <key name="carry_bowl" ctrl="0 -0.003 0 2.356 0 -2.353 0
      0 -0.931 1.43 0.201 0 -0.931 1.43 0.201
      0 -0.931 1.43 0.201 0 -0.931 1.43 0.201"/>
    <key name="lower_bowl" ctrl="0 0.293 0 2.397 0 -2.691 0
      0 -0.931 1.43 0.201 0 -0.931 1.43 0.201
      0 -0.931 1.43 0.201 0 -0.931 1.43 0.201"/>
    <key name="release_bowl" ctrl="0 0.293 0 2.397 0 -2.691 0
      0 -1.208 1.348 0.16 0 -1.208 1.348 0.16
      0 -1.208 1.348 0.16 0 -1.208 1.348 0.16"/>
    <key name="leave_bowl" ctrl="0 -0.003 0 2.356 0 -2.353 0
      0 -1.208 1.348 0.16 0 -1.208 1.348 0.16
      0 -1.208 1.348 0.16 0 -1.208 1.348 0.16"/>
    <key name="over_plate" ctrl="-0.715 0.006 0 2.345 0 -2.351 0
      0 -1.552 0.91 0.842 0 -1.552 0.91 0.842
      0 -1.552 0.91 0.842 0 -1.552 0.91 0.842"/>
    <key name="around_plate" ctrl="-0.715 0.525 0 2.336 0 -2.861 0
      0 -1.552 0.91 0.842 0 -1.552 0.91 0.842
      0 -1.552 0.91 0.842 0 -1.552 0.91 0.842"/>
    <key name="grasp_plate" ctrl="-0.715 0.525 0 2.336 0 -2.861 0
      0 -1.443 1.062 1.082 0 -1.443 1.062 1.082
      0 -1.443 1.062 1.082 0 -1.443 1.062 1.082"/>
    <key name="lift_plate" ctrl="-0.715 0.006 0 2.345 0 -2.351 0
      0 -1.443 1.062 1.082 0 -1.443 1.062 1.082
      0 -1.443 1.062 1.082 0 -1.443 1.062 1.082"/>
    <key name="carry_plate" ctrl="0 -0.003 0 2.356 0 -2.353 0
      0 -1.443 1.062 1.082 0 -1.443 1.062 1.082
      0 -1.443 1.062 1.082 0 -1.443 1.062 1.082"/>
    <key name="lower_plate" ctrl="0 0.312 0 2.395 0 -2.707 0
      0 -1.443 1.062 1.082 0 -1.443 1.062 1.082
      0 -1.443 1.062 1.082 0 -1.443 1.062 1.082"/>
    <key name="release_plate" ctrl="0 0.312 0 2.395 0 -2.707 0
      0 -1.552 0.91 0.842 0 -1.552 0.91 0.842
      0 -1.552 0.91 0.842 0 -1.552 0.91 0.842"/>
    <key name="leave_plate" ctrl="0 -0.003 0 2.356 0 -2.353 0
      0 -1.552 0.91 0.842 0 -1.552 0.91 0.842
      0 -1.552 0.91 0.842 0 -1.552 0.91 0.842"/>
    <key name="over_pot" ctrl="1.268 0.005 0 2.347 0 -2.351 0
      0 -1.09 1.382 -0.092 0 -1.09 1.382 -0.092
      0 -1.09 1.382 -0.092 0 -1.09 1.382 -0.092"/>
    <key name="around_pot" ctrl="1.268 0.338 0 2.382 0 -2.721 0
      0 -1.09 1.382 -0.092 0 -1.09 1.382 -0.092
      0 -1.09 1.382 -0.092 0 -1.09 1.382 -0.092"/>
    <key name="grasp_pot" ctrl="1.268 0.338 0 2.382 0 -2.721 0
      0 -0.728 1.323 0.005 0 -0.728 1.323 0.005
      0 -0.728 1.323 0.005 0 -0.728 1.323 0.005"/>
    <key name="lift_pot" ctrl="1.268 0.005 0 2.347 0 -2.351 0
      0 -0.728 1.323 0.005 0 -0.728 1.323 0.005
      0 -0.728 1.323 0.005 0 -0.728 1.323 0.005"/>
    <key name="carry_pot" ctrl="0 -0.003 0 2.356 0 -2.353 0
      0 -0.728 1.323 0.005 0 -0.728 1.323 0.005
      0 -0.728 1.323 0.005 0 -0.728 1.323 0.005"/>
    <key name="lower_pot" ctrl="0 0.148 0 2.398 0 -2.545 0
      0 -0.728 1.323 0.005 0 -0.728 1.323 0.005
      0 -0.728 1.323 0.005 0 -0.728 1.323 0.005"/>
    <key name="release_pot" ctrl="0 0.148 0 2.398 0 -2.545 0
      0 -1.09 1.382 -0.092 0 -1.09 1.382 -0.092
      0 -1.09 1.382 -0.092 0 -1.09 1.382 -0.092"/>
    <key name="leave_pot" ctrl="0 -0.003 0 2.356 0 -2.353 0
      0 -1.09 1.382 -0.092 0 -1.09 1.382 -0.092
      0 -1.09 1.382 -0.092 0 -1.09 1.382 -0.092"/>
  </keyframe>
</mujoco>
