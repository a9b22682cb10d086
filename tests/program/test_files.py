"""Model files as people save and split them."""

import pytest

MODEL = """<?xml version="1.0" encoding="utf-8"?>
<mujoco><worldbody>
<body name="épaule"><joint/><geom size="0.1" mass="2"/></body>
</worldbody></mujoco>"""


def test_includes_are_found_beside_the_main_file_or_their_own(program):
    program.write(
        "robot/parts/arm.xml",
        '<mujocoinclude><body name="arm"/><include file="hand.xml"/></mujocoinclude>',
    )
    program.write(
        "robot/parts/hand.xml",
        '<mujoco><body name="hand"/><include file="parts/tool.xml"/></mujoco>',
    )
    tool = program.write("robot/parts/tool.xml", '<mujoco>\n<body name="tool"/></mujoco>')
    program.write(
        "robot/main.xml",
        '<mujoco><worldbody><include file="parts/arm.xml"/><body name="end"/></worldbody></mujoco>',
    )
    assert program.json("info", "robot/main.xml")["bodies"] == ["arm", "hand", "tool", "end"]
    tool.write_text('<mujoco>\n<body pos="up"/></mujoco>')
    assert program.call("info", "robot/main.xml", status=1).stderr.startswith(
        "robot/parts/tool.xml:2: pos"
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no elements"),
        (MODEL[:90], "not valid XML"),
        (b"\x89HDF\r\n\x1a\n\0\0", "not a text file"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("<html/>", "<html>"),
        ('<mujoco><include file="wrong.xml"/></mujoco>', "includes itself"),
        ('<mujoco><include file="gone.xml"/></mujoco>', "gone.xml: cannot read"),
        ("<mujoco><worldbody>" + "<body>" * 5000, "limit"),
        ('<!DOCTYPE m [<!ENTITY e "x">]><mujoco model="&e;"/>', "entities"),
    ],
    ids=lambda value: value if len(value) < 25 and isinstance(value, str) else "",
)
def test_an_invalid_file_is_reported_by_name(program, content, message):
    program.write("wrong.xml", content)
    complaint = program.call("info", "wrong.xml", status=1).stderr
    assert complaint.startswith("wrong.xml:")
    assert message in complaint
