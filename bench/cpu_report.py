#!/usr/bin/env python3
"""Stiction against MuJoCo on one core, and what a large batch takes to start and to hold.

Both engines start at the model's first keyframe and follow the same random controls. Needs NumPy,
h5py and MuJoCo, and a build of the project.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import h5py
import mujoco
import numpy as np

PROJECT = Path(__file__).resolve().parents[1]
WORLDS, STEPS, HOLD = 256, 1000, 10
MUJOCO_WORLDS = 16
LARGE_BATCH = 4096
REPEATS = 5


def run_json(*words: object) -> Any:
    """The program's result. A status of 1 with a result is the footprint's way to say 'some'."""
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    if not done.stdout:
        raise SystemExit(done.stderr.strip())
    return json.loads(done.stdout)


def write_workload(model: Any, share: float, path: Path) -> None:
    """Controls are uniform over a share of each range; servos are centred on the starting pose."""
    qpos = model.key_qpos[0] if model.nkey else model.qpos0
    low, high = model.actuator_ctrlrange.T
    joint_angles = qpos[model.jnt_qposadr[model.actuator_trnid[:, 0] % model.njnt]]
    servo = (model.actuator_trntype == 0) & (model.actuator_biasprm[:, 1] < 0)
    center = np.where(servo, joint_angles, (low + high) / 2)
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (WORLDS, STEPS // HOLD, model.nu))
    with h5py.File(path, "w") as file:
        file["qpos"] = qpos[None]
        file["ctrl"] = np.clip(center + share * (high - low) * noise, low, high)


def mujoco_speed(model: Any, workload: Path) -> float:
    with h5py.File(workload) as file:
        qpos, controls = file["qpos"][0], file["ctrl"][:MUJOCO_WORLDS]
    data = mujoco.MjData(model)
    start = time.perf_counter()
    for rows in controls:
        mujoco.mj_resetData(model, data)
        data.qpos = qpos
        for data.ctrl in rows:
            mujoco.mj_step(model, data, HOLD)
    return MUJOCO_WORLDS * STEPS / (time.perf_counter() - start)


def first_step_seconds(program: Path, path: Path) -> float:
    """From launching the program to its end, with one step of the large batch in between."""
    start = time.perf_counter()
    run_json(program, "run", path, f"--worlds={LARGE_BATCH}", "--steps=1", "--json")
    return time.perf_counter() - start


def measure(path: Path, arguments: argparse.Namespace, workload: Path) -> dict[str, Any]:
    program = arguments.build / "stiction"
    model = mujoco.MjModel.from_xml_path(str(path))
    write_workload(model, arguments.share, workload)
    options = [f"--input={workload}", f"--steps={STEPS}", f"--hold={HOLD}", "--threads=1"]
    options += ["--backend=cpu", f"--simd={arguments.simd}", "--json"]
    pairs = [
        (run_json(program, "run", path, *options), mujoco_speed(model, workload))
        for _ in range(REPEATS)
    ]
    summary = pairs[0][0]
    return {
        "model": str(path),
        "cpu": f"{summary['device']} ({summary['simd']})",
        "mujoco": mujoco.__version__,
        "steps_per_second": statistics.median(ours["steps_per_second"] for ours, _ in pairs),
        "times_mujoco": statistics.median(ours["steps_per_second"] / its for ours, its in pairs),
        "first_step_seconds": max(first_step_seconds(program, path) for _ in range(REPEATS)),
        **run_json(arguments.build / "stiction_footprint", path, LARGE_BATCH),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=[PROJECT / "scenes/quadruped.xml"])
    parser.add_argument("--share", type=float, default=0.1, help="of each control range")
    parser.add_argument("--simd", default="auto")
    parser.add_argument("--build", type=Path, default=PROJECT / "build")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = [
            measure(path, arguments, Path(folder, "workload.h5")) for path in arguments.models
        ]
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
