"""Times images of each robot against MuJoCo's rays, and rays against the number of moving geoms.

A camera looks down at the robot from one and a half times its size, after 100 steps of random
controls. MuJoCo casts the same pixels with mj_multiRay, which is its fastest way without a GPU.
"""

from collections.abc import Callable, Iterator
from typing import Any

import mujoco
import numpy as np

import stiction
from figures import Figure, Setup, model_of, open_scene, seconds_of
from workload import HOLD, Workload

WORLDS, SIDE, STEPS = 32, 64, 100
CROWDS, RAYS = (100, 1000, 10_000, 100_000), 1 << 20


def best_seconds(call: Callable[[], object]) -> float:
    return min(seconds_of(call) for _ in range(7))


def mujocos_image(
    model: Any, qpos: Any, camera: stiction.FreeCamera, groups: list[int]
) -> tuple[Any, float]:
    """Returns the depths that a camera of azimuth 90 sees, and their time."""
    data = mujoco.MjData(model)
    data.qpos = qpos
    mujoco.mj_forward(model, data)
    pitch = np.radians(camera.elevation)
    ahead, up = np.array([0, np.cos(pitch), np.sin(pitch)]), [0, -np.sin(pitch), np.cos(pitch)]
    slopes = (np.arange(SIDE) + 0.5 - SIDE / 2) * 2 * np.tan(np.radians(camera.fovy) / 2) / SIDE
    rays = (ahead + np.outer(slopes, [1, 0, 0]) - np.outer(slopes, up)[:, None]).ravel()
    eye, shown = camera.lookat - camera.distance * ahead, np.isin(range(6), groups).astype("u1")
    geoms, depths = np.zeros(SIDE**2, np.int32), np.zeros(SIDE**2)
    seconds = best_seconds(
        lambda: mujoco.mj_multiRay(
            model, data, eye, rays, shown, 1, -1, geoms, depths, None, SIDE**2, 1e9
        )
    )
    return depths.clip(0).reshape(SIDE, SIDE), seconds


def measure_robot(workload: Workload) -> Figure:
    theirs, batch = workload.theirs, open_scene(stiction.Model.load(workload.path), WORLDS)
    batch.reset(qpos=workload.qpos)
    moving = theirs.body_weldid > 0
    bodies = batch.xpos[0, moving]
    camera = stiction.FreeCamera(bodies.mean(0), 1.5 * np.ptp(bodies, axis=0).max(), 90, -37, 50)
    batch.rollout(workload.controls(WORLDS, STEPS), hold=HOLD)
    on_robot = moving[theirs.geom_bodyid]
    groups = [0, 1, 2] if np.mean(theirs.geom_group[on_robot] <= 2) > 1 / 4 else [0, 3]
    images = batch.render(camera, SIDE, SIDE, ["depth", "segmentation", "rgb"], groups=groups)

    def rate(kind: str, shadows: bool = False) -> float:
        return (
            WORLDS
            * SIDE**2
            / best_seconds(
                lambda: batch.render(
                    camera, SIDE, SIDE, kind, groups=groups, shadows=shadows, out=images
                )
            )
        )

    expected, seconds = mujocos_image(theirs, batch.qpos[-1], camera, groups)
    meshes = theirs.geom_dataid[(theirs.geom_type == 7) & np.isin(theirs.geom_group, groups)]
    cells = {
        "Triangles": theirs.mesh_facenum[meshes].sum(),
        "Pixels on the robot (%)": 100 * np.r_[on_robot, False][images.segmentation].mean(),
        "Depth (M pixels/s)": rate("depth") / 1e6,
        "Colour (M pixels/s)": rate("rgb") / 1e6,
        "With shadows (M pixels/s)": rate("rgb", True) / 1e6,
        "Depth (times MuJoCo)": rate("depth") * seconds / SIDE**2,
        "Within 1 mm of MuJoCo (%)": 100 * np.mean(abs(images.depth[-1] - expected) < 1e-3),
    }
    return Figure(workload.name, cells, "Robot")


def measure_crowd(count: int) -> Figure:
    """The spheres are scattered at random through a cube, and fill a tenth of it."""
    bodies = "".join(
        f'<body pos="{i % 50} {i // 50 % 50} {i // 2500}"><freejoint/><geom size=".1"/></body>'
        for i in range(count)
    )
    batch, random = open_scene(model_of(bodies)), np.random.default_rng(0)
    side = 0.35 * count ** (1 / 3)
    batch.qpos.reshape(-1, 7)[:, :3] = random.uniform(0, side, (count, 3))
    origins = random.uniform(0, side, (1, RAYS, 3)).astype(batch.dtype)
    directions = random.normal(size=origins.shape).astype(batch.dtype)
    camera = stiction.FreeCamera([side / 2] * 3, 1.5 * side, 60, -30)
    tree = best_seconds(lambda: batch.render(camera, 1, 1, "depth"))
    cells = {
        "Building the tree (ms)": 1e3 * tree,
        "A pixel (ns)": 1e9
        * (best_seconds(lambda: batch.render(camera, 1024, 1024, "depth")) - tree)
        / RAYS,
        "A random ray (ns)": 1e9 * (seconds_of(batch.raycast, origins, directions) - tree) / RAYS,
    }
    return Figure(f"{count:,}", cells, "Moving spheres")


def measure(setup: Setup) -> Iterator[Figure]:
    for path, fraction in setup.robots:
        yield measure_robot(Workload(path, fraction))
    yield from map(measure_crowd, CROWDS)
