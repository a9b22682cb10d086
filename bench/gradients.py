"""Times analytic Jacobians against MuJoCo's differences, and a gradient against a plain rollout.

It also compares both with differences of a tight solve, with that solve and at default options.
"""

from collections.abc import Callable, Iterator
from typing import Any

import mujoco
import numpy as np

import stiction
from figures import Figure, Floats, Setup, open_scene, seconds_of
from workload import HOLD, Workload

WORLDS, MUJOCO_WORLDS, SETTLING_STEPS, TIMED_STEPS, CHECKED_STEPS = 64, 8, 300, 50, 20
TIGHT: dict[str, Any] = {"precision": "double", "solver": "canal", "tolerance": 1e-10}


def best_seconds(call: Callable[[], object]) -> float:
    return min(seconds_of(call) for _ in range(5))


def mujoco_seconds(workload: Workload, batch: stiction.Batch, centered: bool) -> float:
    model = workload.theirs
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    data, size = mujoco.MjData(model), 2 * model.nv + model.na
    results = np.zeros((size, size)), np.zeros((size, model.nu))

    def differentiate() -> None:
        for world in range(MUJOCO_WORLDS):
            data.qpos, data.qvel, data.ctrl = (
                batch.qpos[world],
                batch.qvel[world],
                batch.ctrl[world],
            )
            mujoco.mj_forward(model, data)
            data.qacc_warmstart = data.qacc
            mujoco.mjd_transitionFD(model, data, 1e-6, centered, *results, None, None)

    return best_seconds(differentiate) / MUJOCO_WORLDS


def gradient_cost(batch: stiction.Batch, state: Floats) -> float:
    ctrl = np.repeat(batch.ctrl[:, None], TIMED_STEPS, 1)

    def play(differentiable: bool) -> None:
        batch.set_state(state)
        out = batch.rollout(ctrl, differentiable=differentiable)
        if differentiable:
            batch.backward(out, qvel=out.qvel)

    return best_seconds(lambda: play(True)) / best_seconds(lambda: play(False))


def errors(batch: stiction.Batch, tight: stiction.Batch, state: Floats) -> tuple[float, float]:
    """Returns the median errors of a batch's Jacobian, and of its gradient."""
    nv, random = batch.model.nv, np.random.default_rng(0)
    batch.set_state(state)
    tight.set_state(state)
    found, expected = (
        np.concatenate(pair, 2)[..., nv:]
        for pair in (batch.derivatives(method="analytic"), tight.derivatives())
    )
    of_step = np.linalg.norm(found - expected, axis=(1, 2)) / np.linalg.norm(expected, axis=(1, 2))
    ctrl = np.repeat(tight.ctrl[:, None], CHECKED_STEPS, 1)
    weights, turn = random.normal(size=(WORLDS, CHECKED_STEPS, nv)), random.normal(size=ctrl.shape)
    gradient = batch.backward(batch.rollout(ctrl, differentiable=True), qvel=weights).ctrl

    def loss(shift: float) -> Any:
        tight.set_state(state)
        return np.sum(weights * tight.rollout(ctrl + shift * turn).qvel, (1, 2))

    slope = (loss(1e-6) - loss(-1e-6)) / 2e-6
    of_rollout = np.abs(np.sum(gradient * turn, (1, 2)) - slope) / (np.abs(slope) + 1e-9)
    return float(np.median(of_step)), float(np.median(of_rollout))


def measure(setup: Setup) -> Iterator[Figure]:
    for path, fraction in setup.robots:
        workload, model = Workload(path, fraction), stiction.Model.load(path)
        batch, tight = open_scene(model, WORLDS), open_scene(model, WORLDS, **TIGHT)
        batch.reset(qpos=workload.qpos)
        batch.rollout(workload.controls(WORLDS, SETTLING_STEPS), hold=HOLD)
        state = batch.get_state()
        ours = (
            min(seconds_of(lambda own=batch: own.derivatives(method="analytic")) for _ in range(5))
            / WORLDS
        )
        cells = {
            "Dofs": model.nv,
            "Jacobians (µs)": 1e6 * ours,
            "Speed (times MuJoCo's central)": mujoco_seconds(workload, batch, True) / ours,
            "Speed (times MuJoCo's forward)": mujoco_seconds(workload, batch, False) / ours,
            "Gradient (plain rollouts)": gradient_cost(batch, state),
        }
        for name, own in (("tight", tight), ("default", batch)):
            cells[f"Step's error, {name}"], cells[f"Rollout's error, {name}"] = errors(
                own, tight, state
            )
        yield Figure(workload.name, cells, "Robot")
