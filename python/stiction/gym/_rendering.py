"""Draws the worlds of an environment whose `render_mode` is "rgb_array"."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from stiction._batch import Batch
from stiction._framing import Track, fit_to_poses, is_mobile_robot, workspace_poses
from stiction._images import FreeCamera
from stiction._operands import check_names
from stiction._renderer import Image, Pose, Renderer, poses_of, world_of

# Gymnasium's recorder keeps every frame of a video, and each has the images of all worlds.
_MAX_STACKED_BYTES = 64 << 20
_MAX_EAGER_WORLDS = 16
_FREE_CAMERA, _FIXED_TYPE = -1, 2
_CAMERA_KEYS = ("azimuth", "distance", "elevation", "fixedcamid", "lookat", "trackbodyid", "type")


class RenderOptions(TypedDict, total=False):
    """These options set up an environment's images, and have Gymnasium's names."""

    width: int
    """The width in pixels, which is 480 by default."""
    height: int
    """The height in pixels, which is 480 by default."""
    camera_id: int | None
    """The index of a camera of the model, or -1 for the free camera."""
    camera_name: str | None
    """The name of a camera of the model."""
    default_camera_config: Mapping[str, Any] | None
    """The free camera's `distance`, `azimuth`, `elevation`, and `lookat` or `trackbodyid`."""


def take_render_options(options: dict[str, Any]) -> Any:
    """Removes the options for rendering from a dictionary, and returns them."""
    return {name: options.pop(name) for name in RenderOptions.__annotations__ if name in options}


class Frames(Sequence[Image]):
    """This sequence has an image for each world, and draws one only when it is asked for."""

    def __init__(self, draw: Callable[[Pose], Image], poses: Pose, size: tuple[int, int]) -> None:
        self._draw, self._poses, self._size = draw, poses, size

    def __len__(self) -> int:
        return len(self._poses["qpos"])

    @overload
    def __getitem__(self, index: int) -> Image: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Image, ...]: ...
    def __getitem__(self, index: int | slice) -> Image | tuple[Image, ...]:
        if isinstance(index, slice):
            return tuple(self[world] for world in range(len(self))[index])
        return self._draw(world_of(self._poses, range(len(self))[index]))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        width, height = self._size
        if (needed := 3 * width * height * len(self)) > _MAX_STACKED_BYTES:
            raise MemoryError(
                f"{len(self)} images of {width} by {height} pixels need {needed / 1e6:.0f} MB for "
                "each frame; take a few, as in render()[:4], give RecordVideo "
                "record_first_only=True, or lower width and height"
            )
        return np.array(self[:], dtype)


class EnvRenderer:
    def __init__(self, batch: Batch, **options: Unpack[RenderOptions]) -> None:
        check_names(options, RenderOptions.__annotations__)
        self._batch = batch
        width, height = map(operator.index, (options.get("width", 480), options.get("height", 480)))
        if width < 1 or height < 1:
            raise ValueError(f"an image needs a positive width and height, not {width} by {height}")
        self._size = width, height
        self._config = dict(options.get("default_camera_config") or {})
        check_names(self._config, _CAMERA_KEYS)
        name, index = options.get("camera_name"), options.get("camera_id")
        if name is not None and index is not None:
            raise ValueError("give camera_id or camera_name, not both")
        if index is None and self._config.get("type") == _FIXED_TYPE:
            index = self._config.get("fixedcamid")
        chosen = index if name is None else name
        self._camera: int | FreeCamera | None = None
        if chosen is not None and chosen != _FREE_CAMERA:
            self._camera = batch.model.find("camera", chosen)

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer.like(self._batch)

    def _free_camera(self, pose: Pose) -> FreeCamera:
        config, model = self._config, self._batch.model
        track: Track = None
        if config.get("trackbodyid", 0) > 0:
            track = config["trackbodyid"]
        elif "trackbodyid" in config or "lookat" in config or not is_mobile_robot(model):
            track = False
        # The camera stays as it is, so it must take in wherever a fixed robot can reach.
        poses = [pose] if is_mobile_robot(model) else workspace_poses(model, pose)
        aspect, azimuth = self._size[0] / self._size[1], config.get("azimuth")
        camera = fit_to_poses(
            self._renderer, poses, aspect, azimuth, config.get("elevation"), track
        )
        if camera.track is None:
            camera = replace(camera, lookat=config.get("lookat", camera.lookat))
        return replace(camera, distance=config.get("distance", camera.distance))

    def _draw(self, pose: Pose) -> Image:
        if self._camera is None:
            self._camera = self._free_camera(pose)
        self._renderer.set_pose(pose)
        return self._renderer.draw(self._camera, *self._size)

    def frames(self) -> Sequence[Image]:
        frames = Frames(self._draw, poses_of(self._batch), self._size)
        return frames[:] if len(frames) <= _MAX_EAGER_WORLDS else frames
