import operator
from collections.abc import Iterable
from typing import Any, Literal, TypedDict

import numpy as np

LEGACY_STREAM = 1
GEOM_GROUPS = range(6)


class BatchOptions(TypedDict, total=False):
    """Those of `stiction run` that shape a step, and streams. None leaves the choice open."""

    backend: Literal["auto", "cuda", "cpu", "reference"] | None
    pipeline: Literal["device", "host"] | None
    precision: Literal["single", "double"] | None
    simd: str | None
    solver: str | None
    penalty: str | None
    cone: str | None
    complementarity: str | None
    relinearize: str | None
    recovery: str | None
    integrator: Literal["euler", "midpoint"] | None
    step_rule: str | None
    softness: float | None
    dt: float | None
    iterations: int | None
    tolerance: float | None
    relative_tolerance: float | None
    exact_residual: bool
    threads: int | None
    keyframe: str | int | None
    listed_contacts: int | None
    contact_capacity: int | None
    device: int | None
    stream: Any
    asynchronous: bool | None


def stream_handle(stream: Any) -> int:
    """Of a stream from PyTorch, CuPy or cuda.core, or a cudaStream_t as a number."""
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int):
        raise TypeError(
            f"stream must be a CUDA stream or its handle, not a {type(stream).__name__}"
        )
    return handle or LEGACY_STREAM


def listed(names: str | Iterable[str]) -> list[str]:
    return [name for name in names.split(",") if name] if isinstance(names, str) else list(names)


def group_bits(groups: Iterable[int]) -> int:
    given = list(groups)
    flags = any(isinstance(group, bool | np.bool_) for group in given)
    numbers = [] if flags else [operator.index(group) for group in given]
    if flags or len(set(numbers)) < len(numbers):
        raise ValueError(
            "groups must list each group's number once, such as [0, 2]; "
            "for MuJoCo's array of flags, pass numpy.flatnonzero(flags)"
        )
    if any(number not in GEOM_GROUPS for number in numbers):
        raise ValueError(f"groups must be from 0 to {GEOM_GROUPS[-1]}, not {numbers}")
    return sum(1 << number for number in numbers)
