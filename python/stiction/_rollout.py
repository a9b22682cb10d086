from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from stiction._batch import Batch
from stiction._fields import check_parameter
from stiction._model import Model
from stiction._operands import shape_of
from stiction._options import BatchOptions
from stiction._trajectory import Trajectory


def count_worlds(model: Model, qpos0: Any, qvel0: Any, ctrl: Any, params: Mapping[str, Any]) -> int:
    """Validates what it can without a batch, and returns the longest world axis of the arrays."""
    for name in params:
        check_parameter(name, ValueError)
    if len(shape_of(ctrl)) not in (2, 3) or shape_of(ctrl)[-1] != model.nu:
        expected = f"(worlds, frames, {model.nu})"
        raise ValueError(f"ctrl must have the shape {expected}, not {shape_of(ctrl)}")
    ranked = [(qpos0, 2), (qvel0, 2), (ctrl, 3)]
    ranked += [(value, getattr(model, name).ndim + 1) for name, value in params.items()]
    counts = [shape_of(a)[0] for a, rank in ranked if len(shape_of(a)) == rank]
    if 0 in counts:
        raise ValueError("a rollout needs at least one world, but an array has none")
    return max(counts, default=1)


def start_batch(
    model: Model,
    worlds: int,
    qpos0: Any,
    qvel0: Any,
    params: Mapping[str, Any],
    options: BatchOptions,
) -> Batch:
    batch = Batch(model, worlds, vary=params, **options)
    for name, value in params.items():
        setattr(batch.params, name, value)
    batch.reset(qpos=qpos0, qvel=qvel0)
    return batch


def rollout(
    model: Model,
    qpos0: Any,
    qvel0: Any,
    ctrl: Any,
    *,
    record: str | Iterable[str] = (),
    hold: int = 1,
    params: Mapping[str, Any] | None = None,
    **options: Unpack[BatchOptions],
) -> Trajectory:
    """Plays `ctrl` [worlds, frames, nu] in a new batch, as `Batch.rollout` does.

    An array without the world axis applies to every world. `params` maps names of parameters to
    each world's values. If `qpos0` or `qvel0` is None, the keyframe or the model supplies it.
    """
    worlds = count_worlds(model, qpos0, qvel0, ctrl, params or {})
    batch = start_batch(model, worlds, qpos0, qvel0, params or {}, options)
    return batch.rollout(ctrl, record, hold=hold)
