"""This module spreads rollouts over the GPUs or the cores of a Ray cluster."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np
import ray

from stiction._model import Model
from stiction._operands import check_names, host_array
from stiction._options import BatchOptions, listed
from stiction._rollout import count_worlds, start_batch
from stiction._trajectory import Trajectory
from stiction.errors import UnsupportedError

__all__ = ["rollout"]

_WIDEST_PACK = 16
# With several shards to a core, a lost worker wastes little work, and a fast one takes more.
_SHARDS_PER_CORE = 4
_SIMD_WITHOUT_FMA = {"sse2"}


class _Shard(NamedTuple):
    worlds: int
    qpos0: Any
    qvel0: Any
    ctrl: Any
    params: dict[str, Any]


def _run_shard(
    model: Model, shard: _Shard, record: list[str], hold: int, options: BatchOptions
) -> tuple[Trajectory, bool]:
    """Returns the shard's trajectory, and whether this worker has fused multiply-adds."""
    batch = start_batch(model, shard.worlds, shard.qpos0, shard.qvel0, shard.params, options)
    return batch.rollout(shard.ctrl, record, hold=hold), batch.options[
        "simd"
    ] not in _SIMD_WITHOUT_FMA


def _part(name: str, value: Any, rank: int, worlds: int, span: slice) -> Any:
    array = None if value is None else host_array(name, value, _float_type(value))
    if array is None or array.ndim != rank or len(array) == 1:
        return array
    if len(array) != worlds:
        raise ValueError(f"{name} must have 1 or {worlds} worlds, not {len(array)}")
    return array[span]


def _float_type(value: Any) -> type:
    return np.float32 if getattr(value, "dtype", None) == np.float32 else np.float64


def _plan_shards(
    worlds: int, shards: int | None, options: BatchOptions
) -> tuple[int, dict[str, Any]]:
    """Returns the number of shards and the resources of each. Sets the backend and threads."""
    resources = ray.cluster_resources()
    gpus = int(resources.get("GPU", 0))
    if options.get("backend") in (None, "auto"):
        options["backend"] = "cuda" if gpus else "cpu"
    threads = options["threads"] = options.get("threads") or 1
    if options["backend"] == "cuda":
        if not gpus:
            raise UnsupportedError("the backend is cuda, but the cluster has no GPU")
        return min(shards or gpus, worlds), {"num_gpus": 1, "num_cpus": threads}
    largest = _SHARDS_PER_CORE * max(int(resources.get("CPU", 1)) // threads, 1)
    usual = min(largest, math.ceil(worlds / (_WIDEST_PACK * threads)))
    return min(shards or usual, worlds), {"num_cpus": threads}


def rollout(
    model: Model,
    qpos0: Any,
    qvel0: Any,
    ctrl: Any,
    *,
    record: str | Iterable[str] = (),
    hold: int = 1,
    params: Mapping[str, Any] | None = None,
    shards: int | None = None,
    **options: Unpack[BatchOptions],
) -> Trajectory:
    """Runs `stiction.rollout`, with the same bits, on the cluster that Ray is connected to.

    Each shard of worlds is one task, which has a GPU of its own if the cluster has any. Ray runs a
    task again if its worker dies. Workers need this package, but not the model's files.
    """
    check_names(
        options,
        [k for k in BatchOptions.__annotations__ if k not in ("device", "stream", "asynchronous")],
    )
    if shards is not None and shards < 1:
        raise ValueError(f"shards must be at least 1, not {shards}")
    if not ray.is_initialized():
        raise RuntimeError("call ray.init() first, with the cluster's address if it has one")
    params = params or {}
    worlds = count_worlds(model, qpos0, qvel0, ctrl, params)
    count, needs = _plan_shards(worlds, shards, options)
    spans = [
        slice(*ends) for ends in itertools.pairwise(worlds * k // count for k in range(count + 1))
    ]
    parts = [
        _Shard(
            span.stop - span.start,
            _part("qpos0", qpos0, 2, worlds, span),
            _part("qvel0", qvel0, 2, worlds, span),
            _part("ctrl", ctrl, 3, worlds, span),
            {n: _part(n, v, getattr(model, n).ndim + 1, worlds, span) for n, v in params.items()},
        )
        for span in spans
    ]
    # Ray ends a worker after a task, and so frees its GPU, only if `remote` itself is told of one.
    task, shared, names = ray.remote(**needs)(_run_shard), ray.put(model), listed(record)
    pending = [task.remote(shared, part, names, hold, options) for part in parts]
    try:
        results, has_fma = zip(*ray.get(pending), strict=True)
    except BaseException:
        for unfinished in pending:
            ray.cancel(unfinished)
        raise
    if len(set(has_fma)) > 1:
        raise UnsupportedError('some workers lack AVX2, so their bits differ; pass simd="sse2"')
    return Trajectory({name: np.concatenate([r[name] for r in results]) for name in results[0]})
