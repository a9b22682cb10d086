"""Tests `render_mode="rgb_array"`."""

import sys
import types

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordVideo

import stiction.gym  # noqa: F401

NAMES = [name.removeprefix("stiction/") for name in gymnasium.registry if "stiction/" in name]


def make(name, worlds=2, **options):
    options = {"width": 64, "height": 48, "threads": 1, **options}
    env = gymnasium.make_vec(f"stiction/{name}", worlds, render_mode="rgb_array", **options)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize("name", NAMES)
def test_each_environment_shows_its_worlds(name):
    env = make(name)
    assert env.metadata["render_modes"] == ["rgb_array"]
    assert env.metadata["render_fps"] == round(1 / (env.hold * env.batch.model.timestep))
    before = env.render()
    assert isinstance(before, tuple)
    assert [(image.shape, image.dtype) for image in before] == [((48, 64, 3), np.uint8)] * 2
    assert env._env_renderer._camera.distance < 10
    env.batch.qpos[1, 1] += 0.3
    assert [(a != b).any() for a, b in zip(before, env.render(), strict=True)] == [False, True]


def test_rendering_does_not_change_the_episodes():
    watched, alone = make("Ant-v5"), make("Ant-v5")
    for _ in range(3):
        watched.render()
        results = [env.step(np.ones((2, 8)))[0] for env in (watched, alone)]
    np.testing.assert_array_equal(*results)


def test_the_camera_follows_a_runner():
    env = make("HalfCheetah-v5")
    env.batch.qpos[1, 0] = 25
    near, far = (image[..., 0] > image[..., 2].astype(int) + 20 for image in env.render())
    assert far.sum() == pytest.approx(near.sum(), rel=0.3)
    assert near.mean() > 0.01


def test_gymnasiums_keywords_choose_the_camera():
    def image(**options):
        return make("Hopper-v5", 1, **options).render()[0].tobytes()

    assert image(camera_name="track") == image(camera_id=0)
    assert image() == image(camera_id=-1)
    configs = [{"distance": 9}, {"azimuth": 0}, {"lookat": np.ones(3)}, {"trackbodyid": 4}]
    moved = {image(default_camera_config=config) for config in configs}
    assert len({image(), image(camera_id=0), *moved}) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"camera_name": "trak"}, "track"),
        ({"camera_name": "track", "camera_id": 0}, "not both"),
        ({"width": 0}, "positive"),
        ({"default_camera_config": {"distanse": 1}}, "distance"),
    ],
)
def test_a_bad_option_is_refused_at_once(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make("Hopper-v5", **options)


def test_a_large_batch_draws_only_the_worlds_that_are_read():
    env = make("InvertedPendulum-v5", 4096, width=480, height=480)
    frames = env.render()
    last = frames[-1]
    env.step(np.ones((4096, 1)))
    assert len(frames) == 4096
    np.testing.assert_array_equal(frames[4095:][0], last)
    with pytest.raises(MemoryError, match="record_first_only"):
        np.array(frames)


def test_an_image_that_cannot_fit_in_memory_is_refused():
    with pytest.raises(MemoryError, match="too large"):
        make("Ant-v5", width=10**6, height=10**6).render()


def test_a_worlds_own_colours_are_drawn():
    env = make("InvertedPendulum-v5", vary="geom_rgba")
    env.batch.params.geom_rgba[1] = 1, 0, 0, 1
    env.batch.update_params()
    own, red = ((image[..., 0] > 100) & (image[..., 1] < 50) for image in env.render())
    assert red.sum() > own.sum() + 10


def test_a_failed_world_does_not_spoil_the_others():
    env = make("QuadrupedWalk-v0")
    healthy = env.render()[1]
    env.batch.qpos[0] = np.nan
    np.testing.assert_array_equal(env.render()[1], healthy)


@pytest.mark.parametrize(
    ("worlds", "first_only", "shape"),
    [(4, False, (96, 128)), (25, False, (240, 320)), (999, True, (48, 64))],
)
def test_gymnasiums_recorder_collects_frames(monkeypatch, worlds, first_only, shape):
    # The recorder needs MoviePy only to write its file.
    monkeypatch.setitem(sys.modules, "moviepy", types.ModuleType("moviepy"))
    env = RecordVideo(make("Reacher-v5", worlds), "videos", (4, 3), first_only, lambda _: True)
    env.reset(seed=0)
    env.step(env.action_space.sample())
    assert [frame.shape for frame in env.recorded_frames] == [(*shape, 3)] * 2
    env.recorded_frames.clear()
