<mujoco model="dishes">
  <!-- Two bowls and a plate of 0.1 kg each lie under a pot of 5 kg. -->
  <default>
    <geom type="cylinder" mass="0.1" friction="0.4"/>
  </default>

  <worldbody>
    <geom type="plane" size="0.4 0.4 1"/>
    <body name="lower_bowl" pos="0 0 0.03">
      <freejoint/>
      <geom name="lower_bowl" size="0.08 0.03"/>
    </body>
    <body name="upper_bowl" pos="0 0 0.038">
      <freejoint/>
      <geom name="upper_bowl" size="0.08 0.03"/>
    </body>
    <body name="plate" pos="0.004 0 0.079">
      <freejoint/>
      <geom name="plate" size="0.13 0.01"/>
    </body>
    <body name="pot" pos="0 0.006 0.124">
      <freejoint/>
      <geom name="pot" size="0.075 0.05" mass="5"/>
    </body>
  </worldbody>

  <custom>
    <numeric name="stiction/dish/lower_bowl" data="0.035 0.004"/>
    <numeric name="stiction/dish/upper_bowl" data="0.035 0.004"/>
    <numeric name="stiction/dish/plate" data="0.09 0.004"/>
    <numeric name="stiction/dish/pot" data="0.075 0.005"/>
  </custom>
</mujoco>
