<!-- A model in several files, with every way of putting one together. -->
<mujoco>
  <include file="settings.xml"/>
  <asset><model name="finger" file="finger.xml"/></asset>
  <worldbody>
    <replicate count="2" offset="0.3 0 0"><attach model="finger" body="finger" prefix="a/"/></replicate>
  </worldbody>
</mujoco>
