"""Assets, replicas, tendons, actuators and sensors against MuJoCo's, where it is installed."""

import struct
import zlib

import numpy as np
import pytest
from random_models import words
from test_against_mujoco import assert_close, assert_same_dynamics, mujoco, random_state

NOTCHED = """vertex="0 0 0  3 0 0  1 .5 0  0 2 0  0 0 1  3 0 1  1 .5 1  0 2 1.5"
face="0 2 1  0 3 2  4 5 6  4 6 7  0 1 5  0 5 4  1 2 6  1 6 5  2 3 7  2 7 6  3 0 4  3 4 7" """

ARM = """<worldbody><site name="post" pos=".3 .2 1" euler="10 20 30"/>
<body name="base" pos="0 0 1" gravcomp=".4"><freejoint/><geom type="cylinder" size=".1 .2"/>
  <site name="back" pos="-.1 0 .1" euler="0 40 0"/>
  <body name="upper" pos=".2 0 0"><joint name="a" axis="0 1 0" range="-80 70" springref="20"/>
    <geom name="upper" type="ellipsoid" size=".1 .05 .03" pos=".1 0 0" euler="5 10 50"/>
    <body name="lower" pos=".2 0 0"><joint name="b" type="slide" axis="1 1 0"/>
      <joint name="c" type="ball"/><geom type="box" size=".1 .04 .02" pos=".1 .02 0"/>
      <site name="tip" pos=".2 0 0" euler="30 0 10"/>
      <body name="lump" pos=".1 .1 0"><geom size=".03" pos="0 0 .1"/><site name="lump"/></body>
</body></body></body></worldbody>
<option><flag constraint="disable"/></option>
<tendon><fixed name="sum" stiffness="3" damping=".2" range="-1 2">
  <joint joint="a" coef="2"/><joint joint="b" coef="-1"/></fixed>
<spatial name="rope" stiffness="5" damping=".3" springlength=".1 .2"><site site="post"/>
  <site site="back"/><pulley divisor="2"/><site site="back"/><site site="tip"/></spatial>
<spatial stiffness="7"><site site="post"/><site site="tip"/></spatial></tendon>
<actuator><position name="servo" joint="a" kp="9" dampratio=".7" inheritrange=".8"/>
<position name="pull" tendon="rope" kp="4" kv=".5" gear="2" forcerange="-3 9"/>
<position tendon="sum" kp="3" dampratio="1"/><motor site="tip" gear="1 2 3 .1 .2 .3"/>
<position site="tip" refsite="back" gear="1 -2 .5 0 0 0" kp="3" kv=".1"/>
<damper joint="b" kv="2" ctrlrange="0 1"/><intvelocity joint="b" kp="5" actrange="-1 1"/>
<cylinder joint="a" diameter=".5" bias="1 -.2 -.1" timeconst=".1"/>
<general joint="a" dyntype="filterexact" dynprm=".05" actearly="true"/></actuator>"""


def check(program, text, seed=0):
    path = program.write("model.xml", f"<mujoco>{text}</mujoco>")
    model = mujoco.MjModel.from_xml_path(str(path))
    info = assert_same_dynamics(program, path, model, random_state(model, seed))
    assert info["bodies"] == [model.body(i).name for i in range(1, model.nbody)]
    assert info["actuators"] == [model.actuator(i).name for i in range(model.nu)]
    return model


@pytest.mark.parametrize(
    ("rule", "kind"),
    [(rule, "mesh") for rule in ("legacy", "exact", "convex", "shell")]
    + [("legacy", kind) for kind in ("sphere", "capsule", "cylinder", "box")],
)
def test_mesh_inertia_rules_and_fitted_primitives(program, rule, kind):
    check(
        program,
        f"""<default><default class="m"><mesh scale="-.1 -.2 .3" inertia="{rule}"/></default>
        </default>
        <asset><mesh name="m" class="m" {NOTCHED} refpos=".1 0 .2" refquat="3 1 0 1"/></asset>
        <worldbody><body name="b"><freejoint/><geom type="{kind}" mesh="m" euler="1 2 3"/></body>
        </worldbody>""",
    )


@pytest.mark.parametrize("seed", range(3))
def test_tendons_and_actuators(program, seed):
    check(program, ARM, seed)


def test_frames_replicas_and_attached_models(program):
    program.write(
        "parts/leg.xml",
        """<mujoco><compiler angle="radian"/><default><joint damping=".3"/></default><worldbody>
        <body name="hip" euler="0 .4 0"><joint name="j" ref=".1"/><geom size=".1" pos="0 .1 0"/>
        <replicate count="2" offset="0 0 -.1" sep="_"><body name="toe"><joint name="t"/>
        <geom size=".02" pos=".1 0 0"/></body></replicate></body></worldbody>
        <actuator><motor name="m" joint="j"/><motor name="t" joint="t" gear="2"/></actuator>
        <keyframe><key name="bent" qpos="1 2" ctrl=".1 .2"/></keyframe></mujoco>""",
    )
    model = check(
        program,
        """<default><default class="heavy"><geom density="3000"/></default></default>
        <asset><model name="leg" file="parts/leg.xml"/></asset><worldbody><body name="trunk">
        <frame pos=".1 0 0" euler="0 30 0" childclass="heavy"><joint name="lean" pos="0 .1 0"/>
        <geom size=".1"/><replicate count="11" offset=".3 0 .1" euler="10 0 25">
        <frame pos="0 .2 0"><attach model="leg" body="hip" prefix="leg/"/></frame>
        </replicate></frame></body></worldbody>
        <actuator><motor name="own" joint="lean"/></actuator>""",
    )
    start = program.run("model.xml", "--keyframe=leg/bent03", "--steps=0", "--record=ctrl")
    hip = model.joint("leg/j03").qposadr[0]
    np.testing.assert_allclose(
        start["qpos"][0, 0, hip - 3 : hip + 3], [0.1, 0, 0, 1, 2, 0], rtol=1e-6
    )
    assert start["ctrl"][0, 0, model.actuator("leg/m03").id] == pytest.approx(0.1)


def readings(program, text, data_for, *options):
    path = program.write("model.xml", f"<mujoco>{text}</mujoco>")
    model = mujoco.MjModel.from_xml_path(str(path))
    data = data_for(model)
    names = ("qpos", "qvel", "act", "xfrc_applied", "qfrc_applied")
    start = {name: [getattr(data, name)] for name in names if getattr(data, name).size}
    if model.nu:
        start["ctrl"] = [[data.ctrl]]
    return model, data, program.run(path, "--precision=double", *options, **start)


def assert_same_sensors(model, data, found, bound):
    for i in range(model.nsensor):
        ours = found[model.sensor_adr[i] :][: model.sensor_dim[i]]
        theirs = data.sensor(i).data
        if model.sensor_type[i] == mujoco.mjtSensor.mjSENS_FRAMEQUAT:
            ours = ours * np.sign(ours @ theirs)
        assert_close(ours, theirs, bound, f"sensor {i}, {mujoco.mjtSensor(model.sensor_type[i])}")


def test_every_kinematic_sensor_and_every_pose(program):
    at_sites = ["accelerometer", "velocimeter", "gyro", "force", "torque", "magnetometer"]
    sensors = [f'<{tag} site="{site}"/>' for tag in at_sites for site in ("tip", "lump", "back")]
    frames = [
        'objtype="site" objname="tip"',
        'objtype="geom" objname="upper"',
        'objtype="xbody" objname="lump"',
    ]
    for tag in ["pos", "quat", "xaxis", "yaxis", "zaxis", "linvel", "angvel", "linacc", "angacc"]:
        sensors += [f"<frame{tag} {frame}/>" for frame in frames]
        if "acc" not in tag:
            sensors.append(f'<frame{tag} {frames[0]} reftype="site" refname="back"/>')
    sensors += [
        f'<subtree{tag} body="{b}"/>'
        for tag in ("com", "linvel", "angmom")
        for b in ("base", "lower", "lump")
    ]
    sensors += [f'<joint{tag} joint="a"/>' for tag in ("pos", "vel", "actuatorfrc")]
    sensors += [f'<actuator{tag} actuator="pull"/>' for tag in ("pos", "vel", "frc")]
    sensors += [
        '<tendonpos tendon="rope"/><tendonvel tendon="sum"/>',
        '<ballquat joint="c"/><ballangvel joint="c" cutoff=".3"/>',
    ]
    sensors += ['<framelinvel objtype="body" objname="lower"/><clock/>']

    def pushed(model):
        data = random_state(model, 1)
        data.xfrc_applied[1:], data.qfrc_applied, data.act = [1, -2, 3, 0.1, 0.2, -0.3], 0.1, 0.2
        mujoco.mj_forward(model, data)
        return data

    text = ARM + f'<option timestep="1e-9"/><sensor>{"".join(sensors)}</sensor>'
    record = "--record=sensordata,site_xmat,geom_xpos,geom_xmat,xvel,site_xvel"
    model, data, out = readings(program, text, pushed, "--steps=1", record)
    for frame in out["sensordata"][0]:
        assert_same_sensors(model, data, frame, 1e-5)
    for name in ("site_xmat", "geom_xpos", "geom_xmat"):
        assert_close(out[name][0, 0], getattr(data, name), 1e-12, name)
    velocity = np.zeros(6)
    for name, kind in (
        ("xvel", mujoco.mjtObj.mjOBJ_XBODY),
        ("site_xvel", mujoco.mjtObj.mjOBJ_SITE),
    ):
        mujoco.mj_objectVelocity(model, data, kind, 3, velocity, 0)
        assert_close(out[name][0, 0, 3], velocity, 1e-12, name)


def test_force_sensors_once_both_engines_are_at_rest(program):
    sides = [
        'geom1="floor"',
        'geom2="floor"',
        'body1="a" subtree2="b"',
        'body1="b" geom2="a"',
        'site="sole"',
    ]
    sensors = "".join(
        f'<contact {side} data="found force torque pos normal" reduce="{reduce}" num="{count}"/>'
        for side in sides
        for reduce, count in (("netforce", 1), ("maxforce", 2))
    )
    text = f"""<option gravity="1 .5 -9" cone="elliptic"/><default><joint type="slide" damping="1"/>
    <geom solref=".005 1" solimp=".9999 .9999 .001"/></default><worldbody>
    <geom name="floor" type="plane" size="0 0 1"/><body name="a" pos="0 0 .1"><joint/>
    <geom name="a" size=".1" mass="2" condim="1" priority="1"/>
    <site name="sole" size=".05" pos="0 0 -.1"/></body>
    <body name="b" pos="0 0 .3"><joint/><geom size=".1" mass="3" condim="1"/></body>
    <body pos="1 0 1"><joint name="j" range="0 1" solimplimit=".9999 .9999 .001"/>
    <geom size=".1"/></body></worldbody>
    <sensor><touch site="sole"/><jointlimitfrc joint="j"/>{sensors}</sensor>"""
    model, data, out = readings(program, text, mujoco.MjData, "--steps=300", "--record=sensordata")
    mujoco.mj_step(model, data, 300)
    assert_same_sensors(model, data, out["sensordata"][0, -1], 1e-3)


def png(pixels):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 0, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize("source", ['file="h.png"', 'file="h.bin"', "inline"])
def test_rays_against_every_shape(program, source):
    random = np.random.default_rng(0)
    heights = random.integers(10, 200, (5, 7), dtype=np.uint8)
    program.write("h.png", png(heights))
    program.write("h.bin", struct.pack("<ii", 5, 7) + heights.astype("<f4").tobytes())
    if source == "inline":
        source = f'nrow="5" ncol="7" elevation="{words(heights.ravel())}"'

    def somewhere():
        return f'pos="{words(random.uniform(-1, 1, 3))}" quat="{words(random.normal(size=4))}"'

    kinds = ["sphere", "capsule", "ellipsoid", "cylinder", "box"] * 8
    geoms = "".join(f'<geom type="{kind}" size=".1 .15 .2" {somewhere()}/>' for kind in kinds)
    sites = "".join(f'<site name="s{i}" {somewhere()}/>' for i in range(300))
    sensors = "".join(f'<rangefinder site="s{i}"/>' for i in range(300))
    text = f"""<asset><hfield name="h" size="1.5 1.2 .7 .2" {source}/>
    <mesh name="m" vertex="0 0 0  .7 0 0  0 .6 0  0 0 .8"/></asset><worldbody>{geoms}
    <geom type="hfield" hfield="h" pos="0 0 -1.2" euler="5 0 20"/><geom type="mesh" mesh="m"/>
    <geom type="plane" size="2 2 1" pos="0 0 2" euler="180 0 0"/><body>{sites}</body></worldbody>
    <sensor>{sensors}</sensor>"""
    path = program.write("model.xml", f"<mujoco>{text}</mujoco>")
    model = mujoco.MjModel.from_xml_path(str(path))
    found = program.run(path, "--steps=0", "--precision=double", "--record=sensordata")
    assert_same_sensors(model, random_state(model, 0), found["sensordata"][0, 0], 1e-5)
