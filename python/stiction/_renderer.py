"""Draws one world at a time for people to look at, with smooth edges, shadows and a sky."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stiction._batch import Batch
from stiction._images import FreeCamera, check_memory
from stiction._model import Model
from stiction._shapes import groups_to_draw

Image = NDArray[np.uint8]
Pose = Mapping[str, NDArray[Any]]
"""A pose holds a world's `qpos`, and may hold its mocap poses and its varied parameters."""

POSE_ARRAYS = ("qpos", "mocap_pos", "mocap_quat")
_SKY = (0.78, 0.84, 0.91)
_BYTES_FOR_A_RAY = 8  # with the averaging that follows


def poses_of(batch: Batch) -> Pose:
    """Copies what decides the look of each world to the host."""
    return {name: np.array(batch.array(name)) for name in (*POSE_ARRAYS, *batch.vary)}


def world_of(poses: Pose, world: int) -> Pose:
    return {name: values[world] for name, values in poses.items()}


def _downsampled(image: Image, factor: int) -> Image:
    """Averages each block of `factor` by `factor` pixels."""
    rows = sum((image[k::factor] for k in range(1, factor)), image[::factor].astype(np.uint16))
    total = sum((rows[:, k::factor] for k in range(1, factor)), rows[:, ::factor])
    averaged: Image = ((total + factor**2 // 2) // factor**2).astype(np.uint8)
    return averaged


class Renderer:
    """A renderer has a batch of one world, so its cost does not grow with the batch it shows."""

    def __init__(
        self,
        model: Model,
        *,
        groups: Iterable[int] | None = None,
        shadows: bool = True,
        supersampling: int = 2,
        threads: int | None = None,
    ) -> None:
        self.batch = Batch(model, backend="cpu", threads=threads)
        self.groups = groups_to_draw(model) if groups is None else tuple(groups)
        self._shadows, self._supersampling = shadows, supersampling

    @classmethod
    def like(cls, batch: Batch, **options: Any) -> Self:
        """Returns a renderer for the worlds of a batch."""
        threads = batch.options["threads"] if batch.backend == "cpu" else None
        return cls(batch.model, threads=threads, **options)

    def set_pose(self, pose: Pose) -> None:
        batch = self.batch
        parameters = [name for name in pose if name not in POSE_ARRAYS]
        if parameters:
            batch.add_vary(parameters)
        for name in parameters:
            batch.array(name)[0] = pose[name]
        if batch.status[0]:
            batch.reset()
        elif parameters:
            batch.update_params()
        for name in pose.keys() - parameters:
            batch.array(name)[0] = pose[name]

    def draw(self, camera: str | int | FreeCamera, width: int, height: int) -> Image:
        """Returns the colours [height, width, 3] of the pose that was set."""
        factor = self._supersampling
        check_memory(1, width, height, _BYTES_FOR_A_RAY * factor**2)
        images = self.batch.render(
            camera,
            factor * width,
            factor * height,
            groups=self.groups,
            shadows=self._shadows,
            daylight=not self.batch.model.light_active.any(),
            background=_SKY,
        )
        return _downsampled(images.rgb[0], factor)
