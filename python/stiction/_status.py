import enum
from dataclasses import dataclass


class Status(enum.IntEnum):
    """The values of `Batch.status`. A world that is not healthy is frozen until it is reset."""

    HEALTHY = 0
    BAD_STATE = 1
    BAD_CONTROL = 2
    DIVERGED = 3
    BAD_PARAMETER = 4
    NEEDS_CAPACITY = 5


@dataclass(frozen=True)
class Statistics:
    """Over every step since the batch was created."""

    world_steps: int
    unconverged_steps: int
    failed_worlds: int
    bytes: int
    iterations_mean: float
    residual_mean: float
    residual_max: float
