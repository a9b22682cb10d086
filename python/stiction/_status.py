import enum
from dataclasses import dataclass


class Status(enum.IntEnum):
    """These are the values of `Batch.status`. A flagged world is frozen until it is reset."""

    HEALTHY = 0
    """The world steps normally."""
    BAD_STATE = 1
    """The state was given a value that is not finite or is out of range."""
    BAD_CONTROL = 2
    """A control or an applied force was given such a value."""
    DIVERGED = 3
    """A step would have produced such a value. The world keeps its last valid state."""
    BAD_PARAMETER = 4
    """A parameter is invalid. Correct it, call `update_params`, and reset."""
    NEEDS_CAPACITY = 5
    """An asynchronous batch ran out of room. `ncon` is the `contact_capacity` that it needs."""


@dataclass(frozen=True)
class Statistics:
    """The statistics cover every step since the batch was created."""

    world_steps: int
    """The number of steps that healthy worlds took, summed over the worlds."""
    unconverged_steps: int
    """The number of those steps that missed the tolerance."""
    failed_worlds: int
    """The number of worlds that are flagged now."""
    bytes: int
    """The present size of the arrays and the working memory, on the host and the device."""
    iterations_mean: float
    """The mean number of iterations in a step."""
    residual_mean: float
    """The mean residual of a step, in m/s."""
    residual_max: float
    """The largest residual of any step, in m/s."""
