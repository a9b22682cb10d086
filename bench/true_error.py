"""Measures the default solver's true error on robots, beside the residual that it reports.

Steps from a run under random controls are solved again from the same state, tightly and in double
precision, by CANAL and by auto. A step with friction can have several solutions, so the true error
is the distance to the nearer of the two, weighted by mass. A step is left out if neither converges.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

import matplotlib.pyplot as plt
import mujoco
import numpy as np

import stiction
from figures import Figure, Floats, Setup, open_scene
from workload import HOLD, Workload

WORLDS, STEPS, SAMPLES = 64, 1000, 10
JUDGES, JUDGE_TOLERANCE = {"canal": 50, "auto": 400}, 1e-7  # iterations, and m/s
# Single precision rounds a step's problem by about this much, which no residual can see.
ROUNDING = 1e-5  # m/s


class Errors(NamedTuple):
    true: Floats  # m/s, for each step that was judged
    residual: Floats
    seconds: float  # for the whole run
    iterations: float
    missed: float  # a fraction of the steps


def distances(work: Workload, qpos: Floats, differences: Floats) -> Floats:
    model = work.theirs
    data, momentum, squares = mujoco.MjData(model), np.zeros(model.nv), []
    for data.qpos, difference in zip(qpos, differences, strict=True):
        mujoco.mj_fwdPosition(model, data)
        mujoco.mj_mulM(model, data, momentum, difference)
        squares.append(difference @ momentum)
    return np.asarray(np.sqrt(np.array(squares) / model.body_mass.sum()))


def judge_step(work: Workload, batch: stiction.Batch) -> Floats:
    """Takes a step, and returns each world's true error, or infinity where it has no judge."""
    state, qpos = batch.get_state(), batch.qpos.astype(float)
    batch.step()
    errors = np.full(batch.worlds, np.inf)
    for solver, iterations in JUDGES.items():
        judge = open_scene(
            batch.model,
            batch.worlds,
            solver=solver,
            precision="double",
            tolerance=JUDGE_TOLERANCE,
            iterations=iterations,
        )
        judge.set_state(state)
        judge.step()
        found = distances(work, qpos, batch.qvel - judge.qvel)
        errors = np.where(judge.residual < 10 * JUDGE_TOLERANCE, np.fmin(errors, found), errors)
    return errors


def errors_of(work: Workload) -> Errors:
    batch = open_scene(stiction.Model.load(work.path), WORLDS)
    batch.qpos = work.qpos
    actions = work.controls(WORLDS, STEPS).swapaxes(0, 1)
    true, residual, seconds = [], [], 0.0
    for index, batch.ctrl in enumerate(actions):
        before = index % HOLD  # The samples fall at every distance from a change of controls.
        is_sample = index % (len(actions) // SAMPLES + 1) == 1
        start = time.process_time()
        batch.step(before if is_sample else HOLD)
        seconds += time.process_time() - start
        if is_sample:
            true.append(judge_step(work, batch))
            residual.append(batch.residual.astype(float))
            batch.step(HOLD - before - 1)
    is_judged, statistics = np.isfinite(np.ravel(true)), batch.statistics()
    return Errors(
        np.ravel(true)[is_judged],
        np.ravel(residual)[is_judged],
        seconds,
        statistics.iterations_mean,
        statistics.unconverged_steps / statistics.world_steps,
    )


def plot(setup: Setup, runs: dict[str, Errors]) -> None:
    figure, axis = plt.subplots(figsize=(7.5, 4.2), layout="constrained")
    for name, errors in runs.items():
        points = 1e3 * np.maximum([errors.residual, errors.true], 1e-7)
        axis.loglog(*points, ".", markersize=3, alpha=0.6, label=name)
    axis.axline((1, 1), (10, 10), color="gray", linestyle="--", label="error = residual")
    axis.set(xlabel="reported residual (mm/s)", ylabel="true error of the step (mm/s)")
    axis.legend(frameon=False, fontsize=8, markerscale=3)
    figure.savefig(setup.out / "true-error.png", dpi=80)


def measure(setup: Setup) -> Iterator[Figure]:
    works = [Workload(*robot) for robot in setup.robots]
    runs = {f"{work.name}, {work.fraction:g}": errors_of(work) for work in works}
    for name, errors in runs.items():
        ratios = errors.true / (errors.residual + ROUNDING)
        figures = {
            "Iterations": errors.iterations,
            "Missed steps (%)": 100 * errors.missed,
            "Median error (mm/s)": 1e3 * np.median(errors.true),
            "90th percentile (mm/s)": 1e3 * np.percentile(errors.true, 90),
            "Error over residual, 99th percentile": np.percentile(ratios, 99),
            "Error over residual, largest": ratios.max(),
        }
        yield Figure(name, figures, table="Robot and control range")
    plot(setup, runs)
