"""Soft constraints against MuJoCo's. These are skipped where it is not installed."""

import numpy as np
import pytest

mujoco = pytest.importorskip("mujoco")

FLOOR = '<geom type="plane" size="0 0 1" condim="1"/>'
ARM = """<body><joint name="j" axis="0 1 0" {}/>
  <geom type="capsule" fromto="0 0 0 .3 0 0" size=".02"/><body pos=".3 0 0">
  <joint name="k" axis="0 1 0" damping=".02"/><site name="tip" pos=".3 0 0"/>
  <geom type="capsule" fromto="0 0 0 .3 0 0" size=".02"/></body></body>"""
TRAY = """<body name="tray"><freejoint/><geom type="box" size=".1 .05 .03" pos=".05 0 0"/></body>
  <body name="hand" mocap="true"/>"""


def dropped(geom, joint="<freejoint/>"):
    return f'{FLOOR}<body pos="0 0 .1">{joint}<geom {geom}/></body>'


# Each case has its bodies, its other sections, and the bound on the whole path.
CASES = {
    "slider": (dropped('size=".05" mass="3" condim="1"', '<joint type="slide"/>'), "", 1e-6),
    "pyramid": (dropped('size=".05" friction=".5" priority="1"'), "", 1e-6),
    "box": (dropped('type="box" size=".05 .05 .05" solref=".05 .5"'), "", 1e-6),
    "spring": (dropped('size=".05" solref="-2000 -5" condim="1"'), "", 1e-6),
    "limit": (ARM.format('range="-10 10" solreflimit=".05 .3"'), "", 3e-3),
    "coupling": (
        ARM.format(""),
        '<equality><joint joint1="k" joint2="j" polycoef="0 .5 0 0 0"/></equality>',
        1e-3,
    ),
    "weld": (TRAY, '<equality><weld body1="hand" body2="tray" solref=".05 1"/></equality>', 2e-4),
}


def write(program, bodies, rest="", option=""):
    text = f"<mujoco><option {option}/><worldbody>{bodies}</worldbody>{rest}</mujoco>"
    return program.write("scene.xml", text)


def path_in_mujoco(path, steps):
    model = mujoco.MjModel.from_xml_path(str(path))
    data, frames = mujoco.MjData(model), []
    for _ in range(steps):
        mujoco.mj_step(model, data)
        frames.append(data.qpos.copy())
    return np.array(frames)


@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
@pytest.mark.parametrize("case", CASES)
def test_step_responses_are_mujocos(program, case, cone):
    bodies, rest, bound = CASES[case]
    path = write(program, bodies, rest, f'cone="{cone}"')
    ours = program.run(path, "--steps=300", "--compliance=mujoco")["qpos"][0, 1:]
    np.testing.assert_allclose(ours, path_in_mujoco(path, 300), rtol=0, atol=bound)


def test_info_lists_only_what_is_soft_on_purpose(program):
    bodies = TRAY + ARM.format('range="-10 10" solreflimit=".03 1"') + FLOOR
    bodies += '<body><freejoint/><geom name="pad" size=".1" solref="-100 -1"/></body>'
    rest = '<equality><weld name="grip" body1="hand" body2="tray"/></equality>'
    soft = program.json("info", write(program, bodies, rest))["soft"]
    assert sorted(line.split("'")[1] for line in soft) == ["grip", "pad"]


def test_a_hand_presses_on_a_rigid_floor_with_the_force_of_its_weld(program):
    """Beyond the width of its impedance d, the weld's stiffness is m / (t^2 (1 - d))."""
    bodies = f"""{FLOOR}<body name="hand" pos="0 0 .05"><freejoint/><geom size=".05" mass="2"/>
      </body><body name="target" mocap="true" pos="0 0 .05"/>"""
    path = write(program, bodies, '<equality><weld body1="target" body2="hand"/></equality>')
    run = program.run(path, "--steps=50", "--record=contact_force", mocap_pos=[[[0, 0, 0.045]]])
    pressing = 2 / (0.02**2 * 0.05) * 0.005
    assert run["contact_force"][0, 10:, 0, 2] == pytest.approx(pressing + 2 * 9.81, rel=0.01)
