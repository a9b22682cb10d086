#!/usr/bin/env python3
"""Stiction against MuJoCo on one core, and what a large batch takes to start and to hold.

Both engines start at the model's first keyframe and follow the same random controls. Needs NumPy,
h5py and MuJoCo, and a build of the project.
"""

import argparse
import json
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
PARAMETERS = [
    *("body_mass", "body_ipos", "body_inertia", "body_iquat", "geom_friction", "pair_friction"),
    *("geom_size", "site_pos", "site_quat", "qpos0", "dof_armature", "dof_damping"),
    *("dof_frictionloss", "actuator_gainprm", "actuator_biasprm", "actuator_forcerange", "gravity"),
]


def run_json(*words: object) -> Any:
    """The program's result. A status of 1 with a result is the footprint's way to say 'some'."""
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    if not done.stdout:
        raise SystemExit(done.stderr.strip())
    return json.loads(done.stdout)


def start_of(model: Any, grasp: bool) -> tuple[Any, Any]:
    """The first keyframe's pose, and controls that centre servos on it."""
    qpos = model.key_qpos[0] if model.nkey else model.qpos0
    joint_angles = qpos[model.jnt_qposadr[model.actuator_trnid[:, 0] % model.njnt]]
    servo = (model.actuator_trntype == 0) & (model.actuator_biasprm[:, 1] < 0)
    ctrl = np.where(servo, joint_angles, model.actuator_ctrlrange.mean(axis=1))
    if grasp:
        qpos, ctrl = model.key("pregrasp").qpos, model.key("pregrasp").ctrl.copy()
        ctrl[-1] = model.actuator_ctrlrange[-1, 0]
    return qpos, ctrl


def write_workload(model: Any, arguments: argparse.Namespace, path: Path) -> None:
    """Controls are uniform over a share of each range."""
    qpos, center = start_of(model, arguments.grasp)
    low, high = model.actuator_ctrlrange.T
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (WORLDS, STEPS // HOLD, model.nu))
    if arguments.grasp:
        noise[..., -1] = 0
    with h5py.File(path, "w") as file:
        file["qpos"] = qpos[None]
        file["ctrl"] = np.clip(center + arguments.share * (high - low) * noise, low, high)


def add_parameters(model: Any, path: Path) -> None:
    """Gives each world its own of every parameter, within 5 % of the model's.

    A world has one factor for all, or a servo's gain would part from its bias and move its target.
    """
    factors = np.random.default_rng(1).uniform(0.95, 1.05, WORLDS)
    with h5py.File(path, "a") as file:
        for name in PARAMETERS:
            values = getattr(model.opt if name == "gravity" else model, name)
            file[name] = np.multiply.outer(factors, values)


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


def measure(path: Path, arguments: argparse.Namespace, folder: Path) -> dict[str, Any]:
    program, plain, varied = arguments.build / "stiction", folder / "plain.h5", folder / "varied.h5"
    model = mujoco.MjModel.from_xml_path(str(path))
    write_workload(model, arguments, plain)
    write_workload(model, arguments, varied)
    add_parameters(model, varied)

    def run(workload: Path) -> Any:
        options = [f"--input={workload}", f"--steps={STEPS}", f"--hold={HOLD}", "--threads=1"]
        return run_json(
            program, "run", path, *options, "--backend=cpu", f"--simd={arguments.simd}", "--json"
        )

    rounds = [(run(plain), run(varied), mujoco_speed(model, plain)) for _ in range(REPEATS)]
    ours = np.array([[summary["steps_per_second"] for summary in pair] for *pair, _ in rounds])
    return {
        "model": str(path),
        "cpu": "{device} ({simd})".format(**rounds[0][0]),
        "mujoco": mujoco.__version__,
        "steps_per_second": np.median(ours[:, 0]),
        "times_mujoco": np.median(ours[:, 0] / [its for *_, its in rounds]),
        "cost_of_varying_everything": np.median(ours[:, 0] / ours[:, 1]) - 1,
        "first_step_seconds": max(first_step_seconds(program, path) for _ in range(REPEATS)),
        **run_json(arguments.build / "stiction_footprint", path, LARGE_BATCH),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=[PROJECT / "scenes/quadruped.xml"])
    parser.add_argument("--share", type=float, default=0.1, help="of each control range")
    parser.add_argument(
        "--grasp", action="store_true", help="start at 'pregrasp', and close the last actuator"
    )
    parser.add_argument("--simd", default="auto")
    parser.add_argument("--build", type=Path, default=PROJECT / "build")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = [measure(path, arguments, Path(folder)) for path in arguments.models]
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
