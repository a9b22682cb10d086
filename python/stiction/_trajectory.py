from typing import Any


class Trajectory(dict[str, Any]):
    """Arrays [worlds, frames, ...] by name, which are attributes too. Each is after a frame."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"{name} was not recorded; there are: {', '.join(self)}")
        return self[name]
