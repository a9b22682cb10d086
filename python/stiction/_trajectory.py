from typing import Any


class Trajectory(dict[str, Any]):
    """Arrays [worlds, frames, ...] by name, which are attributes too. Each is after a frame."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"{name} was not recorded; there are: {', '.join(self)}")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self or value is not self[name]:  # it is after `out.qpos += 1`
            raise AttributeError(f"a trajectory's attributes cannot be set; assign to ['{name}']")
