"""Measures throughput against velocity error, for three engines on the body of crawler.py.

Each engine follows its own path. Steps from that path are solved again, by the reference CANAL,
for rigid contact with Coulomb's law. The error is the difference in velocity, weighted by
mass. Engines differ in how they remove penetration, so a step is compared with the nearer of two
solutions: one that removes penetration, and one that only keeps it from growing.
"""

from collections.abc import Iterator
from typing import Any

import matplotlib.pyplot as plt
import mujoco
import numpy as np

import stiction
from crawler import JOINTS, Record, mjcf, play_bullet, play_mujoco
from figures import Figure, Floats, Setup, open_scene, seconds_of

WORLDS, EPISODES, FRAMES, HOLD, TORQUE = 256, 16, 80, 10, 2.0
OURS: dict[str, dict[str, Any]] = {
    "subadmm, 10 iterations": {"solver": "subadmm", "iterations": 10},
    "default": {},
    "tolerance 1e-4": {"tolerance": 1e-4},
}


def play_stiction(torques: Floats, options: dict[str, Any]) -> list[Record]:
    """Returns a record for each of the first worlds, with the speed of the whole batch."""
    batch, states, seconds = (
        open_scene(stiction.Model.from_string(mjcf()), WORLDS, **options),
        [],
        0.0,
    )
    for batch.ctrl in torques.swapaxes(0, 1):
        seconds += seconds_of(batch.step, HOLD - 1)
        before = batch.qpos.astype(float), batch.qvel.astype(float)
        seconds += seconds_of(batch.step)
        states.append((*before, batch.qvel.astype(float)))
    qpos, qvel, after = (np.stack(parts, axis=1) for parts in zip(*states, strict=True))
    speed = WORLDS * FRAMES * HOLD / seconds
    return [Record(qpos[k], qvel[k], after[k], speed) for k in range(EPISODES)]


def errors_of(record: Record, torques: Floats) -> Floats:
    """Returns errors in mm/s, or NaN where the reference's own residual exceeds 0.1 mm/s."""
    model, theirs = stiction.Model.from_string(mjcf()), mujoco.MjModel.from_xml_string(mjcf())
    data, momentum, errors = mujoco.MjData(theirs), np.zeros(model.nv), []
    exact: dict[str, Any] = {"backend": "reference", "solver": "canal", "tolerance": 1e-9}
    is_solved = np.ones(FRAMES, bool)
    for recovery in ("velocity", "position"):
        reference = stiction.Batch(model, FRAMES, recovery=recovery, **exact)
        reference.qpos, reference.qvel, reference.ctrl = record.qpos, record.qvel, torques
        reference.step()
        is_solved &= reference.residual < 1e-4
        for data.qpos, difference in zip(
            record.qpos, record.next_qvel - reference.qvel, strict=True
        ):
            mujoco.mj_fwdPosition(theirs, data)
            mujoco.mj_mulM(theirs, data, momentum, difference)
            errors.append(np.sqrt(difference @ momentum / theirs.body_mass.sum()))
    return np.where(is_solved, 1e3 * np.reshape(errors, (2, FRAMES)).min(axis=0), np.nan)


def plot(setup: Setup, points: dict[str, dict[str, tuple[float, float]]]) -> None:
    figure, axis = plt.subplots(figsize=(7.5, 3.8), layout="constrained")
    for engine, own in points.items():
        axis.loglog(*np.transpose(list(own.values())), "o", label=engine)
        for order, (label, point) in enumerate(own.items()):
            offset = (5, -11 if order % 2 else 5)
            axis.annotate(label, point, offset, textcoords="offset points", fontsize=8)
    axis.set(xlabel="mean velocity error of a step (mm/s)", ylabel="world-steps a second, one core")
    axis.margins(0.2)
    axis.legend(frameon=False)
    figure.savefig(setup.out / "accuracy.png", dpi=80)


def measure(setup: Setup) -> Iterator[Figure]:
    torques = np.random.default_rng(0).uniform(-TORQUE, TORQUE, (WORLDS, FRAMES, JOINTS))
    episodes = torques[:EPISODES]
    records = {
        "Stiction": {label: play_stiction(torques, options) for label, options in OURS.items()},
        "MuJoCo": {
            label: [
                play_mujoco(rows, HOLD, label != "default", "noslip" in label) for rows in episodes
            ]
            for label in ("default", "tuned", "tuned, noslip")
        },
        "PyBullet": {
            f"{n} iterations": [play_bullet(rows, HOLD, n) for rows in episodes] for n in (50, 500)
        },
    }
    points: dict[str, dict[str, tuple[float, float]]] = {engine: {} for engine in records}
    for engine, own in records.items():
        for label, runs in own.items():
            errors = np.concatenate(list(map(errors_of, runs, episodes)))
            speed = float(np.median([run.steps_per_second for run in runs]))
            points[engine][label] = np.nanmean(errors), speed
            figures = {
                "Speed (world-steps/s)": speed,
                "Mean error (mm/s)": np.nanmean(errors),
                "Median error (mm/s)": np.nanmedian(errors),
                "Steps without a reference (%)": 100 * np.isnan(errors).mean(),
            }
            yield Figure(f"{engine}, {label}", figures, table="Engine")
    plot(setup, points)
