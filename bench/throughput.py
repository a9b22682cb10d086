"""Times robots against MuJoCo, and the first robot by worlds, by threads and under a planner."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from typing import Any

import matplotlib.pyplot as plt
import mujoco
import mujoco.rollout
import numpy as np

import stiction
from figures import Figure, Setup, open_scene, seconds_of
from workload import HOLD, Workload

WORLDS, MUJOCO_WORLDS, LARGE_BATCH, STEPS, ROUNDS = 256, 16, 4096, 1000, 5
ROLLOUTS, HORIZON = 256, 50
BATCH_SIZES = (1, 4, 16, 64, 256, 1024, 4096)
CORES = len(os.sched_getaffinity(0))
SPEED, SPEEDUP = "Speed (world-steps/s)", "Speed (times MuJoCo)"
PARAMETERS = stiction._core.parameter_names()


def speed(work: Workload, worlds: int, **options: Any) -> float:
    """Scales all of a world's parameters alike, so that a servo's gain still matches its bias."""
    batch = open_scene(stiction.Model.load(work.path), worlds, **options)
    factors = np.random.default_rng(1).uniform(0.95, 1.05, worlds)
    for name in batch.vary:
        setattr(batch.params, name, np.multiply.outer(factors, getattr(batch.model, name)))
    batch.update_params()
    batch.qpos = work.qpos
    controls = work.controls(worlds, STEPS).astype(batch.dtype)
    start = time.perf_counter()
    for batch.ctrl in controls.swapaxes(0, 1):
        batch.step(HOLD)
    return worlds * STEPS / (time.perf_counter() - start)


def run_json(*words: object) -> Any:
    """Returns a program's JSON. The footprint program exits with 1 if it saw any allocation."""
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    if not done.stdout:
        raise SystemExit(done.stderr.strip())
    return json.loads(done.stdout)


def measure_robot(work: Workload, setup: Setup) -> dict[str, float]:
    controls = work.controls(MUJOCO_WORLDS, STEPS)
    rounds = [
        (
            speed(work, WORLDS),
            work.mujoco_speed(controls),
            speed(work, 1),
            speed(work, WORLDS, vary=PARAMETERS),
        )
        for _ in range(ROUNDS)
    ]
    ours, theirs, alone, varied = np.transpose(rounds)
    words = setup.build / "stiction", "run", work.path, f"--worlds={LARGE_BATCH}", "--steps=1"
    footprint = run_json(setup.build / "stiction_footprint", work.path, LARGE_BATCH)
    return {
        "Dofs": work.theirs.nv,
        SPEED: np.median(ours),
        SPEEDUP: np.median(ours / theirs),
        "One world alone (times MuJoCo)": np.median(alone / theirs),
        "Time with all parameters varied (times none)": np.median(ours / varied),
        "Launch to first step (s)": max(
            seconds_of(run_json, *words, "--backend=cpu", "--json") for _ in range(ROUNDS)
        ),
        "Resident memory (kB/world)": footprint["resident_per_world"] / 1e3,
        "Allocations in 300 steps": footprint["allocations"],
    }


def planner_milliseconds(work: Workload) -> list[float]:
    """Times both engines. Each gets the present state and the controls, and returns every state."""
    controls = work.controls(ROLLOUTS, HORIZON).repeat(HOLD, axis=1)
    batch = open_scene(stiction.Model.load(work.path), ROLLOUTS, threads=CORES)
    datas = [mujoco.MjData(work.theirs) for _ in range(CORES)]
    datas[0].qpos = work.qpos
    kind = mujoco.mjtState.mjSTATE_FULLPHYSICS
    state = np.zeros(mujoco.mj_stateSize(work.theirs, kind))
    mujoco.mj_getState(work.theirs, datas[0], state, kind)

    def ours() -> None:
        batch.reset(qpos=work.qpos)
        batch.rollout(controls)

    def theirs() -> None:
        mujoco.rollout.rollout(work.theirs, datas, state, controls)

    return [1e3 * np.median([seconds_of(plan) for _ in range(ROUNDS)]) for plan in (ours, theirs)]


def plot(
    setup: Setup, ratios: dict[str, float], name: str, curves: dict[int, list[float]], theirs: float
) -> None:
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.2), layout="constrained")
    left.bar_label(left.barh(list(ratios), list(ratios.values())), fmt="%.1f", padding=3)
    left.invert_yaxis()
    left.margins(x=0.12)
    left.set(xlabel=f"times MuJoCo {mujoco.__version__}, on one core")
    for threads, speeds in curves.items():
        right.loglog(BATCH_SIZES, speeds, "o-", label=f"{threads} thread{'s' * (threads > 1)}")
    right.axhline(theirs, color="gray", linestyle="--", label="MuJoCo, 1 thread")
    right.set(xlabel=f"worlds of {name}", ylabel="world-steps a second")
    right.legend(frameon=False)
    figure.savefig(setup.out / "throughput.png", dpi=80)


def measure(setup: Setup) -> Iterator[Figure]:
    works = [Workload(*robot) for robot in setup.robots]
    names = [f"{work.name}, control range {work.fraction:g}" for work in works]
    results = [measure_robot(work, setup) for work in works]
    for work, result in zip(works, results, strict=True):
        yield Figure(
            work.name, {"Control range (fraction)": work.fraction, **result}, table="Robot"
        )

    first, curves = works[0], {}
    for threads in sorted({min(2**k, CORES) for k in range(CORES.bit_length() + 1)}):
        curves[threads] = [
            float(
                np.median([speed(first, n, threads=threads) for _ in range(3 if n < 1024 else 1)])
            )
            for n in BATCH_SIZES
        ]
    for index, worlds in enumerate(BATCH_SIZES):
        speeds = {f"{n} thread(s) (world-steps/s)": curve[index] for n, curve in curves.items()}
        yield Figure(f"{worlds:,}", speeds, table=f"Worlds of {first.name}")
    for engine, duration in zip(("Stiction", "MuJoCo"), planner_milliseconds(first), strict=True):
        column = f"{ROLLOUTS} rollouts of {HORIZON} steps on {CORES} threads (ms)"
        yield Figure(engine, {column: duration}, table="Engine")
    ratios = {name: result[SPEEDUP] for name, result in zip(names, results, strict=True)}
    theirs = results[0][SPEED] / results[0][SPEEDUP]
    plot(setup, ratios, first.name, curves, theirs)
