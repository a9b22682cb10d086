from typing import Any


class Trajectory(dict[str, Any]):
    """A trajectory maps names to arrays [worlds, frames, ...], which are also attributes.

    Each array holds the values at the end of each frame.
    """

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"{name} was not recorded; there are: {', '.join(self)}")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        # `out.qpos += 1` assigns an array to itself, which is allowed.
        if name not in self or value is not self[name]:
            raise AttributeError(f"a trajectory's attributes cannot be set; assign to ['{name}']")
