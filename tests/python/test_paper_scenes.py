"""The scenes of soft bodies, and the arm that piles dishes, do what they say."""

from itertools import pairwise

import numpy as np
import pytest
from soft_scenes import nodes_after

import stiction


def open_scene(name, **options):
    return stiction.Batch(stiction.Model.load(name), 1, backend="cpu", threads=1, **options)


def test_the_arm_piles_the_dishes():
    batch = open_scene("dish_piling", keyframe="over_bowl")
    batch.rollout(np.concatenate([np.linspace(*e, 120) for e in pairwise(batch.model.key_ctrl)]))
    dishes = batch.qpos[0, -28:].reshape(4, 7)
    assert np.linalg.norm(dishes[:, :2] - (0.5, 0), axis=1).max() < 0.03
    assert np.all(np.diff(dishes[:, 2]) > 0)
    assert np.abs(batch.qvel[0, -24:]).max() < 0.01


def test_the_stretched_sheet_doubles_its_length_and_narrows():
    batch = open_scene("stretched_sheet", keyframe="pull")
    before, after = (nodes_after(batch, seconds).reshape(13, 7, 3) for seconds in (0.01, 2.5))
    stretch = np.ptp(after[..., 0]) / np.ptp(before[..., 0])
    assert stretch > 1.9
    assert np.ptp(after[6, :, 1]) / np.ptp(before[6, :, 1]) == pytest.approx(
        stretch**-0.5, abs=0.05
    )


def test_the_drape_hangs_on_its_ball():
    nodes = nodes_after(open_scene("drape"), 1)
    assert np.linalg.norm(nodes - (0.005, 0.01, 0.25), axis=1).min() > 0.102 - 5e-5
    assert nodes[:, 2].max() == pytest.approx(0.352, abs=0.005)
    assert nodes[:, 2].min() < 0.15


def test_the_mat_reaches_a_tight_tolerance_while_it_slides():
    batch = open_scene("mat", keyframe="fold", precision="double")
    tight = open_scene("mat", precision="double", tolerance=1e-7, iterations=5000)
    batch.step(119)
    tight.set_state(batch.get_state())
    batch.step()
    tight.step()
    assert tight.residual[0] <= 1e-7
    assert np.abs(batch.qvel - tight.qvel).max() < 1e-4
