<mujoco model="fifty spheres that have settled in a box">
  <default><geom friction=".5" size=".05"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <geom type="plane" size="0 0 1" pos="-.18 0 0" zaxis="1 0 0"/>
    <geom type="plane" size="0 0 1" pos=".18 0 0" zaxis="-1 0 0"/>
    <geom type="plane" size="0 0 1" pos="0 -.18 0" zaxis="0 1 0"/>
    <geom type="plane" size="0 0 1" pos="0 .18 0" zaxis="0 -1 0"/>
    <body pos="-0.1120889098 -0.1291871370 0.0500000062"><freejoint/><geom/></body>
    <body pos="-0.0140355904 -0.1091254035 0.0499999825"><freejoint/><geom/></body>
    <body pos="0.1081357868 -0.1243391156 0.0500000000"><freejoint/><geom/></body>
    <body pos="-0.1300000055 0.0213405444 0.0500000008"><freejoint/><geom/></body>
    <body pos="0.0020279005 -0.0104240156 0.0499999988"><freejoint/><geom/></body>
    <body pos="0.1001154511 0.0106082045 0.0499999983"><freejoint/><geom/></body>
    <body pos="-0.1300000036 0.1264320375 0.0499999966"><freejoint/><geom/></body>
    <body pos="0.0174659791 0.1300000013 0.0500000081"><freejoint/><geom/></body>
    <body pos="0.1271642161 0.1172520860 0.0499999551"><freejoint/><geom/></body>
    <body pos="-0.1300000033 -0.1299999857 0.1483795552"><freejoint/><geom/></body>
    <body pos="0.0453757756 -0.1294170780 0.1278365344"><freejoint/><geom/></body>
    <body pos="0.1299999983 -0.0460337633 0.1268023444"><freejoint/><geom/></body>
    <body pos="-0.0493517145 0.0662852473 0.0884164444"><freejoint/><geom/></body>
    <body pos="-0.0774822024 -0.0487398943 0.0982764191"><freejoint/><geom/></body>
    <body pos="0.0431304518 0.0397560839 0.1268317129"><freejoint/><geom/></body>
    <body pos="-0.1009912618 0.1299999996 0.1456334669"><freejoint/><geom/></body>
    <body pos="0.0064259887 0.1299999982 0.1493887529"><freejoint/><geom/></body>
    <body pos="0.1300000298 0.1300000399 0.1491434152"><freejoint/><geom/></body>
    <body pos="-0.1257337466 -0.0517900352 0.2105487707"><freejoint/><geom/></body>
    <body pos="-0.0368478396 -0.1300000227 0.1847481468"><freejoint/><geom/></body>
    <body pos="0.1300000135 -0.1300000308 0.1811130861"><freejoint/><geom/></body>
    <body pos="-0.1211787390 0.0321176199 0.1490254523"><freejoint/><geom/></body>
    <body pos="-0.0316041268 -0.0052164656 0.1757419582"><freejoint/><geom/></body>
    <body pos="0.1254376561 0.0362033379 0.1835141785"><freejoint/><geom/></body>
    <body pos="-0.1295214603 0.1299999797 0.2456730416"><freejoint/><geom/></body>
    <body pos="-0.0447857026 0.0828744094 0.2211978668"><freejoint/><geom/></body>
    <body pos="0.0683690907 0.1268656523 0.2278312722"><freejoint/><geom/></body>
    <body pos="-0.1299602076 -0.0569623047 0.3109555941"><freejoint/><geom/></body>
    <body pos="-0.0394474745 -0.0637925820 0.2596467761"><freejoint/><geom/></body>
    <body pos="0.1300000513 -0.1299999965 0.2811130858"><freejoint/><geom/></body>
    <body pos="-0.1300000081 0.0319075233 0.2651063238"><freejoint/><geom/></body>
    <body pos="0.0545530872 -0.0532948882 0.1920330078"><freejoint/><geom/></body>
    <body pos="0.1287206653 0.0327272943 0.2833997485"><freejoint/><geom/></body>
    <body pos="-0.1231879240 0.0977042785 0.3401022181"><freejoint/><geom/></body>
    <body pos="0.0056930431 0.1086337164 0.3035893433"><freejoint/><geom/></body>
    <body pos="0.1300000021 0.1300000327 0.3065592444"><freejoint/><geom/></body>
    <body pos="-0.1300000282 -0.1299999912 0.3792600861"><freejoint/><geom/></body>
    <body pos="0.0301939212 -0.1300000306 0.2873351156"><freejoint/><geom/></body>
    <body pos="0.1300000061 -0.0494478744 0.3403697904"><freejoint/><geom/></body>
    <body pos="-0.0555466838 0.0079544457 0.3274196152"><freejoint/><geom/></body>
    <body pos="0.0397927864 0.0272397484 0.3506236912"><freejoint/><geom/></body>
    <body pos="0.1300000603 0.0547683323 0.3838621257"><freejoint/><geom/></body>
    <body pos="-0.1300000282 0.1247957998 0.4361212079"><freejoint/><geom/></body>
    <body pos="-0.0420485518 0.1300000072 0.3888196303"><freejoint/><geom/></body>
    <body pos="0.0641503646 0.1300000049 0.3818595418"><freejoint/><geom/></body>
    <body pos="-0.0622610640 -0.0571813133 0.4407289195"><freejoint/><geom/></body>
    <body pos="-0.0385067050 -0.0992166505 0.3531574921"><freejoint/><geom/></body>
    <body pos="0.0808913906 -0.1300000275 0.3735312121"><freejoint/><geom/></body>
    <body pos="-0.1300000419 -0.0006847729 0.3936166020"><freejoint/><geom/></body>
    <body pos="-0.0313464182 0.0357196835 0.4203897266"><freejoint/><geom/></body>
  </worldbody>
</mujoco>
