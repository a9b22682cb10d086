import operator
from collections.abc import Iterable
from typing import Any, Literal, TypedDict

import numpy as np

LEGACY_STREAM = 1
GEOM_GROUPS = range(6)


class BatchOptions(TypedDict, total=False):
    """These options are fixed when a batch is created.

    None leaves the choice to the model, and then to the library. An unknown name, such as that of a
    solver, raises an error that lists the known ones.
    """

    backend: Literal["auto", "cuda", "cpu", "reference"] | None
    """The backend. "auto" takes a GPU if the batch is large enough to be faster there."""
    pipeline: Literal["device", "host"] | None
    """Where the cuda backend builds dynamics and contact lists."""
    precision: Literal["single", "double"] | None
    """The precision of the cuda and cpu backends."""
    simd: str | None
    """The CPU's instruction set, such as "avx2"."""
    solver: str | None
    """The solver, which is "auto" by default."""
    penalty: str | None
    """The penalty of "subadmm": "fixed" or "adaptive"."""
    cone: str | None
    """The friction model: "exact" for Coulomb's law, or "convex" for its relaxation."""
    complementarity: str | None
    """The complementarity function of "newton": "fischer-burmeister" or "minimum-map"."""
    relinearize: str | None
    """The rows that "newton" evaluates at each iterate: "equalities", "contacts" or "none"."""
    recovery: str | None
    """How penetration is removed: by "velocity", or by "position" in a second solve."""
    compliance: Literal["auto", "rigid", "mujoco"] | None
    """What `solref` and `solimp` soften: what the file made soft on purpose, nothing, or all."""
    integrator: Literal["euler", "midpoint"] | None
    """The integrator."""
    step_rule: str | None
    """The step size of "cond": "chebyshev", "frobenius" or "barzilai-borwein"."""
    overrelaxation: float | None
    """The factor omega on the step of "pgs" or "pgj". With it, "pgj" does not split the masses."""
    underrelaxation: float | None
    """The fraction lambda of each update that "pgs" or "pgj" applies."""
    linear_iterations: int | None
    """The most conjugate residual iterations in one iteration of "newton"."""
    softness: float | None
    """The compliance of contacts under "cond", in m/s for each newton."""
    dt: float | None
    """The time step, in seconds."""
    iterations: int | None
    """The largest number of iterations in a step."""
    tolerance: float | None
    """The residual at which a world's solve stops, in m/s. With 0, every iteration runs."""
    relative_tolerance: float | None
    """The fraction of a step's change of velocity that "auto" adds to the tolerance."""
    exact_residual: bool
    """Makes `residual` exact and not an estimate, which costs several times as much."""
    threads: int | None
    """The number of CPU threads."""
    keyframe: str | int | None
    """The keyframe at which worlds start, and to which `reset` returns them."""
    listed_contacts: int | None
    """The number of contacts of each world that the `contact_` arrays hold."""
    contact_capacity: int | None
    """The initial room for contacts. A batch grows beyond it unless it is asynchronous."""
    device: int | None
    """The number of the CUDA device. The default is the stream's, or else the current one."""
    stream: Any
    """The CUDA stream to work on: one from PyTorch, CuPy or cuda.core, or its handle."""
    asynchronous: bool | None
    """Makes calls only queue their work. It is the default if there is a `stream`."""


def stream_handle(stream: Any) -> int:
    """Returns the cudaStream_t of a stream from PyTorch, CuPy or cuda.core, or of a number."""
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
    if not isinstance(groups, Iterable):
        raise TypeError(f"groups must be a list of numbers, such as [0, 2], not {groups!r}")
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
