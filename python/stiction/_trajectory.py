from typing import Any, NamedTuple

from stiction import _core


class Recording(NamedTuple):
    """A recording is what a differentiable rollout keeps for `Batch.backward`."""

    tape: _core.Tape
    frames: int
    hold: int


class Trajectory(dict[str, Any]):
    """A trajectory maps names to arrays [worlds, frames, ...], which are also attributes.

    Each array holds the values at the end of each frame.
    """

    _recording: Recording | None = None

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"{name} was not recorded; there are: {', '.join(self)}")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        # `out.qpos += 1` assigns an array to itself, which is allowed.
        if name not in self or value is not self[name]:
            raise AttributeError(f"a trajectory's attributes cannot be set; assign to ['{name}']")

    def __getstate__(self) -> None:
        """A copy or a pickle has only the arrays, since a recording lives in its batch's memory."""
