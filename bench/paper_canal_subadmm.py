"""Lee, Lee, Park, Yun and Lee, "Variations of Augmented Lagrangian for Robotic Multi-Contact
Simulation": the nut, the dishes, pouring, and dropped quadrupeds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

import stiction
from figures import Figure, Setup, edited, open_scene, seconds_of, solver_seconds

WRENCHES, TOLERANCE, SETTLING_STEPS, PITCH = 100, 1e-8, 100, 0.005
ITERATIONS = {"canal": 100, "subadmm": 5000, "pgs": 5000}


def under_wrenches(scene: str, solver: str) -> stiction.Batch:
    """Takes one cold step from rest, with up to half its weight on the last body, at 2 cm."""
    options: dict[str, Any] = {"precision": "double", "tolerance": TOLERANCE}
    settled = open_scene(scene, solver="canal", **options)
    settled.step(SETTLING_STEPS)
    batch = open_scene(
        scene,
        WRENCHES,
        solver=solver,
        iterations=ITERATIONS[solver],
        exact_residual=True,
        **options,
    )
    batch.qpos[:] = settled.qpos
    fractions = np.random.default_rng(0).uniform(-0.5, 0.5, (WRENCHES, 6))
    batch.xfrc_applied[:, -1] = (
        9.81 * batch.model.body_mass[-1] * fractions * np.repeat([1, 0.02], 3)
    )
    batch.step()
    return batch


def tight_fit(scene: str, papers: tuple[str, str, str]) -> Iterator[Figure]:
    for solver, paper in zip(ITERATIONS, papers, strict=True):
        batch = under_wrenches(scene, solver)
        reached = np.count_nonzero(batch.residual <= TOLERANCE)
        figures = {
            "Solved to 1e-8, of 100": reached,
            "Median residual (m/s)": np.median(batch.residual),
            "Median iterations": np.median(batch.iterations),
        }
        yield Figure(f"{scene}, {solver}", figures, paper, "Scene and solver")
    batch = open_scene(scene)
    batch.step(SETTLING_STEPS)
    solver_part, rest = solver_seconds(batch, 200)
    figures = {
        "Contacts": batch.ncon[0],
        "Step (ms)": 1e3 * (solver_part + rest),
        "Solver (ms)": 1e3 * solver_part,
    }
    paper = "about 120 contacts" if scene == "nut" else ""
    yield Figure(scene, figures, paper, "Scene, at default options")


def assembly() -> Iterator[Figure]:
    batch, solving = open_scene("nut_driver", keyframe="drive"), []
    batch.step(300)
    start = batch.qpos[0, -5]
    for _ in range(20):
        batch.step(19)
        solving.append(solver_seconds(batch)[0])
    travel = (start - batch.qpos[0, -5]) / PITCH
    yield Figure("Travel of a nut that an arm screws on (pitches)", travel, "succeeds")
    yield Figure("Solver's time in a step of that scene (ms)", 1e3 * np.mean(solving), "0.5")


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
    figures = dict(zip(("SubADMM (ms)", "PGS (ms)", "CANAL (ms)"), means, strict=True))
    return Figure(f"{beads}", figures, "has the same order", "Beads poured")


def admm_seconds(problem: stiction.Problem, rows: Any) -> float:
    """Times ADMM's linear algebra on these rows in SciPy: one factorisation and 100 solves."""

    def run() -> None:
        factors = scipy.sparse.linalg.splu((problem.A.to_scipy() + rows.T @ rows).tocsc())
        columns, x = rows.T.tocsr(), np.array(problem.b)
        for _ in range(100):
            x = factors.solve(problem.b + columns @ (rows @ x))

    return min(seconds_of(run) for _ in range(5))


def quadrupeds(side: int) -> Figure:
    """Times dropped quadrupeds. The subsystem form splits each row into one part for each robot."""
    batch = open_scene(edited("quadrupeds", ('count="3"', f'count="{side}"')))
    batch.step(400)
    problem = batch.problem()
    whole = problem.J.to_scipy().tocoo()
    robot = whole.col // (batch.model.nv // side**3)
    _, part = np.unique(whole.row * side**3 + robot, return_inverse=True)
    cut = scipy.sparse.csr_array((whole.data, (part, whole.col)))
    fixed = open_scene(batch.model, solver="subadmm", iterations=100, tolerance=0)
    fixed.set_state(batch.get_state())
    figures = {
        "100 iterations (ms)": 1e3 * solver_seconds(fixed)[0],
        "Speed-up from subsystems, in SciPy": admm_seconds(problem, whole.tocsr())
        / admm_seconds(problem, cut),
    }
    milliseconds, speedup = {2: (0.435, 2.78), 3: ("not given", 3.63)}[side]
    paper = {"Paper's time (ms)": milliseconds, "Paper's speed-up": speedup}
    return Figure(f"{side**3}", figures, paper, "Quadrupeds")


def measure(setup: Setup) -> Iterator[Figure]:
    yield from tight_fit("nut", ("reaches 1e-8", "reaches 1e-8", "stalls near 1e-4"))
    yield from assembly()
    yield from tight_fit(
        "dishes",
        ("solves all in about 10 iterations, with 30.55 Newton steps", "reaches about 1e-6", ""),
    )
    yield from map(pouring, (9, 27, 45))
    yield from map(quadrupeds, (2, 3))
