"""This module steps a batch from JAX, and differentiates rollouts, as pure functions."""

import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

import jax
import numpy as np

from stiction._autograd import States
from stiction._batch import Batch
from stiction._fields import IS_INPUT
from stiction._jax_rollout import check_precision, lock_of, rollout
from stiction._options import listed

__all__ = ["State", "States", "Stepper", "rollout"]


class State(NamedTuple):
    """A state is a pytree whose leaves have the world as their first index.

    To restart some worlds, choose between two states leaf by leaf.
    """

    qpos: Any
    """The positions, which may be replaced."""
    qvel: Any
    """The velocities, which may be replaced."""
    status: Any
    """The reason why each world is flagged, or 0."""
    arrays: dict[str, Any]
    """The arrays that were named in `record`. Those that are inputs may be replaced."""
    rest: Any
    """The other inputs and the warm start, in an opaque form."""


class Stepper:
    """A stepper maps a state and controls to the next state, under `jit`, `scan` and `vmap` too.

    It uses its batch as working memory, and takes only the options and the parameters from it.
    States pass through the host.
    """

    def __init__(self, batch: Batch, *, steps: int = 1, record: str | Iterable[str] = ()) -> None:
        """Each call takes `steps` steps."""
        if operator.index(steps) < 1:
            raise ValueError(f"steps must be at least 1, not {steps}")
        check_precision(batch)
        self._batch, self._steps, self._lock = batch, steps, lock_of(batch)
        self._recorded = {name: batch.array(name) for name in listed(record)}
        self._width = batch.get_state().shape[1]

    def state(self) -> State:
        """Returns the batch's present state."""
        with self._lock:
            state: State = jax.device_put(self._read())
        return state

    def __call__(self, state: State, ctrl: Any) -> State:
        shape = (self._batch.worlds, self._batch.model.nu)
        if np.shape(ctrl) != shape:
            raise ValueError(f"ctrl must have the shape {shape}, not {np.shape(ctrl)}")
        result: State = jax.pure_callback(self._step, state, state, ctrl, vmap_method="sequential")
        return result

    def _read(self) -> State:
        batch, rows = self._batch, self._batch.get_state()
        # JAX's shapes are fixed, so a world that has outgrown its row loses the warm start of its
        # contacts. Their count follows the joint rows, whose place the row's head gives.
        for row in rows if rows.shape[1] > self._width else ():
            if row[self._width :].any():
                fixed = int(row[2])
                row[fixed + 1 + int(row[fixed]) :] = 0
        # Pairs of 32-bit words carry the doubles whole, even if JAX is in single precision.
        rest = np.ascontiguousarray(rows[:, : self._width]).view(np.uint32)
        arrays = {name: np.array(array) for name, array in self._recorded.items()}
        return State(
            np.array(batch.qpos), np.array(batch.qvel), np.array(batch.status), arrays, rest
        )

    def _step(self, given: State, ctrl: Any) -> State:
        batch = self._batch
        # XLA may run independent calls at the same time.
        with self._lock:
            batch.set_state(np.ascontiguousarray(given.rest).view(np.float64))
            inputs = {name: array for name, array in given.arrays.items() if IS_INPUT.get(name)}
            for name, array in (
                inputs | {"qpos": given.qpos, "qvel": given.qvel, "ctrl": ctrl}
            ).items():
                setattr(batch, name, np.asarray(array))
            batch.step(self._steps)
            return self._read()
