"""Tests height fields and height scans against samples of their surfaces."""

import io
import itertools

import numpy as np
import pytest
from PIL import Image
from posing import at_poses, deepest, model_of, random_quaternions, turned, words

import stiction

WORLDS = 48
ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
DISC = np.array([[np.cos(a) / 10, np.sin(a) / 10, z] for z in (-0.003, 0.003) for a in ANGLES])
ROD = np.array(list(itertools.product([-0.2, 0.2], [-0.005, 0.005], [-0.005, 0.005])))
ROOF = '<hfield name="roof" nrow="2" ncol="3" size="1 1 1 .1" elevation="0 1 0 0 1 0"/>'


def interpolate(heights, u, v):
    """A square field's triangles are split from low to high corners."""
    column, row = (np.minimum(x.astype(int), len(heights) - 2) for x in (u, v))
    du, dv = u - column, v - row
    low, high = heights[row, column], heights[row + 1, column + 1]
    middle = np.where(du > dv, heights[row, column + 1], heights[row + 1, column])
    return low + np.maximum(du, dv) * (middle - low) + np.minimum(du, dv) * (high - middle)


def surface_samples(heights, half_width, top, density=24):
    cells = len(heights) - 1
    u, v = np.meshgrid(*[np.linspace(0, cells, cells * density + 1)] * 2)
    z = interpolate(heights, u, v)
    x, y = (2 * np.stack([u, v]) / cells - 1) * half_width
    return np.stack([x, y, top * z], axis=-1).reshape(-1, 3)


@pytest.mark.parametrize("half_length", [0, 0.12])
def test_spheres_and_capsules_find_the_nearest_point_of_any_of_many_fields(half_length):
    random, radius, assets, fields, samples = np.random.default_rng(2), 0.03, "", "", []
    for k in range(9):
        heights = random.random((9 + k, 9 + k))
        heights = (heights - heights.min()) / np.ptp(heights)
        assets += (
            f'<hfield name="{k}" nrow="{9 + k}" ncol="{9 + k}" size=".4 .4 .05 .1" '
            f'elevation="{words(heights[::-1])}"/>'
        )
        fields += f'<geom type="hfield" hfield="{k}" pos="{k} 0 0"/>'
        samples.append(surface_samples(heights, 0.4, 0.05) + np.array([k, 0, 0]))
    shape = f'type="capsule" size="{radius} {half_length}"' if half_length else f'size="{radius}"'
    model = model_of(f"{fields}<body><freejoint/><geom {shape}/></body>", assets)
    quaternions = random_quaternions(WORLDS)
    axes = turned(quaternions, np.array([[0.0, 0, 1]]))[:, 0]
    positions = random.uniform(-0.2, 0.2, (WORLDS, 3)) * [1, 1, 0]
    positions += np.outer(np.arange(WORLDS) % 9, [1, 0, 0]) + np.array([0, 0, 0.25])
    gaps = np.zeros(WORLDS)
    for world, (position, axis) in enumerate(zip(positions, axes, strict=True)):
        for _ in range(12):
            position[2] -= gaps[world] - 0.001
            apart = samples[world % 9] - position
            along = np.clip(apart @ axis, -half_length, half_length)
            gaps[world] = np.linalg.norm(apart - along[:, None] * axis, axis=1).min() - radius
    np.testing.assert_allclose(deepest(at_poses(model, positions, quaternions)), gaps, atol=2e-4)


def test_a_thin_disc_on_a_ridge_is_no_deeper_than_it_overlaps():
    model = model_of(
        '<geom type="hfield" hfield="roof"/>'
        '<body><freejoint/><geom type="mesh" mesh="disc"/></body>',
        f'{ROOF}<mesh name="disc" vertex="{words(DISC)}"/>',
    )
    quaternions = random_quaternions(400)
    points = turned(quaternions, DISC)
    first, second = points[:, :, None], points[:, None]
    spans = (first[..., 0] < 0) & (second[..., 0] > 0)
    fraction = first[..., 0] / np.where(spans, first[..., 0] - second[..., 0], 1)
    on_ridge = np.where(spans, first[..., 2] + fraction * (second - first)[..., 2], np.inf)
    gaps = np.minimum(on_ridge.min(axis=(1, 2)), (points[..., 2] + abs(points[..., 0])).min(axis=1))
    depths = -deepest(at_poses(model, np.outer(1 - gaps - 0.003, [0, 0, 1]), quaternions))
    assert depths.min() > 0.002
    assert depths.max() < 0.0035


@pytest.mark.parametrize(
    ("shape", "radius"),
    [('type="capsule" size=".005 .15"', 0.005), ('type="box" size=".004 .05 .15"', 0.004)],
)
def test_a_thin_shape_that_has_passed_through_a_ridge_is_as_deep_as_it_lies(shape, radius):
    model = model_of(
        f'<geom type="hfield" hfield="roof"/><body><freejoint/><geom {shape}/></body>', ROOF
    )
    depths = np.linspace(0.001, 0.03, 30)
    positions = np.outer(1 + radius - depths, [0, 0, 1]) + np.array([0.01, 0.1, 0])
    batch = at_poses(model, positions, [np.sqrt(0.5), 0, np.sqrt(0.5), 0])
    np.testing.assert_allclose(-deepest(batch), depths, atol=2e-5)


def ground_under(heights, half_width, top, points):
    cells = len(heights) - 1
    u, v = np.moveaxis((points[..., :2] / half_width + 1) / 2 * cells, -1, 0)
    return top * interpolate(heights, u, v)


@pytest.mark.parametrize(
    ("shape", "points"),
    [
        ('type="mesh" mesh="m"', DISC),
        ('type="mesh" mesh="m"', ROD),
        ('type="capsule" size=".005 .15"', np.linspace(-0.15, 0.15, 30)[:, None] * [0, 0, 1]),
    ],
    ids=["disc", "rod", "capsule"],
)
def test_thin_shapes_that_fall_on_rough_ground_do_not_stay_in_it(shape, points):
    random = np.random.default_rng(3)
    heights = random.random((61, 61))
    heights = (heights - heights.min()) / np.ptp(heights)
    model = model_of(
        f'<geom type="hfield" hfield="h"/><body><freejoint/><geom {shape}/></body>',
        f'<hfield name="h" nrow="61" ncol="61" size="3 3 .06 .1" '
        f'elevation="{words(heights[::-1])}"/>'
        f'<mesh name="m" vertex="{words(points if "mesh" in shape else ROD)}"/>',
    )
    batch = stiction.Batch(model, 400, backend="cpu", dt=0.004)
    batch.qpos[:, :3] = random.uniform([-1, -1, 0.35], [1, 1, 1.5], (400, 3))
    batch.qpos[:, 3:] = random_quaternions(400)
    batch.step(400)
    placed = batch.qpos[:, None, :3] + turned(batch.qpos[:, 3:], points)
    assert (ground_under(heights, 3, 0.06, placed) - placed[..., 2]).max() < 0.004


@pytest.mark.parametrize(
    "shape", ['type="box" size=".08 .05 .02"', 'type="cylinder" size=".06 .02"']
)
def test_a_shape_slides_over_the_seams_of_flat_fields(shape):
    tiles = "".join(f'<geom condim="1" type="hfield" hfield="h" pos="{x} 0 0"/>' for x in (0, 0.6))
    model = model_of(
        f'{tiles}<body pos="0 .02 .02"><freejoint/><geom condim="1" {shape}/></body>',
        '<hfield name="h" nrow="5" ncol="5" size=".3 .3 .1 .1"/>',
    )
    batch, speeds = stiction.Batch(model, 32, backend="cpu", dt=0.004), np.linspace(0.8, 1.2, 32)
    batch.qvel[:, 0] = speeds
    batch.step(140)
    np.testing.assert_allclose(batch.qvel[:, 0], speeds, atol=1e-3)


@pytest.mark.parametrize(
    "wheel", ['type="cylinder" size=".15 .03"', 'type="ellipsoid" size=".15 .15 .15"']
)
def test_a_wheel_keeps_its_energy_on_gentle_waves(wheel):
    waves = np.tile(np.sin(np.arange(301) * 2 * np.pi / 21), (21, 1))
    model = model_of(
        f'<geom type="hfield" hfield="h"/><body><freejoint/><geom {wheel} euler="90 0 0"/></body>',
        f'<hfield name="h" nrow="21" ncol="301" size="1.5 .1 .004 .1" elevation="{words(waves)}"/>',
    )
    batch = stiction.Batch(model, 16, backend="cpu", dt=0.004)
    batch.qpos[:, 0], batch.qpos[:, 2] = np.linspace(-1.21, -1, 16), 0.154
    batch.qvel[:, 0], batch.qvel[:, 4] = 1, 1 / 0.15
    batch.step(250)
    # A sphere, which has closed forms, ends at 0.984 m/s, since it lands and meets the facets.
    assert batch.qvel[:, 0].mean() > 0.98


@pytest.mark.parametrize(
    "shape", ['type="box" size=".08 .05 .03"', 'type="cylinder" size=".06 .02"']
)
def test_a_shape_that_is_lowered_onto_a_steep_peak_first_overlaps_by_no_more_than_it_moved(shape):
    model = model_of(
        f'<geom type="hfield" hfield="h"/><body><freejoint/><geom {shape}/></body>',
        f'<hfield name="h" nrow="5" ncol="5" size=".1 .1 .15 .1" '
        f'elevation="{words(np.pad([[1]], 2))}"/>',
    )
    positions = np.random.default_rng(9).uniform([-0.04, -0.04, 0.3], [0.04, 0.04, 0.3], (200, 3))
    batch = at_poses(model, positions, random_quaternions(200))
    for _ in range(300):
        batch.qpos[deepest(batch) >= 0, 2] -= 0.001
        batch.forward()
    assert -0.0015 < deepest(batch).min() <= deepest(batch).max() < 0


@pytest.mark.parametrize(
    ("tile", "top"), [('type="box" size=".1 .1 .3"', 0.3), ('type="hfield" hfield="flat"', 0)]
)
@pytest.mark.parametrize("center", [0, 37.3])
def test_a_height_scan_does_not_fall_through_the_seams_of_tiles(tile, top, center):
    places = center + 0.2 * np.arange(-3, 4)
    model = model_of(
        "".join(f'<geom {tile} pos="{x} {y} 0"/>' for x in places for y in places),
        '<hfield name="flat" nrow="3" ncol="3" size=".1 .1 .3 .1"/>',
    )
    lines = center + 0.1 * np.arange(-6, 7)
    origins = np.array([[[x, y, 2] for x in lines for y in lines]], "f")
    distances = stiction.Batch(model, backend="cpu").raycast(origins, [0, 0, -1])
    np.testing.assert_allclose(distances, 2 - top, atol=1e-5)


def test_a_height_scan_reads_the_surface_of_a_field():
    heights = np.random.default_rng(8).random((7, 7))
    heights = (heights - heights.min()) / np.ptp(heights)
    model = model_of(
        '<geom type="hfield" hfield="h"/>',
        f'<hfield name="h" nrow="7" ncol="7" size=".4 .4 .2 .1" '
        f'elevation="{words(heights[::-1])}"/>',
    )
    surface = surface_samples(heights, 0.4, 0.2, density=5)
    origins = (surface * [1, 1, 0] + [0, 0, 1])[None].astype("f")
    distances = stiction.Batch(model, backend="cpu").raycast(origins, [0, 0, -2])
    np.testing.assert_allclose(distances[0], (1 - surface[:, 2]) / 2, atol=1e-5)


def test_a_height_map_keeps_sixteen_bits():
    levels, file = np.array([[0, 1, 2], [300, 301, 65535]], np.uint16), io.BytesIO()
    Image.fromarray(levels).save(file, "png")
    text = """<mujoco><asset><hfield file="a.png" size="1 1 1 1"/></asset>
    <worldbody><geom type="hfield" hfield="a"/></worldbody></mujoco>"""
    model = stiction.Model.from_string(text, {"a.png": file.getvalue()})
    np.testing.assert_allclose(model.hfield_data, levels[::-1].ravel() / 65535, atol=1e-7)
