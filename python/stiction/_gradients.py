"""Gives a batch's Jacobians, and the gradient of a loss through a rollout."""

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from stiction import _core
from stiction._names import unknown
from stiction._operands import HOST, Operand, Shape, is_on_gpu, to_read, to_write
from stiction._trajectory import Recording, Trajectory

if TYPE_CHECKING:
    from stiction._batch import Batch

METHODS = ("differences", "analytic")


class Gradient(NamedTuple):
    """A gradient holds the derivatives of a loss by all that a rollout started from."""

    ctrl: Any
    """Those by the controls, [worlds, frames, nu]."""
    qpos: Any
    """Those by the first position, [worlds, nv], in the coordinates of `qvel`."""
    qvel: Any
    """Those by the first velocity, [worlds, nv]."""
    act: Any
    """Those by the first activations, [worlds, na]."""
    params: dict[str, Any]
    """Those by each varied parameter that has a derivative, in its shape."""


class _ByParameter(dict[str, Any]):
    def __missing__(self, name: str) -> NoReturn:
        if name not in _core.parameter_names():
            raise KeyError(unknown("parameter", name, _core.parameter_names()))
        if _core.parameter_has_derivative(name):
            raise KeyError(f"{name} has a derivative only in a batch that names it in vary")
        raise KeyError(f"{name} has no analytic derivative")


def _results(batch: "Batch", shapes: dict[str, Shape], out: Sequence[Any]) -> dict[str, Operand]:
    if not isinstance(out, Sequence) or len(out) != len(shapes):
        raise ValueError(f"out must have an array for each of {', '.join(shapes)}")
    return {
        name: to_write(name, array, shape, batch.dtype, batch._consumer)
        for (name, shape), array in zip(shapes.items(), out, strict=True)
    }


def differences(batch: "Batch", mask: Any, options: dict[str, Any]) -> tuple[Any, Any]:
    n, chosen = 2 * batch.model.nv + batch.model.na, batch._mask(mask)
    by_state, by_ctrl = (np.full((batch.worlds, n, k), np.nan) for k in (n, batch.model.nu))
    for part in batch._parts_of(chosen):
        batch._core.derivatives(part.address, by_state.ctypes.data, by_ctrl.ctypes.data, options)
    return by_state, by_ctrl


def jacobians(
    batch: "Batch", mask: Any, out: Sequence[Any] | None, options: dict[str, Any]
) -> tuple[Any, Any]:
    n, chosen = 2 * batch.model.nv + batch.model.na, batch._mask(mask)
    shapes: dict[str, Shape] = {
        "by_state": (batch.worlds, n, n),
        "by_ctrl": (batch.worlds, n, batch.model.nu),
    }
    if out is None:
        out = [np.empty(shape, batch.dtype) for shape in shapes.values()]
        for array in out if mask is not None else ():
            array.fill(np.nan)
    results = _results(batch, shapes, out)
    by_state, by_ctrl = (result.address for result in results.values())
    _core.analytic_derivatives(
        batch._core, chosen.address, by_state, by_ctrl, batch._place(**results), options
    )
    return out[0], out[1]


def recording_of(trajectory: Any) -> Recording:
    if not isinstance(trajectory, Trajectory) or trajectory._recording is None:
        raise ValueError("backward needs what rollout returns with differentiable=True")
    return trajectory._recording


def result_shapes(batch: "Batch", frames: int) -> dict[str, Shape]:
    model, worlds = batch.model, batch.worlds
    return {
        "by_state": (worlds, 2 * model.nv + model.na),
        "by_ctrl": (worlds, frames, model.nu),
        "by_params": (worlds, batch.array("applied_params").shape[1]),
    }


def split_results(batch: "Batch", by_state: Any, by_ctrl: Any, by_params: Any) -> Gradient:
    """Returns views of the results, which may be any library's arrays."""
    nv, first, params = batch.model.nv, 0, _ByParameter()
    for name in (name for name in _core.parameter_names() if name in batch.vary):
        shape = batch.array(name).shape
        end = first + prod(shape[1:])
        if _core.parameter_has_derivative(name):
            params[name] = by_params[:, first:end].reshape(shape)
        first = end
    return Gradient(
        by_ctrl, by_state[:, :nv], by_state[:, nv : 2 * nv], by_state[:, 2 * nv :], params
    )


def run_backward(
    batch: "Batch", recording: Recording, loss: dict[str, Any], out: Sequence[Any], smoothing: float
) -> None:
    """Fills `out`, whose arrays have the `result_shapes`."""
    tape, frames, hold = recording
    given = {
        name: to_read(
            name,
            array,
            (batch.worlds, frames, batch.array(name).shape[1]),
            batch.dtype,
            batch._consumer,
        )
        for name, array in loss.items()
    }
    operands = given | _results(batch, result_shapes(batch, frames), out)
    arrays, place = [operand.address for operand in operands.values()], batch._place(**operands)
    # Arrays that must be copied to a device and back are copied once.
    steps = frames * hold
    interval = tape.interval() if place[1] != HOST or batch.device is None else steps
    count = -(-steps // interval)
    for done, end in batch._chunks(count, interval):
        part = {"first": (count - end) * interval, "end": min((count - done) * interval, steps)}
        _core.backward(batch._core, tape, arrays, place, {"smoothing": smoothing, **part})


def backward(
    batch: "Batch",
    trajectory: Any,
    loss: dict[str, Any],
    out: Sequence[Any] | None,
    smoothing: float,
) -> Gradient:
    recording = recording_of(trajectory)
    if out is None:
        shapes = result_shapes(batch, recording.frames)
        if any(map(is_on_gpu, loss.values())):
            needed = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
            raise ValueError(
                f"the loss's derivatives are on the GPU, so pass out=, with {needed} there"
            )
        out = [np.empty(shape, batch.dtype) for shape in shapes.values()]
    run_backward(batch, recording, loss, out, smoothing)
    return split_results(batch, *out)
