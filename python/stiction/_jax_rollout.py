"""Gives JAX a rollout with a rule for its gradient. The callbacks work in XLA's own buffers."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from stiction._autograd import (
    States,
    check_derivative,
    check_shape,
    input_gradients,
    input_shapes,
    named_inputs,
    output_layouts,
    play,
)
from stiction._batch import Batch
from stiction._gradients import recording_of, result_shapes, run_backward

_Arrays = dict[str, Any]
_LOCKS: WeakKeyDictionary[Batch, threading.Lock] = WeakKeyDictionary()


def lock_of(batch: Batch) -> threading.Lock:
    """Returns the lock of a batch's callbacks, which XLA may run at the same time."""
    return _LOCKS.setdefault(batch, threading.Lock())


def check_precision(batch: Batch) -> None:
    if jax.dtypes.canonicalize_dtype(batch.dtype) != batch.dtype:
        raise ValueError("a batch in double precision needs JAX's option jax_enable_x64")


class _Call(NamedTuple):
    batch: Batch
    hold: int
    smoothing: float


def _call_back(batch: Batch, work: Callable[..., None], layouts: Any, *arguments: Any) -> Any:
    """Calls `work` with the buffers of the results and of the arguments."""
    from jax.experimental.buffer_callback import buffer_callback  # Only this needs JAX 0.7.

    def run(on_gpu: bool, context: Any, *buffers: Any) -> None:
        with lock_of(batch):
            if on_gpu:
                batch._core.wait_for_stream(context.stream)
            work(*(buffers if on_gpu else jax.tree.map(np.asarray, buffers)))

    def on(on_gpu: bool) -> Any:
        return buffer_callback(partial(run, on_gpu), layouts, vmap_method="sequential")

    return jax.lax.platform_dependent(*arguments, cpu=on(False), cuda=on(True))


def _parameter_layouts(batch: Batch) -> _Arrays:
    return {name: jax.ShapeDtypeStruct(batch.array(name).shape, batch.dtype) for name in batch.vary}


def _play(call: _Call, inputs: _Arrays) -> tuple[_Arrays, _Arrays]:
    """Returns the states, and the batch's own parameters."""

    def work(out: tuple[_Arrays, _Arrays], given: _Arrays) -> None:
        play(call.batch, given, *out, call.hold, False)

    layouts = output_layouts(call.batch, inputs["ctrl"].shape[1])
    of_states = {name: jax.ShapeDtypeStruct(*layout) for name, layout in layouts.items()}
    states, own = _call_back(call.batch, work, (of_states, _parameter_layouts(call.batch)), inputs)
    return states, own


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _rollout(call: _Call, inputs: _Arrays) -> _Arrays:
    return _play(call, inputs)[0]


def _forward(call: _Call, traced: _Arrays) -> tuple[_Arrays, tuple[_Arrays, _Arrays]]:
    for name in (name for name, array in traced.items() if array.perturbed):
        check_derivative(name)
    inputs = {name: array.value for name, array in traced.items()}
    states, own = _play(call, inputs)
    return states, (inputs, own)


def _backward(call: _Call, kept: tuple[_Arrays, _Arrays], given: _Arrays) -> tuple[_Arrays]:
    """Plays the rollout again, since only arrays can pass from the forward rule to this one."""
    batch, parts, (inputs, own) = call.batch, ("qpos", "qvel", "act"), kept

    def work(out: tuple[list[Any], _Arrays], arrays: _Arrays, loss: _Arrays) -> None:
        recording = recording_of(play(batch, arrays, {}, out[1], call.hold, True))
        run_backward(
            batch, recording, {name: loss.get(name) for name in parts}, out[0], call.smoothing
        )

    shapes = result_shapes(batch, inputs["ctrl"].shape[1])
    layouts = [jax.ShapeDtypeStruct(shape, batch.dtype) for shape in shapes.values()]
    loss = {name: given[name] for name in parts if not isinstance(given[name], SymbolicZero)}
    results, _ = _call_back(batch, work, (layouts, _parameter_layouts(batch)), own | inputs, loss)
    found = input_gradients(batch, inputs["qpos"], loss, results, jnp)
    return ({name: found.get(name) for name in inputs},)


_rollout.defvjp(_forward, _backward, symbolic_zeros=True)


def rollout(
    batch: Batch,
    qpos: Any,
    qvel: Any,
    ctrl: Any,
    *,
    act: Any = None,
    params: Mapping[str, Any] | None = None,
    hold: int = 1,
    smoothing: float = 0.0,
) -> States:
    """Resets a batch to a state, and plays `ctrl` [worlds, frames, nu] as `Batch.rollout` does.

    `jax.grad` and `jax.vjp` differentiate it by the state, the controls and `params`, which maps
    names in the batch's `vary` to arrays. An array without the world axis applies to every world.
    Nothing passes through the host if JAX runs on the batch's device.
    """
    given = named_inputs(qpos, qvel, ctrl, act, params)
    shapes = input_shapes(batch, ctrl, params or {}, hold, smoothing)
    check_precision(batch)
    inputs = {}
    for name, value in given.items():
        check_shape(name, np.shape(value), shapes[name])
        inputs[name] = jnp.broadcast_to(jnp.asarray(value, batch.dtype), shapes[name])
    return States(**_rollout(_Call(batch, hold, smoothing), inputs))
