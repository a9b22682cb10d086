"""Computes mjlab's cameras and ray-cast sensors with a batch."""

from collections.abc import Sequence
from typing import Any

import mujoco
import torch
import warp

from stiction._batch import Batch
from stiction._images import Images
from stiction._options import GEOM_GROUPS
from stiction.mjlab._simulation import Data


def _segment_table(batch: Batch) -> torch.Tensor:
    """Returns each geom's object number and type. The last row, which -1 indexes, is nothing."""
    rows = [
        (geom, int(mujoco.mjtObj.mjOBJ_GEOM)) if flex < 0 else (flex, int(mujoco.mjtObj.mjOBJ_FLEX))
        for geom, flex in enumerate(batch.model.geom_flexid.tolist())
    ]
    return torch.tensor([*rows, (-1, -1)], dtype=torch.int32)


class Camera:
    """This context serves one camera sensor. Its images keep their addresses, as mjlab's do."""

    def __init__(self, batch: Batch, sensor: Any, device: str) -> None:
        self._batch, self._sensor = batch, sensor
        shape = (batch.worlds, sensor.cfg.height, sensor.cfg.width)
        layouts = {
            "depth": (shape, torch.float32),
            "segmentation": (shape, torch.int32),
            "rgb": ((*shape, 3), torch.uint8),
        }
        self._images = Images(
            **{
                kind: torch.zeros(size, dtype=dtype, device=device)
                for kind, (size, dtype) in layouts.items()
                if kind in sensor.cfg.data_types
            }
        )
        if self._images.segmentation is not None:
            self._table = _segment_table(batch).to(device)
            self._segments = self._table.new_full((*shape, 2), -1)
        sensor.set_context(self)

    def get_rgb(self, _: int) -> Any:
        return self._images.rgb

    def get_depth(self, _: int) -> Any:
        return self._images.depth[..., None]

    def get_segmentation(self, _: int) -> Any:
        return self._segments

    def render(self) -> None:
        config = self._sensor.cfg
        self._batch.render(
            self._sensor.camera_idx,
            config.width,
            config.height,
            groups=set(config.enabled_geom_groups),
            shadows=config.use_shadows,
            textures=config.use_textures,
            out=self._images,
        )
        if self._images.segmentation is not None:
            self._segments[:] = self._table[self._images.segmentation]
        self._sensor._invalidate_cache()


class Sensors:
    """Stands for mjlab's `SensorContext`."""

    def __init__(
        self,
        data: Data,
        camera_sensors: Sequence[Any],
        raycast_sensors: Sequence[Any],
        device: str,
        **_: Any,
    ) -> None:
        self._batch = data.batch
        self._cameras = [Camera(data.batch, sensor, device) for sensor in camera_sensors]
        self._casts = [(sensor, self._arguments(sensor)) for sensor in raycast_sensors]
        for sensor in raycast_sensors:
            sensor.set_context(self)

    def _arguments(self, sensor: Any) -> dict[str, Any]:
        buffers = {
            "origins": "pnt",
            "directions": "vec",
            "out": "dist",
            "geoms": "geomid",
            "normals": "normal",
        }
        arguments = {
            name: warp.to_torch(getattr(sensor, f"_ray_{b}")) for name, b in buffers.items()
        }
        groups = sensor.include_geom_groups
        return arguments | {
            "exclude": warp.to_torch(sensor._ray_bodyexclude).repeat(self._batch.worlds, 1),
            "groups": GEOM_GROUPS if groups is None else groups,
        }

    def recreate(self, *_: Any) -> None:
        """Does nothing, since rays read the batch's own parameters."""

    def sense(self) -> None:
        for camera in self._cameras:
            camera.render()
        for sensor, arguments in self._casts:
            sensor.prepare_rays()
            self._batch.raycast(**arguments)
            sensor.postprocess_rays()
