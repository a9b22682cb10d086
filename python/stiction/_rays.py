"""Validates the arguments of a ray cast."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from stiction._operands import ABSENT, by_world, is_on_gpu, shape_of, to_write
from stiction._options import group_bits

if TYPE_CHECKING:
    from stiction._batch import Batch

_NO_BODY = -1


def cast_rays(
    batch: "Batch",
    origins: Any,
    directions: Any,
    groups: Iterable[int],
    exclude: Any,
    mask: Any,
    out: Any,
    geoms: Any,
    normals: Any,
) -> Any:
    if len(shape_of(origins)) not in (2, 3):
        raise ValueError(
            f"origins must have the shape ({batch.worlds}, rays, 3), not {shape_of(origins)}"
        )
    if directions is None:
        raise TypeError("directions must be an array, not None")
    shape = (batch.worlds, shape_of(origins)[-2])
    if shape_of(directions) == (3,) and not is_on_gpu(directions):
        directions = np.broadcast_to(directions, (shape[1], 3))
    chosen = batch._mask(mask)
    arrays = {
        "origins": batch._input("origins", origins, shape[1], 3),
        "directions": batch._input("directions", directions, shape[1], 3),
    }
    is_per_ray = len(shape_of(exclude)) > 0
    bodies = exclude if is_per_ray else None
    arrays["exclude"] = by_world("exclude", bodies, shape, np.int32, batch._consumer)
    out = batch._new_result(shape, -1, **arrays) if out is None else out
    arrays["out"] = to_write("out", out, shape, batch.dtype, batch._consumer)
    arrays["geoms"] = to_write("geoms", geoms, shape, np.int32, batch._consumer)
    arrays["normals"] = to_write("normals", normals, (*shape, 3), batch.dtype, batch._consumer)
    body = _NO_BODY if exclude is None or is_per_ray else batch.model.find("body", exclude)
    addresses = [array.address for array in arrays.values()]
    place = batch._place(**{name: a for name, a in arrays.items() if a is not ABSENT})
    batch._core.raycast(chosen.address, shape[1], addresses, place, group_bits(groups), body)
    return out
