"""URDF files and their meshes."""

import itertools
import struct

import numpy as np
import pytest

CORNERS = np.array(list(itertools.product((-0.1, 0.1), (-0.2, 0.2), (0.0, 0.3))))
SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
FACES = [(side[0], side[k], side[k + 1]) for side in SIDES for k in (1, 2)]


def binary_stl(points=CORNERS, faces=FACES):
    facets = (struct.pack("<12fH", 0, 0, 0, *points[list(face)].ravel(), 0) for face in faces)
    return b"solid".ljust(80) + struct.pack("<I", len(faces)) + b"".join(facets)


def text_stl():
    loops = ("".join("vertex {} {} {}\n".format(*CORNERS[i]) for i in face) for face in FACES)
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    return f"solid brick\n{facets}endsolid brick\n"


def obj():
    lines = ["v {} {} {}".format(*corner) for corner in CORNERS]
    return "\n".join(lines + ["f " + " ".join(str(i + 1) for i in side) for side in SIDES])


def dae():
    """Returns a mesh in centimetres that lies 30 cm too high, which its node corrects."""
    points = " ".join(str(100 * x) for x in (CORNERS + np.array([0, 0, 0.3])).ravel())
    return f"""<?xml version="1.0" encoding="utf-8"?><COLLADA version="1.4.1">
<asset><unit meter="0.01"/><up_axis>Y_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="s"><float_array id="a" count="24">{points}</float_array><technique_common>
<accessor source="#a" count="8" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices><triangles count="12">
<input semantic="VERTEX" source="#v" offset="0"/><p>{" ".join(map(str, np.ravel(FACES)))}</p>
</triangles></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node>
<matrix>1 0 0 0 0 1 0 0 0 0 1 -30 0 0 0 1</matrix><instance_geometry url="#g"/>
</node></visual_scene>
</library_visual_scenes><scene><instance_visual_scene url="#w"/></scene></COLLADA>"""


def link(name, mass=1, inside="", moments=(0.01, 0.01, 0.01)):
    tensor = 'ixx="{}" iyy="{}" izz="{}" ixy="0" ixz="0" iyz="0"'.format(*moments)
    inertial = f'<inertial><mass value="{mass}"/><inertia {tensor}/></inertial>' if mass else ""
    return f'<link name="{name}">{inertial}{inside}</link>'


def shape(geometry, kind="collision"):
    return f"<{kind}><geometry>{geometry}</geometry></{kind}>"


def joint(name, kind, parent, child, inside=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{inside}</joint>'


def robot(*parts):
    return '<robot name="r">\n' + "\n".join(parts) + "\n</robot>"


def brick(address, scale="1 1 1"):
    return robot(link("brick", inside=shape(f'<mesh filename="{address}" scale="{scale}"/>')))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("brique é.STL", binary_stl()),
        ("text.stl", text_stl().encode("utf-16")),
        ("loud.stl", text_stl().upper().replace("\n", "\r\n")),
        ("quads.OBJ", obj().encode("utf-8-sig")),
        ("node.dae", dae()),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_mirrored_brick_starts_above_the_floor_and_rests_on_it(program, name, content):
    program.write(f"src/arm/meshes/{name}", content)
    path = program.write("src/arm/urdf/a.URDF", brick(f"package://arm/meshes/{name}", "1 1 -1"))
    height = program.run(path, "--floating-base", "--floor", "--steps=50")["qpos"][0, :, 2]
    assert (height[0], height[-1]) == pytest.approx((0.301, 0.3), abs=1e-5)


def test_every_package_path_is_searched_and_a_failure_lists_them(program, monkeypatch):
    mesh = program.write("far/share/arm/b x.stl", binary_stl())
    path = program.write("here/a.urdf", brick("package://arm/b%20x.stl"))
    assert "here/arm/b x.stl" in program.call("info", path, status=1).stderr
    program.call("info", path, "--package-path=nowhere:far/share")
    program.call("info", program.write("here/b.urdf", brick(f"file://{mesh}")))
    program.write("here/meshes/b.stl", binary_stl())
    program.call("info", program.write("here/c.urdf", brick("file:///ws/arm/meshes/b.stl")))
    for variable, folder in (("ROS_PACKAGE_PATH", "far/share"), ("AMENT_PREFIX_PATH", "far")):
        with monkeypatch.context() as patch:
            patch.setenv(variable, folder)
            program.call("info", path)


def test_misspelt_and_unused_elements_get_warnings(program):
    limit = '<limit lower="0" upper="1" velocity="2"/><dynamcs damping="1"/>'
    text = robot(
        link("a"), link("b", inside="<colision/>"), joint("j", "revolute", "a", "b", limit)
    )
    done = program.call("info", program.write("a.urdf", text))
    assert "a.urdf:3: <colision> in <link> is unknown" in done.stderr
    assert "a.urdf:4: <dynamcs> in <joint> is unknown" in done.stderr
    assert "a.urdf:4: velocity of <limit>" in done.stdout


def test_warnings_name_what_was_replaced_or_missing(program):
    apart = np.vstack([CORNERS, CORNERS + np.array([1, 0, 0])])
    program.write("two.stl", binary_stl(apart, FACES + [np.add(face, 8) for face in FACES]))
    parts = shape('<mesh filename="two.stl"/>') + shape('<mesh filename="gone.dae"/>', "visual")
    warnings = program.call("info", program.write("a.urdf", robot(link("a", inside=parts)))).stderr
    assert "'two.stl' collides as its convex hull, of which it fills only 33 %" in warnings
    assert "visual mesh gone.dae is missing" in warnings


def test_only_inertias_that_would_break_a_step_are_repaired(program):
    links = (
        link("base"),
        link("odd", moments=(1, 1, 3)),
        link("bad", moments=(-3, 2, 1)),
        link("none", 0),
    )
    joints = [joint(name, "continuous", "base", name) for name in ("odd", "bad", "none")]
    path = program.write("a.urdf", robot(*links, *joints))
    assert program.json("info", path)["mass_matrix"] == pytest.approx([1, 0, 2, 0, 0, 0])
    warnings = program.call("run", path).stderr
    assert all(f"link '{name}'" in warnings for name in ("odd", "bad", "none"))


def test_links_that_overlap_at_the_nearest_legal_pose_never_collide(program):
    """The slide's range starts 10 mm from zero, and there the thumb is 5 mm inside the palm."""
    inertial = """<inertial><mass value="1"/>
      <inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>"""
    ball = '<collision><geometry><sphere radius=".05"/></geometry></collision>'
    path = program.write(
        "hand.urdf",
        f"""<robot name="hand"><link name="palm">{inertial}{ball}</link>
        <link name="knuckle">{inertial}</link><link name="thumb">{inertial}{ball}</link>
        <joint name="reach" type="prismatic"><parent link="palm"/><child link="knuckle"/>
          <origin xyz=".105 0 0"/><axis xyz="-1 0 0"/><limit lower=".01" upper=".02"/></joint>
        <joint name="roll" type="continuous"><parent link="knuckle"/><child link="thumb"/></joint>
        </robot>""",
    )
    warnings = program.call("info", path).stderr
    assert "'thumb' and 'palm' overlap with each joint as near zero as its range" in warnings
    run = program.run(path, "--steps=200", "--record=ncon")
    assert not run["ncon"].any()
    assert run["qpos"][0, -1, 0] >= 0.01 - 2e-5


def test_servos_drive_a_mimic_joint_through_a_massless_link(program):
    limit = '<limit lower="-1" upper="1" effort="50" velocity="1"/>'
    path = program.write(
        "a.urdf",
        robot(
            *(link("world", 0), link("carriage", 0), link("tool"), link("twin"), link("tip", 0)),
            joint("x", "prismatic", "world", "carriage", limit),
            joint(
                "y",
                "revolute",
                "carriage",
                "tool",
                '<origin rpy="0 0 1.5707963267948966"/>' + limit,
            ),
            joint(
                "z", "continuous", "world", "twin", '<mimic joint="x" multiplier="-2" offset=".1"/>'
            ),
            joint("w", "fixed", "tool", "tip", '<origin xyz="1 0 0"/>'),
        ),
    )
    out = program.run(path, "--actuators=position", "--record=xpos", ctrl=[[[0.3, 5]]])
    np.testing.assert_allclose(out["qpos"][0, -1], [0.3, 1, -0.5], atol=1e-4)
    np.testing.assert_allclose(out["xpos"][0, -1, 4], [0.3, 1, 0], atol=1e-4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (robot(link("${side}")), "xacro"),
        (robot('<xacro:include filename="a"/>'), "xacro"),
        (robot(link("a"), joint("j", "fixed", "a", "hand")), "'hand', which is not a link"),
        (robot(link("a"), link("b")), "one tree"),
        (robot(link("a"), link("b"), joint("j", "screw", "a", "b")), "known: revolute"),
        (robot(link("a"), link("b"), joint("j", "fixed", "b", "b")), "loop"),
        (brick("cut.stl"), "cut.stl: this STL file is cut off"),
        (brick("half.stl"), "half.stl: this STL file is cut off"),
        (brick("pointer.stl"), "Git LFS"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_an_invalid_robot_is_refused(program, content, message):
    program.write("cut.stl", binary_stl()[:300])
    program.write("half.stl", text_stl()[:500])
    program.write("pointer.stl", "version https://git-lfs.github.com/spec/v1\n")
    assert message in program.call("info", program.write("a.urdf", content), status=1).stderr


@pytest.mark.parametrize(("limit", "is_locked"), [(0.3, True), (0, False)])
def test_equal_limits_lock_a_joint_unless_they_are_zero(program, limit, is_locked):
    inside = f'<axis xyz="0 0 1"/><limit lower="{limit}" upper="{limit}"/>'
    parts = link("base"), link("load"), joint("lift", "prismatic", "base", "load", inside)
    height = program.run(program.write("a.urdf", robot(*parts)), "--steps=500")["qpos"][0, -1, 0]
    assert height == (pytest.approx(limit, abs=1e-4) if is_locked else pytest.approx(-4.9, abs=0.1))
