#!/usr/bin/env python3
"""The nut and the dishes: CANAL under random wrenches, and the time of a step on one core."""

import time
from typing import Any

import numpy as np

import stiction

WRENCHES, TOLERANCE, SETTLING_STEPS = 100, 1e-8, 100


def open_batch(scene: str, worlds: int = 1, **options: Any) -> stiction.Batch:
    return stiction.Batch(stiction.Model.load(scene), worlds, backend="cpu", threads=1, **options)


def report_convergence(scene: str) -> None:
    """One step from rest and no impulses, with up to half its weight on the last body, at 2 cm."""
    options: dict[str, Any] = {"solver": "canal", "precision": "double", "tolerance": TOLERANCE}
    settled = open_batch(scene, **options)
    settled.step(SETTLING_STEPS)
    batch = open_batch(scene, WRENCHES, **options)
    batch.qpos[:] = settled.qpos
    weight = 9.81 * batch.model.body_mass[-1]
    shares = np.random.default_rng(0).uniform(-0.5, 0.5, (WRENCHES, 6))
    batch.xfrc_applied[:, -1] = weight * shares * np.repeat([1, 0.02], 3)
    batch.step()
    print(
        f"{scene}: {np.median(batch.ncon):.0f} contacts; "
        f"{np.count_nonzero(batch.residual <= TOLERANCE)} of {WRENCHES} reach {TOLERANCE:g} m/s, "
        f"in a median of {np.median(batch.iterations):.0f} iterations; "
        f"the worst ends at {np.max(batch.residual):.1e}"
    )


def milliseconds(batch: stiction.Batch, state: Any) -> float:
    best = np.inf
    for _ in range(200):
        batch.set_state(state)
        start = time.process_time()
        batch.step()
        best = min(best, time.process_time() - start)
    return 1e3 * best


def report_time(scene: str) -> None:
    """The solver's part is what the step takes beyond one with a single iteration."""
    batch = open_batch(scene)
    batch.step(SETTLING_STEPS)
    state = batch.get_state()
    whole = milliseconds(batch, state)
    rest = milliseconds(open_batch(scene, solver="subadmm", iterations=1), state)
    print(f"{scene}: {whole:.2f} ms a step at the defaults, {whole - rest:.2f} ms of it solving")


if __name__ == "__main__":
    for name in ("nut", "dishes"):
        report_convergence(name)
        report_time(name)
