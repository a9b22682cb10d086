<mujoco model="nut">
  <!-- An oiled M48 nut runs down its bolt by its own weight. -->
  <default>
    <geom type="cylinder" density="7850" friction="0.01"/>
  </default>

  <worldbody>
    <geom type="plane" size="0.2 0.2 1" friction="0.5"/>
    <geom name="bolt" pos="0 0 0.08" size="0.024 0.08" rgba="0.6 0.62 0.66 1"/>
    <!-- The nut is a whole number of pitches from the bolt's middle, so their threads match. -->
    <body name="nut" pos="0 0 0.13">
      <freejoint/>
      <geom name="nut" size="0.0415 0.019" rgba="0.8 0.65 0.25 1"/>
    </body>
  </worldbody>

  <custom>
    <numeric name="stiction/bolt/bolt" data="0.005"/>
    <numeric name="stiction/nut/nut" data="0.005 0.024 0.0002"/>
  </custom>
</mujoco>
