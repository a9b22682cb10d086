"""Lee, Lee, Park, Yun and Lee, "Variations of Augmented Lagrangian for Robotic Multi-Contact
Simulation": the nut, the dishes, pouring, and dropped quadrupeds."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

import stiction
from figures import (
    Figure,
    Setup,
    edited,
    open_scene,
    seconds_of,
    solved_impulses,
    solver_seconds,
)

WRENCHES, TOLERANCE, SETTLING_STEPS, PITCH, DT = 100, 1e-8, 100, 0.005, 1 / 240
SOLVERS: dict[str, dict[str, Any]] = {
    "canal": {"solver": "canal", "iterations": 100},
    "subadmm": {"penalty": "fixed", "iterations": 1000},
    "adaptive subadmm": {"penalty": "adaptive", "iterations": 1000},
    "pgs": {"solver": "pgs", "iterations": 1000},
}


def papers_residual(problem: stiction.Problem, impulses: Any) -> float:
    """Returns |lambda - T(lambda - u)| over the number of contacts, as in section VII."""
    J = problem.J.toarray()
    u = J @ np.linalg.solve(problem.A.toarray(), problem.b + J.T @ impulses) + problem.e
    x = (impulses - u).reshape(-1, 3)
    load, slip = np.maximum(x[:, 0], 0), np.linalg.norm(x[:, 1:], axis=1)
    scale = np.minimum(np.array(problem.mu) * load / np.maximum(slip, 1e-300), 1)
    return float(np.linalg.norm(impulses - np.c_[load, x[:, 1:] * scale[:, None]].ravel()) / len(x))


def tight_fit(name: str, model: stiction.Model, papers: tuple[Any, ...]) -> Iterator[Figure]:
    """Takes one cold step from rest, with up to half its weight on the last body, at 2 cm."""
    options: dict[str, Any] = {"precision": "double", "tolerance": TOLERANCE, "dt": DT}
    settled = open_scene(model, solver="canal", **options)
    settled.step(SETTLING_STEPS)
    fractions = np.random.default_rng(0).uniform(-0.5, 0.5, (WRENCHES, 6))
    for (solver, own), paper in zip(SOLVERS.items(), papers, strict=True):
        batch = open_scene(model, WRENCHES, exact_residual=True, **own, **options)
        batch.qpos[:] = settled.qpos
        batch.xfrc_applied[:, -1] = 9.81 * model.body_mass[-1] * fractions * np.repeat([1, 0.02], 3)
        before = {part: getattr(batch, part).copy() for part in ("qpos", "qvel")}
        problems = [batch.problem(world) for world in range(WRENCHES)]
        batch.step()
        cells = {
            "Solved to 1e-8, of 100": np.count_nonzero(batch.residual <= TOLERANCE),
            "Iterations": np.median(batch.iterations),
            "Residual (m/s)": np.median(batch.residual),
        }
        residuals = [
            papers_residual(problem, np.array(solved_impulses(batch, before, world)))
            for world, problem in enumerate(problems)
        ]
        cells |= {
            "Residual by the paper's measure": np.median(residuals),
            "The paper's residual": paper,
        }
        yield Figure(f"{name}, {solver}", cells, "Scene and solver")


def step_cost(scene: str) -> Figure:
    batch = open_scene(scene, dt=DT)
    batch.step(SETTLING_STEPS)
    seconds = seconds_of(batch.step, SETTLING_STEPS) / SETTLING_STEPS
    cells = {
        "Contacts": batch.ncon[0],
        "Step (ms)": 1e3 * seconds,
        "Iterations": batch.statistics().iterations_mean,
    }
    return Figure(scene, cells, "Scene, at default options")


def assembly(solver: str) -> Figure:
    batch = open_scene("nut_driver", keyframe="drive", solver=solver, dt=DT)
    batch.step(144)
    start = batch.qpos[0, -5]
    seconds = seconds_of(batch.step, 192) / 192
    cells = {
        "Travel of the nut (pitches)": (start - batch.qpos[0, -5]) / PITCH,
        "Step (ms)": 1e3 * seconds,
        "Missed steps (%)": 100 * batch.statistics().unconverged_steps / 336,
    }
    return Figure(solver, cells, "Solver that screws the nut on")


def piling(solver: str) -> Figure:
    batch = open_scene("dish_piling", keyframe="over_bowl", solver=solver)
    path = np.concatenate([np.linspace(*ends, 120) for ends in pairwise(batch.model.key_ctrl)])
    seconds = seconds_of(batch.rollout, path) / len(path)
    dishes = batch.qpos[0, -28:].reshape(4, 7)
    cells = {
        "Dishes on the pile": np.count_nonzero(
            np.linalg.norm(dishes[:, :2] - (0.5, 0), axis=1) < 0.03
        ),
        "Final speed (mm/s)": 1e3 * np.abs(batch.qvel[0, -24:].reshape(4, 6)[:, :3]).max(),
        "Step (ms)": 1e3 * seconds,
        "Missed steps (%)": 100 * batch.statistics().unconverged_steps / len(path),
    }
    return Figure(solver, cells, "Solver that piles the dishes")


def pouring(beads: int) -> Figure:
    model = edited("pouring", ('count="5" euler="0 0 72"', f'count="{beads // 9}" euler="0 0 72"'))
    leader, times = open_scene(model, keyframe="pour"), []
    for _ in range(5):
        leader.step(100)
        for solver in ("subadmm", "pgs", "canal"):
            batch = open_scene(model, solver=solver, iterations=10 if solver == "canal" else 100)
            batch.set_state(leader.get_state())
            times.append(solver_seconds(batch)[0])
    means = 1e3 * np.reshape(times, (-1, 3)).mean(axis=0)
    cells = dict(zip(("SubADMM (ms)", "PGS (ms)", "CANAL (ms)"), means, strict=True))
    return Figure(f"{beads}", cells, "Beads poured")


def quadrupeds(side: int, paper: float | str) -> Figure:
    batch = open_scene(edited("quadrupeds", ('count="3"', f'count="{side}"')))
    batch.step(400)
    fixed = open_scene(batch.model, solver="subadmm", iterations=100, tolerance=0)
    fixed.set_state(batch.get_state())
    cells = {"100 iterations (ms)": 1e3 * solver_seconds(fixed)[0], "In the paper (ms)": paper}
    return Figure(f"{side**3}", cells, "Quadrupeds")


def measure(setup: Setup) -> Iterator[Figure]:
    dry_nut = edited("nut", ('friction="0.01"', 'friction="0.2"'))
    yield from tight_fit("nut", dry_nut, (1e-8, "", 1e-8, 1e-4))
    yield from tight_fit("dishes", stiction.Model.load("dishes"), (1e-8, "", 1e-6, ""))
    yield from map(step_cost, ("nut", "dishes"))
    for experiment in (assembly, piling):
        yield from map(experiment, ("auto", "subadmm", "canal", "pgs"))
    yield from map(pouring, (9, 27, 45))
    yield quadrupeds(2, 0.435)
    yield quadrupeds(3, "")
