"""Runs a rollout as a pure function of its arguments, for PyTorch and JAX to differentiate."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from stiction import _core
from stiction._batch import Batch
from stiction._fields import check_parameter
from stiction._gradients import split_results
from stiction._operands import TYPES, Shape, to_read, to_write
from stiction._trajectory import Trajectory

_FREE, _BALL = 0, 1


class States(NamedTuple):
    """States holds the values [worlds, frames, ...] at the end of each frame of a rollout."""

    qpos: Any
    """The positions."""
    qvel: Any
    """The velocities."""
    act: Any
    """The activations."""
    status: Any
    """The reason why each world is flagged, or 0."""


def named_inputs(
    qpos: Any, qvel: Any, ctrl: Any, act: Any, params: Mapping[str, Any] | None
) -> dict[str, Any]:
    optional = {} if act is None else {"act": act}
    return {"qpos": qpos, "qvel": qvel, "ctrl": ctrl, **optional, **(params or {})}


def input_shapes(
    batch: Batch, ctrl: Any, params: Mapping[str, Any], hold: int, smoothing: float
) -> dict[str, Shape]:
    """Validates a call, and returns the shape of each of its arrays."""
    if not isinstance(batch, Batch):
        raise TypeError(f"batch must be a stiction.Batch, not a {type(batch).__name__}")
    if operator.index(hold) < 1:
        raise ValueError(f"hold must be at least 1, not {hold}")
    if not 0 <= smoothing < np.inf:
        raise ValueError(f"smoothing must be a speed, and not negative, but is {smoothing}")
    shape = tuple(np.shape(ctrl))
    if len(shape) not in (2, 3) or not shape[-2]:
        raise ValueError(
            f"ctrl must have the shape ({batch.worlds}, frames, {batch.model.nu}), not {shape}"
        )
    for name in params:
        check_parameter(name, ValueError)
        if name not in batch.vary:
            raise ValueError(f"{name} is not among the parameters that the batch varies")
    shapes = {name: tuple(batch.array(name).shape) for name in ("qpos", "qvel", "act", *params)}
    return shapes | {"ctrl": (batch.worlds, shape[-2], batch.model.nu)}


def check_shape(name: str, found: Shape, shape: Shape) -> None:
    if found not in (shape, shape[1:], (1, *shape[1:])):
        raise ValueError(f"{name} must have the shape {shape} or {shape[1:]}, not {found}")


def check_derivative(name: str) -> None:
    if name in _core.parameter_names() and not _core.parameter_has_derivative(name):
        raise ValueError(f"{name} has no analytic derivative")


def output_layouts(batch: Batch, frames: int) -> dict[str, tuple[Shape, np.dtype[Any]]]:
    arrays = {name: batch.array(name) for name in States._fields}
    return {name: ((batch.worlds, frames, *a.shape[1:]), a.dtype) for name, a in arrays.items()}


def _write(batch: Batch, name: str, value: Any) -> None:
    given = to_read(name, value, batch.array(name).shape, batch.dtype, batch._consumer)
    batch._core.write(
        name, TYPES.index(batch.dtype), given.address, given.nbytes // batch.dtype.itemsize
    )


def _read(batch: Batch, name: str, out: Any) -> None:
    given = to_write(name, out, batch.array(name).shape, batch.dtype, batch._consumer)
    batch._core.read(
        name, TYPES.index(batch.dtype), given.address, given.nbytes // batch.dtype.itemsize
    )


def play(
    batch: Batch,
    inputs: Mapping[str, Any],
    out: Mapping[str, Any],
    own: Mapping[str, Any],
    hold: int,
    differentiable: bool,
) -> Trajectory:
    """Resets the batch to the inputs, and plays their controls into `out`.

    `own` receives the batch's parameters. It must have those among the inputs, which the batch gets
    back afterwards.
    """
    for name, array in own.items():
        _read(batch, name, array)
    passed = [name for name in batch.vary if name in inputs]
    try:
        for name in passed:
            _write(batch, name, inputs[name])
        batch.reset(qpos=inputs["qpos"], qvel=inputs["qvel"])
        if batch.model.na and "act" in inputs:
            _write(batch, "act", inputs["act"])
        return batch.rollout(
            inputs["ctrl"], out=Trajectory(out), hold=hold, differentiable=differentiable
        )
    finally:
        for name in passed:
            _write(batch, name, own[name])
        if passed:
            batch.update_params()
        batch.synchronize()


def _by_qpos(batch: Batch, qpos: Any, tangent: Any, library: Any) -> Any:
    """Turns derivatives by changes of position into those by the numbers of `qpos`."""
    model = batch.model
    kinds, turns = model.jnt_type, np.isin(model.jnt_type, (_FREE, _BALL))
    words, dofs = (
        (start + 3 * (kinds == _FREE))[turns].astype(int)
        for start in (model.jnt_qposadr, model.jnt_dofadr)
    )
    w, x, y, z = (qpos[:, words + k] for k in range(4))
    a, b, c = (2 * tangent[:, dofs + k] / (w * w + x * x + y * y + z * z) for k in range(3))
    products = [
        -x * a - y * b - z * c,
        w * a + y * c - z * b,
        w * b + z * a - x * c,
        w * c + x * b - y * a,
    ]
    turning = np.concatenate([words + k for k in range(4)])
    plain = tangent[:, np.setdiff1d(np.arange(model.nv), [dofs + k for k in range(3)])]
    order = np.argsort(np.concatenate([np.setdiff1d(np.arange(model.nq), turning), turning]))
    return library.concatenate([plain, *products], axis=1)[:, order]


def input_gradients(
    batch: Batch, qpos: Any, loss: Mapping[str, Any], results: Any, library: Any
) -> dict[str, Any]:
    """Returns the derivatives by the inputs, from the results of a backward pass.

    A world that the loss ignores gets zeros, since its NaN would spoil whatever the worlds share.
    """
    found = split_results(batch, *results)
    by_qpos = _by_qpos(batch, qpos, found.qpos, library)
    gradients = {
        "qpos": by_qpos,
        "qvel": found.qvel,
        "act": found.act,
        "ctrl": found.ctrl,
        **found.params,
    }
    counts = sum(
        ((part != 0).sum((1, 2)) for part in loss.values()), library.zeros_like(qpos[:, 0])
    )
    return {
        name: library.where(counts.reshape(-1, *[1] * (gradient.ndim - 1)) > 0, gradient, 0)
        for name, gradient in gradients.items()
    }
