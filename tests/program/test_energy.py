"""Passive mechanisms keep their energy and momentum, or lose only what an impact takes."""

import numpy as np
import pytest

GRAVITY = 9.81
FLOOR = '<geom type="plane" size="0 0 1"/>'


def write(program, bodies, rest="", option=""):
    text = f"<mujoco><option {option}/><worldbody>{bodies}</worldbody>{rest}</mujoco>"
    return program.write("scene.xml", text)


def restitution(value):
    return f'<custom><numeric name="stiction/restitution" data="{value}"/></custom>'


@pytest.mark.parametrize("value", [0.3, 0.8, 1])
def test_a_ball_returns_to_the_square_of_its_restitution(program, value):
    ball = FLOOR + '<body pos="0 0 .55"><freejoint/><geom size=".05"/></body>'
    heights = program.run(write(program, ball, restitution(value)), "--steps=400")["qpos"][0, :, 2]
    assert heights[165:].max() - 0.05 == pytest.approx(0.5 * value**2, rel=2e-3)


@pytest.mark.long
def test_no_elastic_box_rises_above_its_start(program):
    box = FLOOR + '<body><freejoint/><geom type="box" size=".05 .04 .03"/></body>'
    turns = np.random.default_rng(0).normal(size=(32, 4))
    qpos = np.hstack(
        [np.tile([0, 0, 0.5], (32, 1)), turns / np.linalg.norm(turns, axis=1)[:, None]]
    )
    run = program.run(write(program, box, restitution(1)), "--steps=5000", "--every=10", qpos=qpos)
    assert 0.4 < run["qpos"][:, 25:, 2].max() < 0.503


def test_a_slender_body_keeps_its_energy_as_it_tumbles(program):
    tool = (
        """<body><freejoint/><inertial pos="0 0 0" mass="1" diaginertia=".1 .1005 .001"/></body>"""
    )
    path = write(program, tool, option='gravity="0 0 0"')
    spins = program.run(path, "--steps=1000", qvel=[[0, 0, 0, 20, 5, 100]])["qvel"][0, :, 3:]
    energies = spins**2 @ [0.1, 0.1005, 0.001]
    assert energies == pytest.approx(energies[0], rel=1e-3)


@pytest.mark.parametrize("integrator", ["Euler", "RK4"])
def test_a_chain_that_whips_keeps_its_energy(program, integrator):
    """Each link is a point mass at its end, so the energy follows from the angles."""
    link = """<body pos="{} 0 0"><joint axis="0 -1 0"/>
      <inertial pos=".2 0 0" mass="1" diaginertia="1e-3 1e-3 1e-3"/>"""
    chain = link.format(0) + link.format(0.2) * 3 + "</body>" * 4
    path = write(program, chain, option=f'integrator="{integrator}" timestep=".001"')
    run = program.run(path, "--steps=3000", "--every=10")
    angles, rates = run["qpos"][0].cumsum(axis=1), run["qvel"][0].cumsum(axis=1)
    speeds = np.abs((0.2 * rates * np.exp(1j * angles)).cumsum(axis=1))
    heights = (0.2 * np.sin(angles)).cumsum(axis=1)
    energies = (speeds**2 / 2 + 1e-3 * rates**2 / 2 + GRAVITY * heights).sum(axis=1)
    assert np.abs(energies).max() < 0.05 * GRAVITY * 2


def test_a_soft_spring_keeps_its_swing(program):
    body = '<body><joint type="slide" stiffness="100"/><geom size=".1" mass="1"/></body>'
    path = write(program, body, option='gravity="0 0 0"')
    swing = program.run(path, "--steps=2000", qpos=[[0.1]])["qpos"][0, -400:, 0]
    assert swing.max() == pytest.approx(0.1, rel=1e-3)


def test_gears_keep_their_ratio_after_many_turns(program):
    wheel = '<body pos="{0} 0 0"><joint name="j{0}"/><geom size=".1" contype="0"/></body>'
    rest = '<equality><joint joint1="j1" joint2="j0" polycoef="0 -3 0 0 0"/></equality>'
    path = write(program, wheel.format(0) + wheel.format(1), rest)
    run = program.run(path, "--steps=500", qpos=[[8192, -24576]], qvel=[[100, -300]])
    assert run["qvel"][0] == pytest.approx(np.tile([100, -300], (501, 1)), rel=1e-4)


def test_a_joint_returns_to_its_range_as_fast_as_a_critically_damped_spring(program):
    path = write(program, '<body><joint range="0 45"/><geom size=".1"/></body>')
    speeds = program.run(path, "--steps=20", qpos=[[-0.3]])["qvel"][0, :, 0]
    assert speeds.max() == pytest.approx(0.3 / (np.e * 0.02), rel=0.1)


@pytest.mark.parametrize("shape", ['size=".03"', 'type="ellipsoid" size=".03 .035 .03"'])
def test_a_round_shape_that_starts_inside_a_ridge_does_not_sink(program, shape):
    ridge = (
        '<asset><hfield name="h" nrow="2" ncol="3" size=".1 .5 .06 .1" elevation="0 1 0 0 1 0"/>'
    )
    bodies = f'<geom type="hfield" hfield="h"/><body><joint type="slide"/><geom {shape}/></body>'
    places = np.linspace(-0.03, 0.03, 13)
    bodies = bodies.replace("<joint", '<joint type="slide" axis="1 0 0" frictionloss="1e4"/><joint')
    qpos = np.stack([places, 0.075 - 0.6 * np.abs(places)], axis=1)
    run = program.run(write(program, bodies, ridge + "</asset>"), "--steps=200", qpos=qpos)
    assert (run["qpos"][:, -1, 1] > qpos[:, 1] + 0.005).all()


def test_a_wheel_that_a_servo_holds_does_not_spin_its_satellite_up(program):
    satellite = """<body><freejoint/><geom type="cylinder" size=".1 .05" mass="1"/>
      <body><joint name="j"/><geom type="cylinder" size=".09 .002" mass=".5"/></body></body>"""
    path = write(
        program, satellite, '<actuator><velocity joint="j"/></actuator>', 'gravity="0 0 0"'
    )
    run = program.run(path, "--steps=500", qvel=[[0, 0, 0, 0.05, 0, 0, 300]], ctrl=[[[300]]])
    assert np.linalg.norm(run["qvel"][0, :, 3:5], axis=1) == pytest.approx(0.05, rel=0.01)


@pytest.mark.parametrize("spin", [100, 300, 800])
def test_a_top_on_a_connect_stays_up(program, spin):
    top = """<body name="a" euler="20 0 0"><freejoint/>
      <geom type="cylinder" pos="0 0 .05" size=".05 .005" mass=".3"/></body>"""
    path = write(program, top, '<equality><connect body1="a" anchor="0 0 0"/></equality>')
    run = program.run(path, "--steps=2000", qvel=[[0, 0, 0, 0, 0, spin]])
    tilts = np.degrees(2 * np.arcsin(np.linalg.norm(run["qpos"][0, :, 4:6], axis=1)))
    assert tilts.max() < 27


def test_a_top_on_a_ball_joint_keeps_its_spin_at_a_third_of_a_turn_in_a_step(program):
    top = """<body euler="25 0 0"><joint type="ball"/>
      <geom type="cylinder" pos="0 0 .09" size=".07 .012" mass=".6"/></body>"""
    path = write(program, top, option='timestep=".004"')
    spins = program.run(path, "--steps=5000", "--every=50", qvel=[[0, 0, 600]])["qvel"][0]
    assert np.linalg.norm(spins, axis=1) == pytest.approx(600, rel=0.01)


@pytest.mark.parametrize("speed", [50, 150])
def test_a_fast_geared_arm_keeps_its_energy_and_momentum(program, speed):
    """A turret carries two links whose angles are geared, each a point mass at its end."""
    link = """<body pos="{} 0 0"><joint name="{}" axis="{}"/>
      <inertial pos=".2 0 0" mass="1" diaginertia="1e-3 1e-3 1e-3"/>"""
    arm = link.format(0, "a", "0 0 1") + link.format(0.2, "b", "0 1 0")
    arm += link.format(0.2, "c", "0 1 0") + "</body>" * 3
    rest = '<equality><joint joint1="c" joint2="b" polycoef="0 -.7 0 0 0"/></equality>'
    path = write(program, arm, rest, 'gravity="0 0 0"')
    qvel = [[speed, 0.2 * speed, -0.14 * speed]]
    run = program.run(path, "--steps=5000", "--every=10", qvel=qvel)
    qpos, qvel = run["qpos"][0], run["qvel"][0]
    rates = qvel[:, 1:].cumsum(axis=1)
    # The velocities belong to the middle of the last step.
    links = 0.2 * np.exp(1j * (qpos - 0.001 * qvel)[:, 1:].cumsum(axis=1))
    inertia = 0.043 + ((0.2 + links.real.cumsum(axis=1)) ** 2).sum(axis=1)
    swing = np.abs((rates * links).cumsum(axis=1)) ** 2 + 1e-3 * rates**2
    momenta, energies = inertia * qvel[:, 0], inertia * qvel[:, 0] ** 2 + swing.sum(axis=1)
    assert momenta == pytest.approx(momenta[0], rel=0.03)
    assert energies == pytest.approx(energies[0], rel=0.05)


def test_a_fast_geared_arm_does_not_slip(program):
    link = '<joint name="{}"/><geom type="capsule" fromto="0 0 0 .3 0 0" size=".02" contype="0"/>'
    arm = f'<body>{link.format("a")}<body pos=".3 0 0">{link.format("b")}</body></body>'
    rest = '<equality><joint joint1="b" joint2="a" polycoef="0 2 0 0 0"/></equality>'
    angles = program.run(write(program, arm, rest), "--steps=500", qvel=[[60, 120]])["qpos"][0]
    assert angles[:, 1] == pytest.approx(2 * angles[:, 0], abs=1e-3)


ROD = '<geom type="capsule" fromto="0 0 0 .3 .2 .1" size=".005"/>'
STRING = '<spatial stiffness="1e6" springlength=".1"><site site="{}"/><site site="c"/></spatial>'


@pytest.mark.parametrize(
    ("bodies", "rest", "qvel"),
    [
        (f'<body><joint type="ball" stiffness="20"/>{ROD}</body>', "", [0.1, 0, 0]),
        (
            '<body><joint name="j" type="slide"/><geom size=".1" mass="1"/></body>',
            '<fixed stiffness="1e5"><joint joint="j" coef="1"/></fixed>' * 12,
            [0.1],
        ),
        (
            '<site name="a" pos="-.2 0 0"/><site name="b" pos=".2 0 0"/>'
            '<body><freejoint/><geom size=".01" mass=".05"/><site name="c"/></body>',
            STRING.format("a") + STRING.format("b"),
            [0, 0.1, 0, 0, 0, 0],
        ),
    ],
    ids=["slender", "parallel", "taut"],
)
def test_springs_stay_stable_where_the_inertia_is_less_than_it_seems(program, bodies, rest, qvel):
    path = write(program, bodies, f"<tendon>{rest}</tendon>", 'gravity="0 0 0"')
    speeds = np.abs(program.run(path, "--steps=500", qvel=[qvel])["qvel"][0])
    assert speeds[-100:].max() <= 2 * speeds[:100].max() < 10
