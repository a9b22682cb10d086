"""Tasora and Anitescu, "A matrix-free cone complementarity approach for solving large-scale,
nonsmooth, rigid body dynamics": the box of spheres, fleets of forklifts, and silos."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

import stiction
from figures import Figure, Setup, edited, open_scene, seconds_of

RADIUS, LAYERS, SETTLING_STEPS, TIMED_STEPS, SWEEPS = 0.01, 10, 300, 20, 80
PENETRATION = "Overlap (% of a radius)"
PITCH = 2.3 * RADIUS
SLAT, SLOT, FLOWING_STEPS, DRAINED_STEPS = 0.24, 0.12, 60, 10  # The first two are widths in m.
FLOOR = '<geom type="plane" size="0 0 1"/>'


def solvers(iterations: int) -> dict[str, dict[str, Any]]:
    """The paper's two have its cone and its factors."""
    papers = {"cone": "convex", "iterations": iterations}
    return {
        "default": {},
        "PGS": {"solver": "pgs", "overrelaxation": 1, **papers},
        "PGJ": {"solver": "pgj", "overrelaxation": 0.2, **papers},
    }


class Silo(NamedTuple):
    text: str
    batch: stiction.Batch
    seconds: float  # This is the time of one step.


def silo_text(columns: int, rows: int) -> str:
    cells = np.indices((columns, rows, LAYERS)).reshape(3, -1).T
    jitter = np.random.default_rng(0).uniform(-0.14, 0.14, cells.shape)
    walls = [
        ("0 0 0", "1 0 0"),
        ("0 0 0", "0 1 0"),
        (f"{columns * PITCH} 0 0", "-1 0 0"),
        (f"0 {rows * PITCH} 0", "0 -1 0"),
    ]
    parts = [f'<geom type="plane" size="0 0 1" pos="{at}" zaxis="{up}"/>' for at, up in walls]
    parts += [
        f'<body pos="{x:.5f} {y:.5f} {z:.5f}"><freejoint/><geom size="{RADIUS}"/></body>'
        for x, y, z in PITCH * (cells + 0.5) + RADIUS * jitter
    ]
    return (
        '<mujoco><size memory="2G"/><default><geom friction="0.4"/></default>'
        f"<worldbody>{FLOOR}{''.join(parts)}</worldbody></mujoco>"
    )


def seconds_each(step: Callable[[], object], steps: int = TIMED_STEPS) -> float:
    return sum(seconds_of(step) for _ in range(steps)) / steps


def centres_of(qpos: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.array(qpos, float).reshape(-1, 7)[:, :3]


def penetration_in_radii(qpos: NDArray[np.floating], has_floor: bool = True) -> float:
    centres = centres_of(qpos)
    nearest = KDTree(centres).query(centres, k=2)[0][:, 1].min()
    return float(max(2 - nearest / RADIUS, has_floor * (1 - centres.min() / RADIUS), 0))


def settle(columns: int, rows: int, threads: int) -> Silo:
    text = silo_text(columns, rows)
    batch = open_scene(stiction.Model.from_string(text), threads=threads)
    batch.step(SETTLING_STEPS)
    return Silo(text, batch, seconds_each(batch.step))


def describe(silo: Silo) -> Figure:
    batch, spheres = silo.batch, silo.batch.model.nv // 6
    figures = {
        "Threads": batch.options["threads"],
        "Contacts": batch.ncon[0],
        "Memory (bytes/sphere)": batch.statistics().bytes // spheres,
        "Step (ms)": 1e3 * silo.seconds,
        PENETRATION: 100 * penetration_in_radii(batch.qpos),
    }
    return Figure(f"{spheres:,}", figures, "Spheres in a silo")


def compare_with_mujoco(silo: Silo) -> Iterator[Figure]:
    """Starts MuJoCo from our resting state, and times it once its softer contacts have yielded."""
    model = mujoco.MjModel.from_xml_string(silo.text)
    for name, steps in (("CG", 50), ("NEWTON", 1)):
        model.opt.solver = getattr(mujoco.mjtSolver, f"mjSOL_{name}")
        data = mujoco.MjData(model)
        data.qpos, data.qvel = silo.batch.qpos[0], silo.batch.qvel[0]
        mujoco.mj_step(model, data, steps)
        seconds = seconds_each(functools.partial(mujoco.mj_step, model, data), steps)
        figures = {
            "Step (times ours)": seconds / silo.seconds,
            PENETRATION: 100 * penetration_in_radii(data.qpos),
        }
        yield Figure(name, figures, table="MuJoCo's solver, on the smallest silo")


def landing(speed: float) -> Figure:
    batch, deepest = open_scene(stiction.Model.from_string(silo_text(20, 10))), 0.0
    batch.qvel[0, 2::6] = -speed
    for _ in range(100):
        batch.step()
        deepest = max(deepest, penetration_in_radii(batch.qpos))
    cells = {PENETRATION: 100 * deepest, "Iterations": batch.statistics().iterations_mean}
    return Figure(f"{speed:g}", cells, "Speed of ten layers that land (m/s)")


def drain(silo: Silo) -> Iterator[Figure]:
    """Replaces the floor by slats. Each solver goes on from the default's flow."""
    slats = "".join(
        f'<geom type="box" size="{SLAT / 2} 2 .01" pos="{x} 1.6 -.01"/>'
        for x in np.arange(0, centres_of(silo.batch.qpos)[:, 0].max() + SLAT, SLAT + SLOT)
    )
    model = stiction.Model.from_string(silo.text.replace(FLOOR, slats))
    leader = open_scene(model, threads=2)
    leader.qpos, leader.qvel = silo.batch.qpos, silo.batch.qvel
    leader.step(FLOWING_STEPS)
    for name, options in solvers(SWEEPS).items():
        batch = open_scene(model, threads=2, **options)
        batch.set_state(leader.get_state())
        batch.step()
        drained = np.count_nonzero(centres_of(batch.qpos)[:, 2] < 0)
        seconds = seconds_each(batch.step, DRAINED_STEPS)
        drained = np.count_nonzero(centres_of(batch.qpos)[:, 2] < 0) - drained
        cells = {
            "Contacts": batch.ncon[0],
            "Iterations": batch.statistics().iterations_mean,
            "Step (s)": seconds,
            "Flow (spheres/s)": drained / (DRAINED_STEPS * batch.options["dt"]),
            PENETRATION: 100 * penetration_in_radii(batch.qpos, has_floor=False),
            "Memory (bytes/sphere)": batch.statistics().bytes // (model.nv // 6),
        }
        yield Figure(name, cells, "Solver that drains the bed")


def fleet(side: int) -> Iterator[Figure]:
    model = edited("forklifts", ('count="8"', f'count="{side}"'))
    for name, options in solvers(20).items():
        batch = open_scene(model, **options)
        start = batch.qpos[0].reshape(side**2, -1).copy()
        seconds = seconds_each(batch.step, 200)
        moves = batch.qpos[0].reshape(side**2, -1) - start
        cells = {
            "Contacts": batch.ncon[0],
            "Step (ms)": 1e3 * seconds,
            "Step for each (µs)": 1e6 * seconds / side**2,
            "Distance driven (m)": np.linalg.norm(moves[:, :2], axis=1).mean(),
            "Rise of the pallets (m)": moves[:, -5].mean(),
        }
        yield Figure(f"{side**2:,}, {name}", cells, "Forklifts and solver")


def sphere_box(layers: int) -> Iterator[Figure]:
    """Solves one step of a settled box from no impulses."""
    settled = open_scene(edited("sphere_box", ('count="11"', f'count="{layers}"')))
    settled.step(1000)
    fixed: dict[str, Any] = {"cone": "convex", "iterations": SWEEPS, "tolerance": 0}
    for solver in ("pgs", "pgj"):
        cells = {}
        for omega, blend in ((1, 1), (0.2, 1), (1, 0.5)):
            batch = open_scene(
                settled.model,
                solver=solver,
                precision="double",
                overrelaxation=omega,
                underrelaxation=blend,
                **fixed,
            )
            batch.qpos = settled.qpos
            batch.step()
            residual = "diverges" if batch.status[0] else batch.residual[0]
            cells[f"Residual at ω {omega}, λ {blend} (m/s)"] = residual
        yield Figure(f"{solver.upper()}, {20 * layers} spheres", cells, f"{SWEEPS} sweeps")


def measure(setup: Setup) -> Iterator[Figure]:
    for layers in (3, 11):
        yield from sphere_box(layers)
    for side in (10, 40):
        yield from fleet(side)
    yield from map(landing, (1, 3))
    silo = settle(20, 10, threads=1)
    yield describe(silo)
    yield from compare_with_mujoco(silo)
    yield describe(settle(34, 50, threads=2))
    silo = settle(125, 136, threads=2)
    yield describe(silo)
    yield from drain(silo)
