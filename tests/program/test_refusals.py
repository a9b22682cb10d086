"""Limits, typos and placeholder files: each refusal says where and why."""

import re

import pytest

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
BALL = '<body><joint name="j"/><geom size="1"/></body>'
URDF = """<robot name="r"><link name="base"/><link name="tip"/>
<joint name="j" type="fixed"><parent link="base"/><child link="tip"/></joint></robot>"""


def scene(world, rest=""):
    return f"<mujoco>\n<worldbody>{world}</worldbody>{rest}</mujoco>"


def copies(count, inside):
    return f'<replicate count="{count}" offset="9 0 0">{inside}</replicate>'


BEYOND = {
    "deep": scene("<body>" * 1100 + "</body>" * 1100),
    "elements": scene(copies(2000, copies(2000, "<site/>"))),
    "bodies": scene(copies(1100, "<body/>" * 1000)),
    "files": scene('<include file="part.xml"/>' * 10001),
    "nodes": scene('<flexcomp name="f" type="grid" dim="3" count="200 200 200" spacing="1 1 1"/>'),
    "heights": scene(
        '<geom type="hfield" hfield="h"/>',
        '<asset><hfield name="h" nrow="9000" ncol="9000" size="1 1 1 1"/></asset>',
    ),
    "keyframes": scene(
        copies(2000, '<body><freejoint/><geom size="1"/></body>'),
        f"<keyframe>{'<key/>' * 3000}</keyframe>",
    ),
    "actuators and tendons": scene(
        BALL,
        '<tendon><fixed name="t">' + '<joint joint="j" coef="1"/>' * 5000 + "</fixed></tendon>"
        "<actuator>" + '<motor tendon="t"/>' * 5000 + "</actuator>",
    ),
}
NAMED = {"deep": "nested"}


@pytest.mark.long
@pytest.mark.parametrize("which", BEYOND)
def test_a_model_beyond_a_limit_is_refused_with_that_limit(program, which):
    program.write("part.xml", "<mujoco/>")
    complaint = program.call("info", program.write("big.xml", BEYOND[which]).name, status=1).stderr
    assert complaint.startswith("big.xml:")
    assert "limit of" in complaint
    assert NAMED.get(which, which) in complaint


@pytest.mark.long
def test_a_file_or_a_batch_beyond_a_limit_is_refused_with_that_limit(program):
    with program.write("big.xml", "<mujoco>").open("ab") as file:
        file.truncate(300 << 20)
    assert "limit of 256 MiB" in program.call("info", "big.xml", status=1).stderr
    assert "limit" in program.call("run", "arch", "--worlds=2000000000", status=1).stderr


@pytest.mark.long
def test_a_large_world_has_its_dynamics_listed_without_the_matrix(program):
    info = program.json("info", "pebble_bed")
    assert info["mass_matrix"] is None
    assert info["qacc_unconstrained"][-6:] == pytest.approx([0, 0, -9.81, 0, 0, 0])


@pytest.mark.parametrize(
    ("content", "meant"),
    [
        (scene("<bodi/>"), "body"),
        (scene("", '<custom><numeric name="stiction/rigdi/a" data="1"/></custom>'), "rigid"),
        (URDF.replace('parent link="base"', 'parent link="bsae"'), "base"),
        (scene('<geom szie="1"/>'), "size"),
        (scene('<geom type="shpere" size="1"/>'), "sphere"),
        (
            scene(BALL.replace('"j"', '"elbow"'), '<actuator><motor joint="elbw"/></actuator>'),
            "elbow",
        ),
    ],
)
def test_a_typo_in_a_model_gets_its_line_and_a_suggestion(program, content, meant):
    complaint = program.call("info", program.write("a.xml", content).name, status=1).stderr
    assert complaint.startswith("a.xml:2: ")
    assert f"did you mean '{meant}'?" in complaint


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        (["rnu", "arch"], "run"),
        (["run", "quadrupde"], "quadruped"),
        (["run", "arch", "--record=xpso"], "xpos"),
        (["run", "arch", "--solver=cannal"], "canal"),
        (["run", "arch", "--backend=gpu"], "cuda"),
        (["run", "arch", "--input=in.h5"], "qvel"),
    ],
)
def test_a_typo_in_a_command_gets_a_suggestion(program, words, meant):
    program.write_arrays("in.h5", qvell=[[0.0]])
    status = 1 if meant in ("quadruped", "qvel") else 2
    assert f"did you mean '{meant}'?" in program.call(*words, status=status).stderr


def test_a_typo_in_urdf_gets_a_warning(program):
    wrong = URDF.replace("</joint>", '<origin xzy="1 0 0"/><limt/></joint><lnik/><transmission/>')
    warnings = program.call("info", program.write("a.urdf", wrong)).stderr
    assert re.findall(r"did you mean '(\w+)'", warnings) == ["xyz", "limit", "link"]


@pytest.mark.parametrize("name", ["a.stl", "a.obj", "a.dae", "a.png", "a.msh", "a.h5", "a.hdf5"])
def test_a_git_lfs_pointer_is_named(program, name):
    program.write(name, POINTER)
    mesh = scene('<geom type="mesh" mesh="a"/>', f'<asset><mesh file="{name}"/></asset>')
    models = {
        "a.png": scene(
            '<geom type="hfield" hfield="a"/>',
            '<asset><hfield file="a.png" size="1 1 1 1"/></asset>',
        ),
        "a.msh": scene(
            '<flexcomp name="f" type="gmsh" dim="3" file="a.msh"><elasticity young="9"/></flexcomp>'
        ),
    }
    program.write("model.xml", models.get(name, mesh))
    commands = {"a.h5": ["run", "arch", "--resume=a.h5"], "a.hdf5": ["solve", name]}
    complaint = program.call(*commands.get(name, ["info", "model.xml"]), status=1).stderr
    assert f"{name}: this is a Git LFS pointer" in complaint


def test_a_name_is_escaped_in_json(program):
    written = "&lt;script&gt;&quot;}], \\u0041 %s %n&#10;\u2028"
    program.write("a.xml", scene(BALL.replace("<body>", f'<body name="{written}">')))
    assert program.json("info", "a.xml")["bodies"] == ['<script>"}], \\u0041 %s %n\n\u2028']


def test_what_is_skipped_leaves_nothing_half_read(program):
    world = BALL + '<site name="s"/><geom type="sdf"><plugin plugin="mujoco.sdf.torus"/></geom>'
    rest = """<actuator><position name="p" cranksite="s" slidersite="s" cranklength="1"/></actuator>
<custom><numeric name="stiction/rigid/p" data="1"/></custom>"""
    program.write("a.xml", scene(world, rest))
    assert "not supported" in program.call("info", "a.xml", status=1).stderr
    assert program.json("run", "a.xml", "--skip-unsupported", "--steps=2")["failed_worlds"] == 0
