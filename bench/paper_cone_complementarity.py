"""Tasora and Anitescu, "A matrix-free cone complementarity approach for solving large-scale,
nonsmooth, rigid body dynamics": the box of spheres, fleets of forklifts, and silos."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

import stiction
from figures import Figure, Floats, Setup, edited, open_scene, seconds_of

RADIUS, LAYERS, SETTLING_STEPS, TIMED_STEPS, SWEEPS = 0.01, 10, 300, 20, 80
PENETRATION = "Penetration (% of a radius)"


class Silo(NamedTuple):
    text: str
    batch: stiction.Batch
    seconds: float  # This is the time of one step.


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
    return sum(seconds_of(step) for _ in range(steps)) / steps


def penetration_in_radii(qpos: NDArray[np.floating]) -> float:
    centres = np.array(qpos, float).reshape(-1, 7)[:, :3]
    nearest = KDTree(centres).query(centres, k=2)[0][:, 1].min()
    return float(max(2 - nearest / RADIUS, 1 - centres.min() / RADIUS))


def settle(columns: int, rows: int, threads: int) -> Silo:
    text = silo_text(columns, rows)
    batch = open_scene(stiction.Model.from_string(text), threads=threads)
    batch.step(SETTLING_STEPS)
    return Silo(text, batch, seconds_each(batch.step))


def describe(silo: Silo, paper: str = "") -> Figure:
    batch, spheres = silo.batch, silo.batch.model.nv // 6
    figures = {
        "Threads": batch.options["threads"],
        "Contacts": batch.ncon[0],
        "Memory (bytes/sphere)": batch.statistics().bytes // spheres,
        "Step (ms)": 1e3 * silo.seconds,
        PENETRATION: 100 * penetration_in_radii(batch.qpos),
    }
    return Figure(f"{spheres:,}", figures, paper, "Spheres in a silo")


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


def fleet(side: int) -> Figure:
    model = edited("forklifts", ('count="8"', f'count="{side}"'))
    batch = open_scene(model, solver="subadmm", iterations=20)
    batch.step(100)
    seconds = seconds_each(batch.step)
    figures = {
        "Contacts": batch.ncon[0],
        "Step (ms)": 1e3 * seconds,
        "Step for each (µs)": 1e6 * seconds / side**2,
    }
    paper = "linear, to 550 ms for 112,000 multipliers (3 a contact)" if side == 40 else ""
    return Figure(f"{side**2:,}", figures, paper, "Forklifts, with 20 iterations")


def nearest_in_cone(x: Floats, mu: Floats) -> Floats:
    slip = np.linalg.norm(x[:, 1:], axis=1)
    load = np.maximum(x[:, 0] + mu * slip, 0) / (1 + mu**2)
    edge = np.c_[load, x[:, 1:] * (mu * load / np.maximum(slip, 1e-300))[:, None]]
    return np.where((slip <= mu * x[:, 0])[:, None], x, edge)


def residual_left(problem: stiction.Problem, at_once: bool, omega: float, blend: float) -> float:
    """Runs the paper's iteration from no impulses, since the product hides its two factors."""
    J, mu = problem.J.toarray(), np.array(problem.mu)
    response = np.linalg.solve(problem.A.toarray(), J.T)
    G, q = J @ response, response.T @ np.array(problem.b) + np.array(problem.e)
    g, x = G.diagonal().reshape(-1, 3).mean(axis=1, keepdims=True), np.zeros((len(mu), 3))

    def change(first: int, end: int, step: float) -> Floats:
        u = (G[3 * first : 3 * end] @ x.ravel() + q[3 * first : 3 * end]).reshape(-1, 3)
        return nearest_in_cone(x[first:end] - step * u / g[first:end], mu[first:end]) - x[first:end]

    before, width = np.abs(g * change(0, len(mu), 1)).max(), len(mu) if at_once else 1
    for first in SWEEPS * list(range(0, len(mu), width)):
        x[first : first + width] += blend * change(first, first + width, omega)
    return float(np.abs(g * change(0, len(mu), 1)).max() / before)


def sphere_box(layers: int) -> Iterator[Figure]:
    batch = open_scene(edited("sphere_box", ('count="11"', f'count="{layers}"')))
    batch.step(1000)
    problem = batch.problem()
    for name, paper, factors in (
        ("PGS", "converges at ω 1", ((1, 1), (0.2, 1), (1, 0.5))),
        ("PGJ", "needs ω 0.2", ((1, 1), (0.2, 1))),
    ):
        figures = {
            f"Residual at ω {omega}, λ {blend} (ratio)": residual_left(
                problem, name == "PGJ", omega, blend
            )
            for omega, blend in factors
        }
        yield Figure(f"{name}, {20 * layers} spheres", figures, paper, f"{SWEEPS} sweeps in NumPy")


def measure(setup: Setup) -> Iterator[Figure]:
    for layers in (3, 11):
        yield from sphere_box(layers)
    yield from map(fleet, (1, 10, 20, 40))
    silo = settle(20, 10, threads=1)
    yield describe(silo)
    yield from compare_with_mujoco(silo)
    yield describe(settle(34, 50, threads=2))
    yield describe(settle(125, 136, threads=2), "over 500,000 contacts, in linear memory")
