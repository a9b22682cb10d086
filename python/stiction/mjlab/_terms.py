"""Replaces MuJoCo Warp in mjlab's inverse kinematics, and ends failed worlds."""

from typing import Any

import torch
from mjlab.managers.termination_manager import TerminationManager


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
