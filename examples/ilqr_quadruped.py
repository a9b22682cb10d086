#!/usr/bin/env python3
"""Moves a standing quadruped's trunk to a new pose by iLQR (Li and Todorov, 2004).

Its joints have dry friction, and stick. Their exact derivatives by the controls are then zero, so
iLQR stalls. With smoothed derivatives it finds the motion, which is still simulated exactly.
"""

import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import stiction

Array = NDArray[Any]
FRAMES, HOLD, ITERATIONS = 40, 5, 60
JOINT_FRICTION = 2.0  # N m
SHIFT = (0.05, 0.03, -0.06, 0.1, -0.15, 0.2)  # m, and then rad
STEP_SIZES = 0.6 ** np.arange(16)

model = stiction.Model.load("quadruped")
stance, nv = model.key_ctrl[0], model.nv
goal = model.integrate_pos(model.key_qpos[0], np.pad(SHIFT, (0, nv - 6)), 1.0)
state_weights = np.concatenate(
    [[400] * 3, [40] * 3, np.zeros(nv - 6), [0.3] * 6, [0.002] * (nv - 6)]
)
frame_weights = np.linspace(0, 1, FRAMES) ** 4
ctrl_weight = 0.002


class Plan(NamedTuple):
    """A plan has the whole state before each frame, and the positions and speeds at each end."""

    cost: float
    states: Array
    qpos: Array
    qvel: Array
    ctrl: Array


def make_batch(worlds: int) -> stiction.Batch:
    batch = stiction.Batch(model, worlds, backend="cpu", keyframe="stand", vary="dof_frictionloss")
    batch.params.dof_frictionloss[:, 6:] = JOINT_FRICTION
    batch.update_params()
    return batch


def difference(qpos: Array, qvel: Array, from_qpos: Array, from_qvel: Any) -> Array:
    change = model.differentiate_pos(np.broadcast_to(from_qpos, qpos.shape), qpos, 1.0)
    return np.concatenate([change, qvel - from_qvel], -1)


def search_line(batch: stiction.Batch, plan: Plan, steps: Array, gains: Array) -> Plan:
    """Tries every step size at once, each in a world of its own, and returns the best plan."""
    batch.set_state(plan.states[0])
    states, qpos, qvel, ctrl = [], [batch.qpos.copy()], [batch.qvel.copy()], []
    costs = np.zeros(batch.worlds)
    for k in range(FRAMES):
        states.append(batch.get_state())
        error = difference(batch.qpos, batch.qvel, plan.qpos[k], plan.qvel[k])
        batch.ctrl = plan.ctrl[k] + STEP_SIZES[:, None] * steps[k] + error @ gains[k].T
        batch.step(HOLD)
        qpos.append(batch.qpos.copy())
        qvel.append(batch.qvel.copy())
        ctrl.append(batch.ctrl.copy())
        costs += frame_weights[k] * difference(batch.qpos, batch.qvel, goal, 0) ** 2 @ state_weights
        costs += ctrl_weight * np.square(batch.ctrl - stance).sum(1)
    best = np.argmin(np.where(batch.status == 0, costs, np.inf))
    return Plan(costs[best] / 2, *(np.array(x)[:, best] for x in (states, qpos, qvel, ctrl)))


def solve_riccati(
    plan: Plan, by_state: Array, by_ctrl: Array, damping: float
) -> tuple[Array, Array]:
    """Returns each frame's change of the controls, and its feedback gains."""
    steps, gains = np.zeros((FRAMES, model.nu)), np.zeros((FRAMES, model.nu, 2 * nv))
    errors = difference(plan.qpos[1:], plan.qvel[1:], goal, 0)
    slope, curvature = np.zeros(2 * nv), np.zeros((2 * nv, 2 * nv))
    for k in reversed(range(FRAMES)):
        a, b, weights = by_state[k], by_ctrl[k], frame_weights[k] * state_weights
        slope, curvature = slope + weights * errors[k], curvature + np.diag(weights)
        hessian = b.T @ curvature @ b + (ctrl_weight + damping) * np.eye(model.nu)
        coupling = b.T @ curvature @ a
        steps[k] = -np.linalg.solve(hessian, b.T @ slope + ctrl_weight * (plan.ctrl[k] - stance))
        gains[k] = -np.linalg.solve(hessian, coupling)
        slope = a.T @ slope + coupling.T @ steps[k]
        curvature = a.T @ curvature @ a + coupling.T @ gains[k]
    return steps, gains


def optimize(smoothing: float) -> Plan:
    trials, frames = make_batch(len(STEP_SIZES)), make_batch(FRAMES)
    trials.step(200)
    still = [
        np.tile(x[0], (FRAMES, 1))
        for x in (trials.get_state(), trials.qpos, trials.qvel, trials.ctrl)
    ]
    plan = search_line(
        trials,
        Plan(np.inf, *still),
        np.zeros((FRAMES, model.nu)),
        np.zeros((FRAMES, model.nu, 2 * nv)),
    )
    damping = 1.0
    for _ in range(ITERATIONS):
        # Each world stands for one frame of the plan, so one call linearises them all.
        frames.set_state(plan.states)
        frames.ctrl = plan.ctrl
        jacobians = frames.derivatives(method="analytic", steps=HOLD, smoothing=smoothing)
        tried = search_line(trials, plan, *solve_riccati(plan, *jacobians, damping))
        plan, damping = (tried, damping / 2) if tried.cost < plan.cost else (plan, damping * 4)
    return plan


def main() -> None:
    for name, smoothing in (("exact", 0.0), ("smoothed", 0.1)):
        start = time.perf_counter()
        plan = optimize(smoothing)
        error = difference(plan.qpos[-1], plan.qvel[-1], goal, 0)
        print(
            f"{name}: cost {plan.cost:.3f}, {1000 * np.linalg.norm(error[:3]):.1f} mm and "
            f"{np.degrees(np.linalg.norm(error[3:6])):.1f} degrees from the goal, "
            f"after {time.perf_counter() - start:.1f} s"
        )


if __name__ == "__main__":
    main()
