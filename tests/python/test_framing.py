"""Tests the camera that frames a scene, and the look of a model without lights."""

import numpy as np
import pytest

import stiction
from stiction._renderer import Renderer

FLOOR = '<geom type="plane" size="0 0 1"/>'
TETRAHEDRON = '<mesh name="shell" vertex="0 0 0  3 0 0  0 3 0  0 0 3"/>'


def batch_of(bodies, assets=""):
    text = f"<mujoco><asset>{assets}</asset><worldbody>{bodies}</worldbody></mujoco>"
    return stiction.Batch(stiction.Model.from_string(text), backend="cpu")


def assert_framed(batch, camera, first_shape=1, least=0.5, size=(80, 60), world=0):
    """Asserts that the shapes from `first_shape` on are whole, and span much of the image."""
    seen = batch.render(camera, *size, "segmentation").segmentation[world] >= first_shape
    assert not seen[[0, -1]].any()
    assert not seen[:, [0, -1]].any()
    assert max(seen.any(axis=0).mean(), seen.any(axis=1).mean()) > least


@pytest.mark.parametrize("scene", ["quadruped", "nut", "sphere_box", "soft_ball", "arch"])
@pytest.mark.parametrize("size", [(120, 60), (60, 120)])
def test_a_scene_fills_the_image(scene, size):
    batch = stiction.Batch(stiction.Model.load(scene), backend="cpu")
    assert_framed(batch, stiction.fit_camera(batch, aspect=size[0] / size[1]), size=size)


def test_a_robot_stays_in_view_wherever_it_goes(model):
    batch = stiction.Batch(model, 2, backend="cpu", keyframe="stand")
    camera = stiction.fit_camera(batch)
    batch.qpos[1, :2] = 300, -40
    assert_framed(batch, camera, world=1)
    assert stiction.fit_camera(batch, track=False).track is None


def test_a_motion_is_tracked_only_if_it_travels():
    batch = batch_of(f'{FLOOR}<body pos="0 0 0.1"><freejoint/><geom size="0.1"/></body>')
    fall, roll = np.tile(batch.qpos, (2, 20, 1))
    fall[:, 2], roll[:, 0] = np.linspace(1, 0.1, 20), np.linspace(0, 5, 20)
    assert stiction.fit_camera(batch, roll).track == 1
    camera = stiction.fit_camera(batch, fall)
    assert camera.track is None
    for batch.qpos[0] in fall[[0, -1]]:
        assert_framed(batch, camera, least=0.08)


def test_a_part_that_falls_away_does_not_shrink_the_rest():
    arm = '<body><joint/><geom size="0.3"/></body>'
    batch = batch_of(f'{arm}<body pos="0.4 0 0"><freejoint/><geom size="0.02"/></body>')
    motion = np.tile(batch.qpos, (20, 1))
    motion[1:, 3] = -np.linspace(10, 100, 19)
    assert_framed(batch, stiction.fit_camera(batch, motion), first_shape=0)


def test_a_mesh_that_is_only_drawn_counts():
    shell = '<geom type="mesh" mesh="shell" contype="0" conaffinity="0" mass="0"/>'
    batch = batch_of(f'<body><joint/><geom size="0.01"/>{shell}</body>', TETRAHEDRON)
    assert_framed(batch, stiction.fit_camera(batch), first_shape=0, least=0.4)


def test_the_visuals_of_a_urdf_file_count():
    link = """<link name="mast">
      <visual><origin xyz="0 0 1" rpy="1 0 0"/><geometry><box size="0.5 0.5 2"/></geometry></visual>
      <collision><geometry><sphere radius="0.01"/></geometry></collision>
    </link>"""
    model = stiction.Model.from_string(f'<robot name="mast">{link}</robot>')
    batch = stiction.Batch(model, backend="cpu")
    assert_framed(batch, stiction.fit_camera(batch), first_shape=model.ngeom, least=0.4)


def test_the_camera_rises_above_a_wall():
    wall = '<geom type="box" size="9 0.01 0.3" pos="0 -0.25 0"/>'
    batch = batch_of(f'{wall}<body><joint/><geom size="0.05"/></body>')
    camera = stiction.fit_camera(batch, azimuth=90, aspect=0.2)
    assert camera.elevation < -50
    assert (batch.render(camera, 16, 80, "segmentation").segmentation == 1).any()


@pytest.mark.parametrize("bodies", ["", FLOOR, '<geom size="1"/>'])
def test_a_scene_in_which_nothing_moves_has_a_camera(bodies):
    camera = stiction.fit_camera(batch_of(bodies))
    assert 0 < camera.distance < 20


@pytest.mark.parametrize(
    "given", [{"world": 1}, {"aspect": 0}, {"qpos": np.zeros((2, 3))}, {"track": "tail"}]
)
def test_a_bad_argument_is_named(model, given):
    with pytest.raises(ValueError, match="tail" if "track" in given else next(iter(given))):
        stiction.fit_camera(stiction.Batch(model, backend="cpu"), **given)


def test_a_model_without_lights_is_bright_and_has_a_shadow():
    batch = batch_of(f'{FLOOR}<body pos="0 0 0.2"><freejoint/><geom size="0.1"/></body>')
    camera = stiction.FreeCamera(distance=1, track=1)
    shadowed, plain = (
        Renderer(batch.model, shadows=shadows).draw(camera, 64, 48).astype(int)
        for shadows in (True, False)
    )
    assert plain.mean() > 3 * batch.render(camera, 64, 48).rgb.mean()
    assert 0.005 < (shadowed < plain - 20).mean() < 0.1


def test_collision_shapes_stand_in_for_missing_visuals():
    hull = '<geom size="0.1" group="3"/>'
    bare, dressed = (
        batch_of(f"<body><joint/>{geoms}</body>").model
        for geoms in (hull, f'{hull}<geom size="0.1" group="2"/>')
    )
    assert (Renderer(bare).groups, Renderer(dressed).groups) == ((0, 1, 2, 3), (0, 1, 2))
