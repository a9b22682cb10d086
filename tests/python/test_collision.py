"""Tests what makes collision fast against brute force: support maps, hierarchies and packets."""

import numpy as np
import pytest
from posing import at_poses, deepest, model_of, random_quaternions, turned, words

import stiction

WORLDS = 48


def touching(batch, world):
    return {tuple(sorted(pair)) for pair in batch.contact_geom[world, : batch.ncon[world]].tolist()}


def hull_points(kind):
    points = np.random.default_rng(0).normal(size=(900, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    angles = np.arange(300) * 2 * np.pi / 300
    rim = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    return {
        "ball": 0.1 * points,
        "needle": points * [0.3, 0.004, 0.002],
        "drum": 0.1 * np.concatenate([rim, rim + np.array([0, 0, 1])]),
        "tetrahedron": 0.1 * points[:4],
    }[kind]


@pytest.mark.parametrize("kind", ["ball", "needle", "drum", "tetrahedron"])
@pytest.mark.parametrize(
    "ground", ['type="plane" size="0 0 1"', 'type="box" size="2 2 1" pos="0 0 -1"']
)
def test_a_hull_touches_at_its_lowest_vertex(kind, ground):
    points, quaternions = hull_points(kind), random_quaternions(500)
    model = model_of(
        f'<geom {ground}/><body><freejoint/><geom type="mesh" mesh="m"/></body>',
        f'<mesh name="m" vertex="{words(points)}"/>',
    )
    heights = 0.001 - turned(quaternions, points)[..., 2].min(axis=1)
    batch = at_poses(model, heights[:, None] * [0, 0, 1], quaternions)
    # A manifold counts depths within 1e-4 of the shape's size as equal.
    np.testing.assert_allclose(deepest(batch), 0.001, atol=7e-5)


def least_overlap(size, other_size, positions, quaternions):
    """Returns the penetration of two boxes by the separating axis test. The second is turned."""
    own = np.broadcast_to(np.eye(3), (len(positions), 3, 3))
    other = turned(quaternions, np.eye(3))
    crossed = np.cross(own[:, :, None], other[:, None]).reshape(-1, 9, 3)
    axes = np.concatenate([own, other, crossed], axis=1)
    axes /= np.linalg.norm(axes, axis=2, keepdims=True)
    extents = abs(axes) @ size + abs(axes @ other.transpose(0, 2, 1)) @ other_size
    return (extents - abs(np.einsum("wak,wk->wa", axes, positions))).min(axis=1)


def test_crossed_rods_are_no_deeper_than_their_least_penetration():
    sizes = np.array([[0.5, 0.002, 0.002], [0.3, 0.003, 0.003]])
    first, second = (f'<geom type="box" size="{words(size)}"/>' for size in sizes)
    positions = np.random.default_rng(5).normal(size=(2000, 3)) * [0.2, 0.003, 0.003]
    quaternions = random_quaternions(2000) * [1, 1, 0.1, 0.1]
    quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
    model = model_of(f"{first}<body><freejoint/>{second}</body>")
    depths = -deepest(at_poses(model, positions, quaternions))
    expected = least_overlap(*sizes, positions, quaternions)
    overlap = (expected > 0) & (abs(turned(quaternions, np.eye(3))[:, 0, 0]) < 0.999)
    assert overlap.sum() > 500
    np.testing.assert_allclose(depths[overlap], expected[overlap], atol=1e-4)


def test_a_capsule_through_a_box_is_a_radius_deep_whatever_its_neighbours():
    size = np.array([0.1, 0.06, 0.02])
    model = model_of(
        f'<geom type="box" size="{words(size)}"/>'
        '<body><freejoint/><geom type="capsule" size=".02 .1"/></body>'
    )
    positions = np.random.default_rng(6).normal(size=(2000, 3)) * 0.06
    quaternions = random_quaternions(2000)
    batch = at_poses(model, positions, quaternions)
    axis = turned(quaternions, np.outer(np.linspace(-0.1, 0.1, 101), [0, 0, 1]))
    pierces = (abs(positions[:, None] + axis) < size).all(axis=2).any(axis=1)
    assert pierces.sum() > 500
    assert deepest(batch)[pierces].max() < -0.02
    order = np.random.default_rng(7).permutation(2000)
    shuffled = at_poses(model, positions[order], quaternions[order])
    np.testing.assert_array_equal(shuffled.ncon, batch.ncon[order])
    np.testing.assert_array_equal(deepest(shuffled), deepest(batch)[order])


@pytest.mark.parametrize("gap", [0.001, -0.0004])
@pytest.mark.parametrize("kind", ["cylinder", "capsule"])
def test_a_round_bar_touches_a_cylinder_on_their_common_perpendicular(kind, gap):
    random = np.random.default_rng(6)
    turn, slant = random.uniform(0, 2 * np.pi, (2, 400, 1))
    normal = np.hstack([np.cos(turn), np.sin(turn), 0 * turn])
    quaternions = np.hstack([np.cos(slant / 2), np.sin(slant / 2) * normal])
    axes = turned(quaternions, np.array([[0.0, 0, 1]]))[:, 0]
    # The bars cross anywhere up to their rims, near which GJK takes over.
    along, height = random.uniform(-1, 1, (2, 400, 1)) * [[[0.0595]], [[0.0395]]]
    positions = (0.05 + 0.02 + gap) * normal + height * [0, 0, 1] + along * axes
    model = model_of(
        '<geom type="cylinder" size=".05 .04"/>'
        f'<body><freejoint/><geom type="{kind}" size=".02 .06"/></body>'
    )
    # A manifold counts depths within 1e-3 of the shape's size as equal.
    np.testing.assert_allclose(deepest(at_poses(model, positions, quaternions)), gap, atol=7e-5)


@pytest.mark.parametrize("gap", [0.001, -0.0004])
@pytest.mark.parametrize("table", ['type="box" size=".1 .1 .05"', 'type="cylinder" size=".1 .05"'])
def test_a_cylinder_touches_a_flat_face_at_the_lowest_point_of_its_rim(table, gap):
    quaternions = random_quaternions(400)
    axes = turned(quaternions, np.array([[0.0, 0, 1]]))[:, 0]
    downhill = axes * axes[:, 2:] - [0, 0, 1]
    downhill /= np.linalg.norm(downhill, axis=1, keepdims=True)
    lowest = 0.03 * downhill - 0.02 * np.sign(axes[:, 2:]) * axes
    positions = np.random.default_rng(7).uniform(-0.07, 0.07, (400, 3))
    positions[:, 2] = 0.05 + gap
    model = model_of(
        f'<geom {table}/><body><freejoint/><geom type="cylinder" size=".03 .02"/></body>'
    )
    batch = at_poses(model, positions - lowest, quaternions)
    np.testing.assert_allclose(deepest(batch), gap, atol=5e-5)


@pytest.mark.parametrize("speed", [3, 10, 20])
@pytest.mark.parametrize("modelled", [0.004, 0.04])
def test_two_thin_plates_of_one_tree_stay_in_order_when_they_land(speed, modelled):
    plate = f'<geom type="box" size=".05 .05 {modelled}"/>'
    model = stiction.Model.from_string(
        '<mujoco><option timestep=".005"><flag filterparent="disable"/></option><worldbody>'
        f'<geom type="plane" size="0 0 1"/><body pos="0 0 .2"><freejoint/>{plate}'
        f'<body pos="0 0 .014"><joint type="slide"/>{plate}</body></body></worldbody></mujoco>'
    )
    batch = stiction.Batch(model, 32, backend="cpu", vary=["geom_size"])
    batch.params.geom_size[:, 1:, 2] = 0.004
    batch.update_params()
    batch.qpos[:, 2] += np.linspace(0, speed * 0.005, 32)
    batch.qvel[:, 2] = -speed
    batch.step(100)
    np.testing.assert_allclose(batch.qpos[:, 7], -0.006, atol=1e-4)


def test_a_wide_body_touches_each_small_tile_under_its_feet():
    tiles = np.indices((12, 12)).reshape(2, -1).T
    feet = np.indices((4, 4)).reshape(2, -1).T * 2
    model = model_of(
        "".join(f'<geom type="box" size=".05 .05 .05" pos="{words(t / 10)} -.05"/>' for t in tiles)
        + "<body><freejoint/>"
        + "".join(f'<geom size=".02" pos="{words(foot / 10)} .02"/>' for foot in feet)
        + "</body>"
    )
    places = np.random.default_rng(0).integers(-8, 13, (WORLDS, 2))
    batch = at_poses(model, np.pad(places / 10, ((0, 0), (0, 1))))
    for world, place in enumerate(places):
        under = [(foot, *(place + at)) for foot, at in enumerate(feet)]
        expected = {(12 * x + y, 144 + foot) for foot, x, y in under if 0 <= x < 12 and 0 <= y < 12}
        assert touching(batch, world) == expected


@pytest.mark.parametrize("joint", ["", '<joint type="slide"/>'])
def test_two_clusters_of_spheres_touch_wherever_two_spheres_do(joint):
    random = np.random.default_rng(3)
    centres, radii = random.uniform(-0.2, 0.2, (2, 40, 3)), random.uniform(0.01, 0.04, (2, 40))
    # Fixed geoms that differ in their margin stay out of a BVH.
    first, second = (
        "".join(
            f'<geom size="{radius}" pos="{words(centre)}" margin="{1e-9 * k}"/>'
            for k, (centre, radius) in enumerate(zip(*own, strict=True))
        )
        for own in zip(centres, radii, strict=True)
    )
    model = model_of(f"<body><freejoint/>{first}</body><body>{joint}{second}</body>")
    positions, quaternions = random.uniform(-0.2, 0.2, (WORLDS, 3)), random_quaternions(WORLDS)
    batch = at_poses(model, positions, quaternions, precision="double")
    moved = turned(quaternions, centres[0]) + positions[:, None]
    gaps = np.linalg.norm(moved[:, :, None] - centres[1], axis=-1) - np.add.outer(*radii)
    assert (gaps < 0).sum() > 100
    for world in range(WORLDS):
        assert touching(batch, world) == {(a, 40 + b) for a, b in np.argwhere(gaps[world] < 0.003)}


def test_a_ray_finds_the_same_hit_alone_as_in_a_scan(project):
    batch = stiction.Batch(stiction.Model.load(project / "tests/data/zoo.xml"), 19, backend="cpu")
    random = np.random.default_rng(4)
    batch.qvel = random.normal(size=batch.qvel.shape)
    batch.step(20)
    targets = batch.geom_xpos[:, random.integers(batch.model.ngeom, size=70)]
    origins = (targets + random.uniform(-1, 1, targets.shape) + [0, 0, 1]).astype("f")
    directions = targets - origins
    geoms, alone = np.zeros((19, 70), np.int32), np.zeros((19, 1), np.int32)
    distances = batch.raycast(origins, directions, geoms=geoms)
    assert len(np.unique(geoms)) > 8
    for k in range(70):
        found = batch.raycast(origins[:, k : k + 1], directions[:, k : k + 1], geoms=alone)
        np.testing.assert_array_equal(found[:, 0], distances[:, k])
        np.testing.assert_array_equal(alone[:, 0], geoms[:, k])


def test_bodies_of_more_parts_than_a_list_of_pairs_holds_still_collide():
    parts = "".join(f'<geom size=".01" pos="{k % 50 / 50} {k // 50 / 50} 0"/>' for k in range(2100))
    model = model_of(
        f'<body gravcomp="1"><freejoint/>{parts}</body>'
        f'<body pos=".98 .8 .02" gravcomp="1"><freejoint/>{parts}</body>'
    )
    batch = at_poses(model, np.zeros((1, 3)))
    assert touching(batch, 0) == {(2049, 2100), (2099, 2150)}


def test_thousands_of_bodies_in_one_place_are_refused_with_the_cause():
    batch = stiction.Batch(
        model_of('<body><freejoint/><geom size=".1"/></body>' * 3000), backend="cpu"
    )
    with pytest.raises(stiction.errors.OutOfMemoryError, match=r"3000 geoms .* overlap"):
        batch.step()
    assert batch.time[0] == 0
    batch.qpos[0, ::7] = np.arange(3000)
    batch.step()
    np.testing.assert_allclose(batch.qvel[0, 2::6], -9.81 * 0.002, rtol=1e-6)


@pytest.mark.parametrize("balls", [1, 70])
def test_forward_solves_once_a_force_is_asked_for(balls):
    bodies = "".join(
        f'<body name="{k}" pos="{k} 0 .1"><freejoint/><geom size=".1" mass="2"/></body>'
        for k in range(balls)
    )
    model = stiction.Model.from_string(
        f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{bodies}</worldbody>'
        '<sensor><framepos objtype="body" objname="0"/></sensor></mujoco>'
    )
    batch = stiction.Batch(model, 2, backend="cpu")
    batch.qpos[1, 2] = 0.5
    batch.forward()
    np.testing.assert_allclose(batch.sensordata, [[0, 0, 0.1], [0, 0, 0.5]], atol=1e-7)
    assert batch.ncon.tolist() == [balls, balls - 1]
    np.testing.assert_allclose(batch.contact_normal[0, 0], [0, 0, 1])
    np.testing.assert_allclose(batch.contact_force[0, 0], [0, 0, 2 * 9.81], atol=0.02)
