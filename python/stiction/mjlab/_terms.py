"""Replaces mjlab's calls of MuJoCo Warp outside its `Simulation`, and ends failed worlds."""

from collections.abc import Sequence
from typing import Any

import torch
import warp
from mjlab.managers.termination_manager import TerminationManager

from stiction._options import GEOM_GROUPS
from stiction.errors import UnsupportedError
from stiction.mjlab._simulation import Data


class RaySensors:
    """Stands for mjlab's `SensorContext`, and casts the rays of its sensors."""

    def __init__(
        self, data: Data, camera_sensors: Sequence[Any], raycast_sensors: Sequence[Any], **_: Any
    ) -> None:
        if camera_sensors:
            raise UnsupportedError(
                f"the camera sensor '{camera_sensors[0].cfg.name}' is not supported"
            )
        self._batch = data.batch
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

    def cast(self) -> None:
        for sensor, arguments in self._casts:
            sensor.prepare_rays()
            self._batch.raycast(**arguments)
            sensor.postprocess_rays()


class Terminations(TerminationManager):  # type: ignore[misc]
    """Also ends the episode of a flagged world, which would stand still until its time ran out."""

    def compute(self) -> torch.Tensor:
        super().compute()
        self._terminated_buf |= self._env.sim.data.status != 0
        ended: torch.Tensor = self._terminated_buf | self._truncated_buf
        return ended


def compute_jacobian(action: Any) -> None:
    """Fills the Jacobians of a `DifferentialIKAction`."""
    batch = action._env.sim.batch
    rows = action._jacp_torch.new_empty((batch.worlds, 6, batch.model.nv))
    batch.jacobian("body", int(action._body_id), action._point_torch, out=rows)
    action._jacp_torch[:], action._jacr_torch[:] = rows[:, :3], rows[:, 3:]
