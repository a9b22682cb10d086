"""Builds small scenes for the tests of collision, and poses a free body in each world."""

import numpy as np

import stiction


def words(numbers):
    return " ".join(map(repr, np.ravel(numbers).tolist()))


def model_of(bodies, assets=""):
    return stiction.Model.from_string(
        f"<mujoco><asset>{assets}</asset><worldbody>{bodies}</worldbody></mujoco>"
    )


def turned(quaternions, points):
    """Returns [worlds, points, 3]."""
    w, axis = quaternions[:, None, :1], quaternions[:, None, 1:]
    twice = 2 * np.cross(axis, points)
    return points + w * twice + np.cross(axis, twice)


def random_quaternions(count):
    quaternions = np.random.default_rng(1).normal(size=(count, 4))
    return quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True)


def at_poses(model, positions, quaternions=(1, 0, 0, 0), **options):
    batch = stiction.Batch(model, len(positions), backend="cpu", listed_contacts=400, **options)
    batch.qpos[:, :3], batch.qpos[:, 3:7] = positions, quaternions
    batch.array("contact_dist")
    batch.forward()
    return batch


def deepest(batch):
    listed = np.arange(batch.contact_dist.shape[1]) < batch.ncon[:, None]
    return np.where(listed, batch.contact_dist, np.inf).min(axis=1)
