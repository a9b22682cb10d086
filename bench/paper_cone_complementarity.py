#!/usr/bin/env python3
"""Silos of spheres: memory, time and overlap by size, MuJoCo beside them, and fleets of forklifts.
It takes about five minutes, most of them for the largest silo to settle."""

import functools
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

import stiction

RADIUS, LAYERS, SETTLING_STEPS, TIMED_STEPS = 0.01, 10, 300, 20
PROJECT = Path(__file__).resolve().parents[1]


class Silo(NamedTuple):
    text: str
    batch: stiction.Batch
    seconds: float  # of a step


def silo_text(columns: int, rows: int) -> str:
    pitch = 2.3 * RADIUS
    cells = np.indices((columns, rows, LAYERS)).reshape(3, -1).T
    jitter = np.random.default_rng(0).uniform(-0.14, 0.14, cells.shape)
    walls = [
        ("0 0 0", "0 0 1"),
        ("0 0 0", "1 0 0"),
        ("0 0 0", "0 1 0"),
        (f"{columns * pitch} 0 0", "-1 0 0"),
        (f"0 {rows * pitch} 0", "0 -1 0"),
    ]
    parts = [f'<geom type="plane" size="0 0 1" pos="{at}" zaxis="{up}"/>' for at, up in walls]
    parts += [
        f'<body pos="{x:.5f} {y:.5f} {z:.5f}"><freejoint/><geom size="{RADIUS}"/></body>'
        for x, y, z in pitch * (cells + 0.5) + RADIUS * jitter
    ]
    return (
        '<mujoco><size memory="2G"/><default><geom friction="0.4"/></default>'
        f"<worldbody>{''.join(parts)}</worldbody></mujoco>"
    )


def seconds_each(step: Callable[[], object], steps: int = TIMED_STEPS) -> float:
    start = time.perf_counter()
    for _ in range(steps):
        step()
    return (time.perf_counter() - start) / steps


def overlap_in_radii(qpos: NDArray[np.floating]) -> float:
    centres = np.array(qpos, float).reshape(-1, 7)[:, :3]
    nearest = KDTree(centres).query(centres, k=2)[0][:, 1].min()
    return float(max(2 - nearest / RADIUS, 1 - centres.min() / RADIUS))


def settle(columns: int, rows: int, threads: int) -> Silo:
    text, spheres = silo_text(columns, rows), columns * rows * LAYERS
    start = time.perf_counter()
    batch = stiction.Batch(stiction.Model.from_string(text), 1, backend="cpu", threads=threads)
    loading = time.perf_counter() - start
    batch.step(SETTLING_STEPS)
    seconds = seconds_each(batch.step)
    print(
        f"{spheres:,} spheres, {threads} thread(s): {batch.ncon[0]:,} contacts, "
        f"{batch.statistics().bytes / spheres:,.0f} bytes each, {1e3 * seconds:.1f} ms a step "
        f"({1e6 * seconds / spheres:.2f} µs each), overlap {overlap_in_radii(batch.qpos):.2%} of a "
        f"radius, loaded in {1e6 * loading / spheres:.1f} µs each",
        flush=True,
    )
    return Silo(text, batch, seconds)


def compare_with_mujoco(silo: Silo) -> None:
    """From our settled state, once its own softer contacts have had some steps to give."""
    model = mujoco.MjModel.from_xml_string(silo.text)
    for name, steps in (("CG", 50), ("NEWTON", 1)):
        model.opt.solver = getattr(mujoco.mjtSolver, f"mjSOL_{name}")
        data = mujoco.MjData(model)
        data.qpos, data.qvel = silo.batch.qpos[0], silo.batch.qvel[0]
        mujoco.mj_step(model, data, steps)
        seconds = seconds_each(functools.partial(mujoco.mj_step, model, data), steps)
        print(
            f"MuJoCo {mujoco.__version__}, {name}: {1e3 * seconds:.0f} ms a step, "
            f"{seconds / silo.seconds:.1f} times ours, overlap {overlap_in_radii(data.qpos):.2%}",
            flush=True,
        )


def report_fleet(side: int) -> None:
    scene = (PROJECT / "scenes/forklifts.xml").read_text()
    model = stiction.Model.from_string(re.sub('count="8"', f'count="{side}"', scene))
    batch = stiction.Batch(model, 1, backend="cpu", threads=1, solver="subadmm", iterations=20)
    batch.step(100)
    seconds = seconds_each(batch.step)
    print(
        f"{side**2:,} forklifts, 20 iterations: {batch.ncon[0]:,} contacts, "
        f"{1e3 * seconds:.1f} ms a step ({1e6 * seconds / side**2:.1f} µs each)",
        flush=True,
    )


if __name__ == "__main__":
    compare_with_mujoco(settle(20, 10, threads=1))
    for trucks in (10, 20, 40):
        report_fleet(trucks)
    small, large = (settle(*size, threads=2).seconds for size in ((34, 50), (125, 136)))
    print(f"time for each sphere, at ten times the spheres: {large / small / 10:.2f} times")
