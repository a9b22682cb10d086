"""Non-convex shapes, as signed distance fields: whole scenes, mesh files and bad input."""

import numpy as np
import pytest

PITCH = 0.005
CUP = [(0, 0), (0.05, 0), (0.1, 0.1), (0.098, 0.1), (0.049, 0.002), (0, 0.002)]
TUBE = [(0.02, -0.02), (0.02, 0.02), (0.01, 0.02), (0.01, -0.02)]
CUBE = [(x, y, z) for x in (-0.02, 0.02) for y in (-0.02, 0.02) for z in (-0.02, 0.02)]


def turned(profile, sides=32):
    """Returns triangles [n, 3, 3] that share no vertices, as in an STL file."""
    angles = 2 * np.pi * np.arange(sides + 1) / sides
    rings = [[(r * np.cos(a), r * np.sin(a), z) for r, z in [*profile, profile[0]]] for a in angles]
    p = np.array(rings)
    here, ahead, both, up = p[:-1, :-1], p[1:, :-1], p[1:, 1:], p[:-1, 1:]
    return np.stack([here, ahead, both, here, both, up], axis=2).reshape(-1, 3, 3)


def words(array):
    return " ".join(map(str, np.ravel(array)))


def mesh(name, triangles, more=""):
    faces = np.arange(3 * len(triangles))
    return f'<mesh name="{name}" vertex="{words(triangles)}" face="{words(faces)}" {more}/>'


def scene(program, bodies, assets="", custom=""):
    return program.write(
        "scene.xml",
        f"<mujoco><asset>{assets}</asset><worldbody>{bodies}</worldbody>\n"
        f"<custom>{custom}</custom></mujoco>",
    )


def analytic_sdf(kind, data, geom="g"):
    return f'<numeric name="stiction/{kind}/{geom}" data="{data}"/>'


def turns_of(quaternions):
    return np.unwrap(2 * np.arctan2(quaternions[:, 3], quaternions[:, 0])) / (2 * np.pi)


@pytest.mark.long
def test_the_nut_runs_down_a_pitch_a_turn(program):
    nut = program.run("nut", "--steps=400", qvel=[[0, 0, 0, 0, 0, -20.0]])["qpos"][0, 50:]
    turns = turns_of(nut[:, 3:]) - turns_of(nut[:1, 3:])
    assert turns[-1] < -2
    assert (nut[-1, 2] - nut[0, 2]) / turns[-1] == pytest.approx(PITCH, rel=0.01)
    assert np.abs(nut[:, 2] - nut[0, 2] - PITCH * turns).max() < 0.05 * PITCH


@pytest.mark.long
def test_the_arm_screws_the_nut_on(program):
    nut = program.run("nut_driver", "--keyframe=drive", "--steps=700")["qpos"][0, 300:, -7:]
    turns = turns_of(nut[:, 3:]) - turns_of(nut[:1, 3:])
    assert turns[-1] < -1
    assert (nut[-1, 2] - nut[0, 2]) / turns[-1] == pytest.approx(PITCH, rel=0.01)


@pytest.mark.long
def test_the_dishes_stand_for_ten_seconds(program):
    dishes = program.run("dishes", "--steps=5000", "--every=100")["qpos"][0].reshape(-1, 4, 7)
    wall = np.arctan2(0.056, 0.045)
    assert dishes[-1, 1, 2] - dishes[-1, 0, 2] == pytest.approx(0.004 / np.cos(wall), abs=1e-5)
    assert np.abs(dishes[-1, :, :3] - dishes[1, :, :3]).max() < 2e-5


@pytest.mark.long
def test_the_bottle_pours_into_the_bowl(program):
    balls = program.run("pouring", "--keyframe=pour", "--steps=1500", "--every=1500")["qpos"]
    balls = balls[0, -1, 1:].reshape(-1, 7)
    assert np.hypot(balls[:, 0], balls[:, 1]).max() < 0.15
    assert 0.004 + 0.0079 < balls[:, 2].min() < balls[:, 2].max() < 0.06


@pytest.mark.parametrize("name", ["nut", "dishes"])
def test_the_reference_agrees(program, name):
    """Round-off can break ties between contacts differently, so only converged steps agree."""
    summary = program.json(
        "compare", name, "--backend=cpu", "--precision=double", "--solver=canal", "--steps=20"
    )
    assert summary["qvel_difference_max"] < 1e-6


@pytest.mark.parametrize(
    "geom",
    [
        'size=".02"',
        'type="capsule" size=".01 .02"',
        'type="box" size=".02 .02 .02"',
        'type="cylinder" size=".02 .02"',
        'type="mesh" mesh="cube"',
        'type="sdf" mesh="cube"',
    ],
)
def test_nothing_tunnels_through_a_thin_cup(program, geom):
    random, worlds = np.random.default_rng(0), 16
    model = scene(
        program,
        f'<geom type="sdf" mesh="cup"/><body><freejoint/><geom {geom}/></body>',
        mesh("cup", turned(CUP)) + f'<mesh name="cube" vertex="{words(CUBE)}"/>',
    )
    places = np.c_[random.uniform(-0.04, 0.04, (worlds, 2)), np.full(worlds, 0.15)]
    qvel = np.c_[
        np.zeros((worlds, 2)), -random.uniform(0, 3, worlds), random.normal(size=(worlds, 3))
    ]
    qpos = np.c_[places, random.normal(size=(worlds, 4))]
    heights = program.run(model, "--steps=150", qpos=qpos, qvel=qvel)["qpos"][..., 2]
    assert 0.011 < heights.min() < 0.03


@pytest.mark.parametrize(
    "kind", ["as made", "mirrored", "some faces turned", "repeated", "beside another"]
)
def test_a_tube_has_its_bore_however_it_is_wound(program, kind):
    triangles = turned(TUBE, 96)
    if kind == "some faces turned":
        triangles[::3] = triangles[::3, ::-1]
    if kind == "repeated":
        triangles = np.r_[triangles, triangles[:50]]
    if kind == "beside another":
        triangles = np.r_[triangles[:, ::-1], 2 * triangles + (0, 1, 0)]
    balls = "".join(
        f'<geom type="sdf" mesh="tube" pos="{x} 0 -.02"/>'
        f'<body pos="{x} 0 .01"><freejoint/><geom size="{radius}"/></body>'
        for x, radius in enumerate((0.009, 0.011))
    )
    asset = mesh("tube", triangles, 'scale="-1 1 1"' if kind == "mirrored" else "")
    end = program.run(scene(program, balls, asset), "--steps=100")["qpos"][0, -1]
    assert end[2] == pytest.approx(0.01 - 9.81 * 0.2 * 0.202 / 2, abs=1e-5)
    assert end[9] == pytest.approx(np.sqrt(0.011**2 - (0.01 * np.cos(np.pi / 96)) ** 2), abs=1e-5)


def test_fast_balls_stay_in_a_closed_thin_can(program):
    def can(size):
        return turned([(0, -size), (size, -size), (size, size), (0, size)], 4)

    model = scene(
        program,
        '<geom type="sdf" mesh="can"/><body><freejoint/><geom size=".005"/></body>',
        mesh("can", np.r_[can(0.102), can(0.1)[:, ::-1]]),
    )
    directions = np.random.default_rng(0).normal(size=(64, 3))
    qvel = np.c_[10 * directions / np.linalg.norm(directions, axis=1)[:, None], np.zeros((64, 3))]
    assert np.abs(program.run(model, "--steps=40", qvel=qvel)["qpos"][:, -1, :3]).max() < 0.1


def test_a_bolt_lies_on_the_flat_of_a_nut(program):
    height = 0.04 * np.sqrt(3) / 2 + 0.004
    model = scene(
        program,
        f'<geom name="g" type="cylinder" size=".04 .02" euler="90 0 0"/><body pos="0 0 {height}">'
        '<freejoint/><geom name="h" type="cylinder" size=".004 .01" euler="90 0 0"/></body>',
        custom=analytic_sdf("nut", ".005 .024 0") + analytic_sdf("bolt", 0.00125, "h"),
    )
    assert program.run(model, "--steps=30")["qpos"][0, -1, 2] == pytest.approx(height, abs=2e-5)


def test_an_analytic_sdf_has_the_mass_of_its_volume(program):
    def mass(size, entry):
        body = f'<body><freejoint/><geom name="g" type="cylinder" size="{size}"/></body>'
        return program.json("info", scene(program, body, custom=entry))["total_mass"] / 1000

    along = (np.arange(1000) + 0.5) / 2000
    radii = 0.024 - np.sqrt(3) * PITCH * np.clip(along - 1 / 16, 0, 5 / 16)
    screw = np.pi * np.mean(radii**2) * 0.04
    assert mass(".024 .02", analytic_sdf("bolt", PITCH)) == pytest.approx(screw, rel=0.005)
    hexagon = 1.5 * np.sqrt(3) * 0.04**2 * 0.04
    assert mass(".04 .02", analytic_sdf("nut", ".005 .024 0")) == pytest.approx(
        hexagon - screw, rel=0.005
    )
    pot = np.pi * (0.1**2 * 0.1 - 0.099**2 * 0.099)
    assert mass(".1 .05", analytic_sdf("dish", ".1 .001")) == pytest.approx(pot, rel=0.01)


def test_an_open_mesh_is_reported_by_name(program):
    model = scene(program, '<geom type="sdf" mesh="tube"/>', mesh("tube", turned(TUBE)[1:]))
    assert "scene.xml:1: mesh 'tube' is open" in program.call("info", model, status=1).stderr


@pytest.mark.parametrize(
    ("kind", "entry", "message"),
    [
        ("box", analytic_sdf("bolt", PITCH), "must be a cylinder"),
        ("cylinder", analytic_sdf("bolt", 0), "pitch must be above 0"),
        ("cylinder", analytic_sdf("bolt", 1e-9), "limit of 1000 turns"),
        ("cylinder", analytic_sdf("bolt", PITCH, "h"), "unknown geom 'h'"),
        ("cylinder", analytic_sdf("nut", ".005 .04 0"), "within the flats"),
        ("cylinder", analytic_sdf("nut", ".005 .02 -.001"), "clearance"),
        ("cylinder", analytic_sdf("nut", PITCH), "takes 3"),
        ("cylinder", analytic_sdf("dish", ".05 .002"), "base is wider"),
        ("cylinder", analytic_sdf("dish", ".01 .03"), "too thick"),
        (
            "cylinder",
            analytic_sdf("dish", ".02 .002") + analytic_sdf("bolt", PITCH),
            "already has an analytic shape",
        ),
        ("cylinder", '<numeric name="stiction/dish" data="1 1"/>', "the name of a geom"),
    ],
)
def test_an_invalid_analytic_sdf_is_refused_with_the_cause(program, kind, entry, message):
    model = scene(program, f'<geom name="g" type="{kind}" size=".04 .02 .02"/>', custom=entry)
    complaint = program.call("info", model, status=1).stderr
    assert "scene.xml:2: " in complaint
    assert message in complaint
