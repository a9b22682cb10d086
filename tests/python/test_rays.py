"""Tests rays and rangefinders against MuJoCo, on meshes and among many geoms."""

import mujoco
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import stiction

pytestmark = pytest.mark.filterwarnings("ignore:.*collides as its convex hull")


def mujocos(model, qpos, origins, directions):
    data, geom, normal = mujoco.MjData(model), np.zeros(1, np.int32), np.zeros(3)
    data.qpos = qpos
    mujoco.mj_forward(model, data)
    hits = [
        (mujoco.mj_ray(model, data, *ray, None, 1, -1, geom, normal), geom[0], normal.copy())
        for ray in zip(origins, directions, strict=True)
    ]
    return [np.array(column) for column in zip(*hits, strict=True)]


def cast(batch, origins, directions):
    geoms = np.zeros((batch.worlds, len(origins)), np.int32)
    normals = np.zeros((*geoms.shape, 3), batch.dtype)
    return batch.raycast(origins, directions, geoms=geoms, normals=normals), geoms, normals


def assert_mujocos(model, batch, origins, directions):
    distances, geoms, normals = (array[-1] for array in cast(batch, origins, directions))
    expected = mujocos(model, batch.qpos[-1], origins, directions)
    assert (expected[0] > 0).mean() > 0.2
    np.testing.assert_allclose(distances, expected[0], rtol=2e-4, atol=1e-4)
    np.testing.assert_array_equal(geoms, expected[1])
    assert (abs(normals - expected[2]).max(axis=1) < 0.01).mean() > 0.99


def torus(around, across):
    angles = np.indices((around, across)) * 2 * np.pi / np.array([around, across])[:, None, None]
    radius = 0.2 + 0.07 * np.cos(angles[1])
    points = np.stack(
        [radius * np.cos(angles[0]), radius * np.sin(angles[0]), 0.07 * np.sin(angles[1])], -1
    )
    index = np.arange(around * across).reshape(around, across)
    a, b, c, d = (
        index,
        np.roll(index, -1, 0),
        np.roll(index, (-1, -1), (0, 1)),
        np.roll(index, -1, 1),
    )
    faces = np.stack([a, b, c, a, c, d], -1)
    vertex, face = (" ".join(map(str, array.ravel())) for array in (points, faces))
    return f'<asset><mesh name="torus" vertex="{vertex}" face="{face}"/></asset>', points


def crowd(count, more=""):
    shapes = ['size=".1"', 'type="box" size=".1 .05 .08"', 'type="capsule" size=".04 .1"']
    shapes += ['type="mesh" mesh="torus"', 'type="mesh" mesh="torus" contype="0" conaffinity="0"']
    bodies = "".join(
        f'<body pos="{i % 9} {i // 9} 9"><freejoint/><geom {shapes[i % 5]}/></body>'
        for i in range(count)
    )
    return f"""<mujoco>{torus(24, 10)[0]}<worldbody><geom type="plane" size="0 0 1"/>
        {bodies}</worldbody>{more}</mujoco>"""


def scatter(batch):
    random = np.random.default_rng(0)
    poses = random.uniform(-1, 1, (batch.worlds, batch.model.nq // 7, 7)) + np.eye(7)[2]
    poses[..., 3:] /= np.linalg.norm(poses[..., 3:], axis=2, keepdims=True)
    poses[:, 0, 2] = -500
    batch.qpos = poses.reshape(batch.worlds, -1)
    return random.uniform(-1, 1, (700, 3)) + np.eye(3)[2], random.normal(size=(700, 3))


@pytest.mark.parametrize(("bodies", "worlds"), [(5, 19), (37, 19), (37, 1), (300, 2)])
def test_rays_among_mixed_bodies(bodies, worlds):
    model = mujoco.MjModel.from_xml_string(crowd(bodies))
    batch = stiction.Batch(stiction.Model.from_string(crowd(bodies)), worlds, backend="cpu")
    origins, directions = scatter(batch)
    assert_mujocos(model, batch, origins, directions)
    # Few rays test the geoms one by one, and many go through the tree.
    for few, many in zip(
        cast(batch, origins[:20], directions[:20]), cast(batch, origins, directions), strict=True
    ):
        np.testing.assert_array_equal(few, many[:, :20])


@pytest.mark.parametrize("rangefinders", [3, 600])
def test_rangefinders_see_triangles(rangefinders):
    aims = np.random.default_rng(1).normal(size=(rangefinders, 3))
    sites = "".join(
        f'<site name="s{i}" pos="0 0 1" zaxis="{x} {y} {z}"/>' for i, (x, y, z) in enumerate(aims)
    )
    sensors = "".join(f'<rangefinder site="s{i}"/>' for i in range(rangefinders))
    text = crowd(37, f"<worldbody><body>{sites}</body></worldbody><sensor>{sensors}</sensor>")
    model, batch = (
        mujoco.MjModel.from_xml_string(text),
        stiction.Batch(stiction.Model.from_string(text), 5),
    )
    scatter(batch)
    data = mujoco.MjData(model)
    data.qpos = batch.qpos[4]
    mujoco.mj_forward(model, data)
    batch.step()
    np.testing.assert_allclose(batch.sensordata[4], data.sensordata, rtol=2e-4, atol=1e-4)


def test_no_ray_passes_between_triangles():
    assets, points = torus(40, 20)
    text = f'<mujoco>{assets}<worldbody><geom type="mesh" mesh="torus"/></worldbody></mujoco>'
    tops = points[:, 3:8].reshape(-1, 3)
    targets = np.concatenate([tops, (tops + np.roll(tops, 5, 0)) / 2])
    eye = np.array([0.01, 0.02, 30])
    batch = stiction.Batch(stiction.Model.from_string(text))
    distances = batch.raycast(np.tile(eye, (len(targets), 1)), targets - eye)
    np.testing.assert_allclose(distances, 1, atol=1e-5)


def test_grazing_rays_over_a_large_height_field():
    model = mujoco.MjModel.from_xml_string(
        """<mujoco><asset><hfield name="h" nrow="300" ncol="411" size="9 7 1 .1"/></asset>
        <worldbody><geom type="hfield" hfield="h"/></worldbody></mujoco>"""
    )
    random = np.random.default_rng(0)
    heights = gaussian_filter(random.random((300, 411)), 6)
    model.hfield_data[:] = ((heights - heights.min()) / np.ptp(heights)).ravel()
    origins = random.uniform(-1, 1, (500, 3)) * [10, 8, 0.3] + [0, 0, 0.8]
    directions = random.normal(size=(500, 3)) * [1, 1, 0.05]
    assert_mujocos(model, stiction.Batch(stiction.Model.from_mujoco(model)), origins, directions)
