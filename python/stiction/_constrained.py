"""Validates the arguments of constrained dynamics and the operational-space inertia."""

import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from stiction._model import Kind, kind_number
from stiction._operands import ABSENT, to_write

if TYPE_CHECKING:
    from stiction._batch import Batch

Frame = tuple[Kind, str | int, int]
"""A frame is a body, site or geom, its name, and 3 rows for its origin or 6 for its pose."""

_RESULTS = ("qacc", "forces", "inertia", "inverse_inertia", "residual")


def _numbered(batch: "Batch", frames: Iterable[Frame]) -> list[tuple[int, int, int]]:
    numbered = []
    for frame in frames:
        if not isinstance(frame, tuple | list) or len(frame) != 3:
            raise TypeError(f"a frame is (kind, name, rows), as ('site', 'toe', 3), not {frame!r}")
        kind, name, rows = frame
        if operator.index(rows) not in (3, 6):
            raise ValueError(f"a held frame has 3 rows or 6, not {rows}")
        numbered.append((kind_number(kind), batch.model.find(kind, name), rows))
    return numbered


def hold_frames(
    batch: "Batch",
    frames: Iterable[Frame],
    wanted: tuple[str, str],
    given: tuple[Any, Any, Sequence[Any] | None, Any],
    options: dict[str, Any],
) -> tuple[Any, Any]:
    """Returns the two `wanted` results. `given` holds the targets, mask, out and residual."""
    targets, mask, out, residual = given
    held = _numbered(batch, frames)
    rows = sum(frame[2] for frame in held)
    widths = {"qacc": (batch.model.nv,), "forces": (rows,)}
    shapes = [(batch.worlds, *widths.get(name, (rows, rows))) for name in wanted]
    chosen, arrays = batch._mask(mask), {"targets": batch._input("targets", targets, rows)}
    if out is None:
        out = [batch._new_result(shape, 0, **arrays) for shape in shapes]
    if not isinstance(out, tuple | list) or len(out) != 2:
        raise TypeError(f"out must be a pair of arrays, for {' and '.join(wanted)}")
    for name, array, shape in zip(wanted, out, shapes, strict=True):
        arrays[name] = to_write(name, array, shape, batch.dtype, batch._consumer)
    if residual is not None:
        arrays["residual"] = to_write(
            "residual", residual, (batch.worlds,), batch.dtype, batch._consumer
        )
    addresses = [arrays.get(name, ABSENT).address for name in ("targets", *_RESULTS)]
    batch._core.constrained_dynamics(
        chosen.address, held, addresses, batch._place(**arrays), options
    )
    return out[0], out[1]
