from collections.abc import Iterable
from typing import Any, Literal, TypedDict

LEGACY_STREAM = 1


class BatchOptions(TypedDict, total=False):
    """Those of `stiction run` that shape a step, and streams. None leaves the choice open."""

    backend: Literal["auto", "cuda", "cpu", "reference"] | None
    pipeline: Literal["device", "host"] | None
    precision: Literal["single", "double"] | None
    simd: str | None
    solver: str | None
    penalty: str | None
    cone: str | None
    dt: float | None
    iterations: int | None
    tolerance: float | None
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
