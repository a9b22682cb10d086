"""Choosing a solver on the command line."""

import numpy as np
import pytest
from test_against_mujoco import mujoco

CUBE = '<freejoint/><geom type="box" size=".05 .05 .05" mass="{}"/>'
STACK = f"""<mujoco><worldbody><geom type="plane" size="0 0 1"/>
<body pos="0 0 .05">{CUBE.format(1)}</body><body pos="0 0 .15">{CUBE.format(1000)}</body>
</worldbody></mujoco>"""


def chain(links, last_mass):
    """Returns a chain of beads, joined by connect equalities, that starts horizontal."""
    beads = "".join(
        f'<body name="b{i}" pos="{0.1 * i + 0.05} 0 0"><freejoint/><geom size=".03" contype="0" '
        f'conaffinity="0" mass="{last_mass if i == links - 1 else 1}"/><site name="s{i}" '
        f'pos=".05 0 0"/></body>'
        for i in range(links)
    )
    equalities = "".join(
        f'<connect body1="b{i}" body2="{f"b{i - 1}" if i else "world"}" anchor="-.05 0 0"/>'
        for i in range(links)
    )
    return f"<mujoco><worldbody>{beads}</worldbody><equality>{equalities}</equality></mujoco>"


def test_a_world_that_does_not_converge_is_reported(program):
    """The second world starts with its heavy cube in the air."""
    stack = program.write("stack.xml", STACK)
    qpos = np.tile([0, 0, 0.05, 1, 0, 0, 0, 0, 0, 0.15, 1, 0, 0, 0], (2, 1))
    qpos[1, 9] = 1
    fixed = program.run(stack, "--solver=subadmm", "--tolerance=1e-4", "--steps=20", qpos=qpos)
    assert list(fixed["missed_steps"] > 0) == [True, False]
    summary = program.json("run", stack, "--input=in.h5", "--solver=subadmm", "--steps=20")
    assert summary["unconverged_worlds"] == 1
    default = program.run(stack, "--precision=double", "--steps=20", qpos=qpos)
    assert list(default["missed_steps"]) == [0, 0]


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--tolerance=1e-4"],
        ["--solver=apgd", "--cone=convex", "--recovery=position"],
        ["--complementarity=minimum-map", "--relinearize=contacts"],
    ],
)
def test_a_snapshot_keeps_the_solver_options(program, words):
    start = ("quadruped", "--keyframe=stand", "--worlds=2")
    whole = program.run(*start, *words, "--steps=20")
    program.run(*start, *words, "--steps=10", "--save=half.h5")
    rest = program.run("quadruped", "--steps=10", "--resume=half.h5")
    np.testing.assert_array_equal(rest["qvel"][:, -1], whole["qvel"][:, -1])


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_geometric_stiffness_holds_a_heavy_chain_together(program, backend):
    path = program.write("chain.xml", chain(10, 100))
    words = ("--solver=newton", f"--backend={backend}", "--dt=0.01", "--steps=100")
    run = program.run(path, *words, "--record=site_xpos")
    tip = run["site_xpos"][0, :, -1]
    assert tip[:, 2].min() == pytest.approx(-1, abs=0.01)
    assert np.linalg.norm(tip, axis=1).max() < 1 + 1e-4
    program.run(path, *words, "--relinearize=none", status=3)


@pytest.mark.parametrize(
    ("floor", "shape"),
    [
        ('euler="0 0 30"', 'size=".1"'),
        ('euler="80 0 10"', 'size=".1"'),
        ('euler="10 0 0"', 'type="capsule" size=".1 .2" euler="100 35 0"'),
    ],
)
def test_anisotropic_friction_has_mujocos_directions(program, floor, shape):
    """A body that cannot turn slides freely along the first direction, and not along the second."""
    text = f"""<mujoco><option gravity="0 0 0"/><worldbody>
    <geom name="floor" type="plane" size="0 0 1" {floor}/><body>
    <joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 1 0"/><joint type="slide"/>
    <geom name="puck" {shape}/></body></worldbody>
    <contact><pair geom1="floor" geom2="puck" friction="0 2 0 0 0"/></contact></mujoco>"""
    model = mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    normal, first, second = data.contact[0].frame.reshape(3, 3)
    qpos = -data.contact.dist.min() * normal
    path = program.write("model.xml", text)
    run = program.run(path, "--steps=1", qpos=[qpos], qvel=[first + second - normal])
    np.testing.assert_allclose(run["qvel"][0, 1], first, atol=2e-3)


@pytest.mark.long
def test_a_loaded_tower_stands_among_other_bodies(program):
    cubes = [(0, 0.05 + 0.1 * i, 1000 if i == 5 else 1) for i in range(6)]
    cubes += [(1 + i, 0.05, 1) for i in range(16)]
    bodies = "".join(f'<body pos="{x} 0 {z}">{CUBE.format(mass)}</body>' for x, z, mass in cubes)
    model = program.write(
        "tower.xml",
        f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{bodies}</worldbody></mujoco>',
    )
    top = program.run(model, "--steps=3000", "--every=100")["qpos"][0, :, 35:38]
    assert np.abs(top - top[0]).max() < 2e-5


@pytest.mark.long
def test_a_hundred_slabs_stand(program):
    xs = np.random.default_rng(0).uniform(-0.005, 0.005, 100)
    slab = '<freejoint/><geom type="box" size=".2 .2 .025"/>'
    bodies = "".join(
        f'<body pos="{x} 0 {0.025 + 0.05 * i}">{slab}</body>' for i, x in enumerate(xs)
    )
    model = program.write(
        "tower.xml",
        f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{bodies}</worldbody></mujoco>',
    )
    top = program.run(model, "--steps=1000", "--every=20")["qpos"][0, :, -7:-4]
    assert np.abs(top - top[0]).max() < 3e-4


@pytest.mark.long
def test_a_taut_chain_swings_as_a_pendulum(program):
    """A nudge of 0.01 m/s swings 100 kg on a chain of 0.95 m by v sqrt(l / g)."""
    text = chain(10, 100).replace("<mujoco>", '<mujoco><option gravity="9.81 0 0"/>')
    text = text.replace('size=".03"', 'size=".01"')
    qvel = np.zeros((1, 60))
    qvel[0, 55] = 0.01
    run = program.run(program.write("chain.xml", text), "--steps=1500", "--every=10", qvel=qvel)
    assert np.abs(run["qpos"][0, :, 64]).max() == pytest.approx(
        0.01 * (0.95 / 9.81) ** 0.5, rel=0.1
    )


@pytest.mark.long
def test_a_chain_of_thin_links_gains_no_energy(program):
    beads = "".join(
        f'<body name="b{k}" pos="0 0 {-0.05 - 0.1 * k}"><freejoint/>'
        f'<geom type="capsule" size=".01 .03" mass="{5 if k == 11 else 0.05}" contype="0"/></body>'
        for k in range(12)
    )
    connects = "".join(
        f'<connect body1="b{k}" body2="{f"b{k - 1}" if k else "world"}" anchor="0 0 .05"/>'
        for k in range(12)
    )
    text = f"<mujoco><worldbody>{beads}</worldbody><equality>{connects}</equality></mujoco>"
    qvel = np.zeros((1, 72))
    qvel[0, 66] = 2
    run = program.run(program.write("chain.xml", text), "--steps=5000", "--every=10", qvel=qvel)
    assert 1.9 < np.abs(run["qvel"][0, -120:, 66]).max() < 2


def test_a_whirled_body_keeps_its_speed(program):
    text = """<mujoco><option gravity="0 0 0"/><worldbody><body name="a" pos=".3 0 0"><freejoint/>
      <geom size=".03"/></body></worldbody>
      <equality><connect body1="a" anchor="-.3 0 0"/></equality></mujoco>"""
    qvel = np.array([[0, 15, 0, 0, 0, 50.0]])
    run = program.run(program.write("whirl.xml", text), "--steps=500", qvel=qvel)
    assert run["qvel"][0, -1, 5] == pytest.approx(50, rel=0.02)


@pytest.mark.long
def test_a_stack_of_cylinders_keeps_its_warm_start(program):
    """Two caps offer more points than a pair keeps, and the choice must not follow round-off."""
    bodies = "".join(
        f'<body pos="{0.002 * np.sin(k)} {0.002 * np.cos(k)}  {0.01 + 0.02 * k}" '
        f'euler="0 0 {17 * k}"><freejoint/><geom type="cylinder" size=".1 .01"/></body>'
        for k in range(30)
    )
    text = f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{bodies}</worldbody></mujoco>'
    run = program.run(program.write("discs.xml", text), "--steps=500")
    assert run["missed_steps"].max() <= 5
    assert np.abs(run["qpos"][0, -1, -7:-4] - run["qpos"][0, 0, -7:-4]).max() < 2e-5


def test_the_program_warns_when_most_steps_miss(program):
    stack = program.write("stack.xml", STACK.replace("1000", "20"))
    assert "warning" not in program.call("run", stack, "--steps=20").stderr
    warning = program.call("run", stack, "--steps=20", "--iterations=2", "--tolerance=1e-12").stderr
    assert "% of the steps missed the tolerance" in warning


@pytest.mark.long
def test_the_arch_stands_for_ten_seconds(program):
    stones = program.run("arch", "--steps=5000", "--every=500")["qpos"][0].reshape(-1, 20, 7)
    assert np.abs(stones[:, :, :3] - stones[0, :, :3]).max() < 2e-5


FLAILING = (
    "quadruped",
    "--backend=cpu",
    "--worlds=8",
    "--steps=200",
    "--ctrl-noise=1",
    "--hold=10",
)


@pytest.mark.long
def test_the_penalty_update_is_more_accurate_in_as_many_iterations(program):
    words = *FLAILING, "--iterations=15", "--tolerance=0", "--record=residual"
    fixed, updated = (
        np.median(program.run(*words, f"--solver={solver}")["residual"])
        for solver in ("subadmm", "auto")
    )
    assert updated < 0.7 * fixed


@pytest.mark.long
def test_auto_stops_early_on_a_robot(program):
    assert program.json("run", *FLAILING)["iterations_mean"] < 15


@pytest.mark.long
def test_the_reference_updates_its_penalties_alike(program):
    summary = program.json("compare", *FLAILING, "--precision=double", "--tolerance=0")
    assert summary["qvel_difference_max"] < 1e-10
