"""The scenes of many bodies, and the two of manipulation, do what they say."""

import numpy as np
import pytest
from marks import full_run

pytestmark = pytest.mark.long


def ending(program, scene, steps, *words, **inputs):
    run = program.run(scene, f"--steps={steps}", f"--every={steps}", *words, **inputs)
    return {name: array[:, -1] for name, array in run.items() if array.ndim > 1}


def nearest_distances(centres):
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    np.fill_diagonal(distances, np.inf)
    return distances.min(axis=1)


@pytest.mark.parametrize("solver", ["auto", "pgs --cone=convex", "apgd --cone=convex"])
def test_the_spheres_settle_and_the_box_bears_their_weight(program, solver):
    words = f"--solver={solver} --iterations=25 --record=qpos,contact_geom,contact_force"
    end = ending(program, "sphere_box", 1000, *words.split())
    centres = end["qpos"].reshape(220, 7)[:, :3]
    assert nearest_distances(centres).min() > 0.1 - 0.01 * 0.05
    assert np.abs(centres[:, :2]).max() < 0.3 + 0.01 * 0.05
    fixed = end["contact_geom"][0] < 5
    on_spheres = (fixed[:, 0] * 1.0 - fixed[:, 1]) @ end["contact_force"][0]
    assert on_spheres[2] == pytest.approx(220 * 1000 * 4 / 3 * np.pi * 0.05**3 * 9.81, rel=0.02)


@pytest.mark.parametrize(("scene", "width"), [("quadrupeds", 19), ("table_pile", 7)])
def test_a_heap_comes_to_rest_without_penetration(program, scene, width):
    end = ending(program, scene, 1500, "--record=qpos,qvel,contact_dist")
    assert np.median(np.abs(end["qvel"])) < 1e-3
    assert end["contact_dist"].min() > -5e-4
    assert end["qpos"].reshape(-1, width)[:, 2].min() > 0.02


def test_every_forklift_carries_its_pallet(program):
    trucks = ending(program, "forklifts", 800)["qpos"].reshape(64, 20)
    start = program.run("forklifts", "--steps=1")["qpos"][0, 0].reshape(64, 20)
    assert trucks[:, 12] == pytest.approx(0.5, abs=0.02)
    assert trucks[:, 15].min() > 0.4
    lag = 2700 * 0.25**2 / 500  # This is mass * wheel radius^2 / actuator gain.
    travel = np.linalg.norm(trucks[:, :2] - start[:, :2], axis=1)
    assert travel == pytest.approx(0.5 * (4 - lag), abs=0.05)
    assert np.linalg.norm(trucks[:, 13:15] - trucks[:, :2], axis=1) == pytest.approx(1, abs=0.1)


@full_run
def test_pebbles_leave_the_silo_by_its_mouth_alone(program):
    centres = ending(program, "pebble_bed", 450)["qpos"].reshape(5000, 7)[:, :3]
    radii, heights = np.linalg.norm(centres[:, :2], axis=1), centres[:, 2]
    assert np.count_nonzero(heights < 0.8) > 100
    assert radii[heights > 1.2].max() < 0.49
    assert radii[(heights > 0.7) & (heights < 0.85)].max() < 0.25
    assert heights.min() > 0.029


def test_the_hand_lifts_the_stone_and_keeps_it(program):
    qpos = program.run("grasp", "--keyframe=lift", "--steps=5000", "--every=2500")["qpos"][0]
    below_palm = qpos[1:, 7] - qpos[1:, 2]
    assert qpos[-1, 2] > 0.15
    assert below_palm[1] == pytest.approx(below_palm[0], abs=2e-4)


def test_each_arm_opens_its_drawer_as_far_as_it_is_told(program):
    angles = np.linspace(0.1, 0.6, 16)
    ctrl = np.outer(angles, [1, -2, 1, 0, 0]) + np.array([0, 0, 0, 0.04, 0.04])
    qpos = ending(program, "drawer", 2500, "--worlds=16", ctrl=ctrl[:, None])["qpos"]
    assert 0.87 - qpos[:, 0] == pytest.approx(0.6 * (np.cos(0.5) - np.cos(0.5 + angles)), abs=0.01)


def with_bystanders(program, bodies, count=65):
    ball = '<body pos="20 20 .05"><freejoint/><geom size=".05"/></body>'
    return program.write(
        "scene.xml",
        f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{bodies}'
        f'<replicate count="{count}" offset=".2 0 0">{ball}</replicate></worldbody></mujoco>',
    )


def test_a_falling_column_of_particles_stops_without_penetration(program):
    particle = '<body pos="0 0 .1"><freejoint/><geom size=".002"/></body>'
    scene = with_bystanders(
        program, f'<replicate count="7" offset="0 0 .0046">{particle}</replicate>'
    )
    assert program.run(scene, "--steps=100", "--record=contact_dist")["contact_dist"].min() > -1e-4


def test_half_a_tonne_rests_on_64_light_cubes(program):
    cube = '<body pos="-.175 -.175 .01"><freejoint/><geom type="box" size=".01 .01 .01"/></body>'
    plate = (
        '<body pos="0 0 .04"><freejoint/><geom type="box" size=".25 .25 .02" mass="500"/></body>'
    )
    grid = '<replicate count="8" offset=".05 0 0"><replicate count="8" offset="0 .05 0">'
    scene = with_bystanders(program, f"{plate}{grid}{cube}</replicate></replicate>", 1)
    assert program.run(scene, "--steps=200")["qpos"][0, :, 2] == pytest.approx(0.04, abs=2e-5)


def test_layers_of_grains_that_land_barely_overlap(program):
    jitter = np.random.default_rng(0).uniform(-0.0014, 0.0014, (360, 3))
    centres = 0.023 * (np.indices((6, 6, 10)).reshape(3, -1).T + 0.5) + jitter
    walls = [((0, 0, 0), axis) for axis in np.eye(3)] + [((0.138,) * 3, -a) for a in np.eye(3)[:2]]
    parts = [
        '<geom type="plane" size="0 0 1" pos="{} {} {}" zaxis="{} {} {}"/>'.format(*at, *up)
        for at, up in walls
    ]
    parts += [
        '<body pos="{} {} {}"><freejoint/><geom size=".01"/></body>'.format(*at) for at in centres
    ]
    scene = program.write("bed.xml", f"<mujoco><worldbody>{''.join(parts)}</worldbody></mujoco>")
    falling = np.tile([0, 0, -3.0, 0, 0, 0], (1, 360))
    for frame in program.run(scene, "--steps=60", qvel=falling)["qpos"][0]:
        centres = frame.reshape(360, 7)[:, :3]
        assert min(nearest_distances(centres).min() - 0.01, centres[:, 2].min()) > 0.95 * 0.01


def test_frictionless_spheres_that_graze_do_not_spin_each_other(program):
    """The third ball strikes the first into the second, which it was about to miss."""
    balls = "".join(
        f'<body pos="{at} 1"><freejoint/><geom size=".005" condim="1"/></body>'
        for at in ("-.004 .0102", "0 0", "-.004 .0203")
    )
    qvel = np.zeros((1, 6 * 68))
    qvel[0, [0, 12, 13]] = 3, 3, -2
    end = ending(program, with_bystanders(program, balls), 1, "--record=qpos,qvel", qvel=qvel)
    assert end["qvel"][0, 7] < -0.3
    assert np.ptp(end["qvel"][0, :18].reshape(3, 6)[:, 3:], axis=0).max() < 0.01
    assert nearest_distances(end["qpos"][0, :21].reshape(3, 7)[:, :3]).min() > 0.0099
