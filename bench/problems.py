"""Plots each solver's residual against time, and times FCLIB files beside Siconos.

For such problems `auto` is a portfolio of methods, which no batch runs.

Times are CPU time on one thread. Siconos needs a build that found it (Debian's
libsiconos-numerics-dev).
"""

import ctypes
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import scipy.sparse
import scipy.sparse.linalg

import stiction
from figures import Figure, Setup

TOLERANCE, MAX_SECONDS = 1e-8, 10
SICONOS_SOLVERS = ("NSGS", "ADMM", "Newton")
METHODS: dict[str, stiction.SolveOptions] = {
    "auto": {},
    "canal": {"solver": "canal"},
    "subadmm": {"solver": "subadmm"},
    "newton": {"solver": "newton"},
    "newton, min-map": {"solver": "newton", "complementarity": "minimum-map"},
    "pgs": {"solver": "pgs"},
    "pgj": {"solver": "pgj"},
    "apgd (convex)": {"solver": "apgd", "cone": "convex"},
}


def timed_solve(problem: stiction.Problem, **options: Any) -> tuple[stiction.Solution, float]:
    start = time.process_time()
    found = stiction.solve(problem, **options)
    return found, time.process_time() - start


def pushed_problem(model: stiction.Model, steps: int, speed: float) -> stiction.Problem:
    """Returns the next problem of a model at rest that gets random velocities, with no guess."""
    batch = stiction.Batch(model, backend="cpu", precision="double", dt=1 / 240)
    batch.reset(keyframe=0 if model.nu else None)
    batch.step(steps)
    batch.qvel = batch.qvel + np.random.default_rng(0).uniform(-speed, speed, model.nv)
    return replace(batch.problem(), guess=None)


def free_bodies(geoms: list[tuple[Any, str]], walls: str = "") -> stiction.Model:
    bodies = "".join(
        f'<body pos="{x} {y} {z}"><freejoint/><geom {geom}/></body>' for (x, y, z), geom in geoms
    )
    return stiction.Model.from_string(
        '<mujoco><default><geom friction=".5" size="0 0 1"/></default>'
        f'<worldbody><geom type="plane"/>{walls}{bodies}</worldbody></mujoco>'
    )


def scenes() -> dict[str, stiction.Problem]:
    cubes = [
        ((0, 0, 0.05 + 0.1 * i), f'type="box" size=".05 .05 .05" mass="{mass}"')
        for i, mass in enumerate((0.1, 0.1, 0.1, 100))
    ]
    grid = np.array([(i % 3 - 1, i // 3 % 3 - 1, 0.85 * (i // 9) + 0.42) for i in range(50)])
    places = 0.12 * grid + np.random.default_rng(0).uniform(-0.009, 0.009, (50, 3)) * (1, 1, 0)
    walls = "".join(
        f'<geom type="plane" pos="{-0.18 * x} {-0.18 * y} 0" zaxis="{x} {y} 0"/>'
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))
    )
    pile = free_bodies([(place, 'size=".05"') for place in places], walls)
    return {
        "a quadruped": pushed_problem(stiction.Model.load("quadruped"), 120, 0.02),
        "100 kg on three cubes of 0.1 kg": pushed_problem(free_bodies(cubes), 0, 0.002),
        "a pile of 50 spheres": pushed_problem(pile, 480, 0.002),
    }


def plot(path: Path, seconds: float) -> None:
    figure, axes = plt.subplots(1, 3, figsize=(11, 3.3), sharey=True, layout="constrained")
    for axis, (title, problem) in zip(axes, scenes().items(), strict=True):
        for name, options in METHODS.items():
            found, spent = timed_solve(problem, tolerance=1e-10, time_limit=seconds, **options)
            times = found.history.seconds * spent / found.seconds
            best = np.maximum(np.minimum.accumulate(found.history.residual), 1e-11)
            axis.loglog(times, best, label=name, linewidth=2.2 if name == "auto" else 1.2)
        axis.set(title=title, xlabel="CPU seconds", xlim=(1e-4, seconds), ylim=(1e-10, 1))
    axes[0].set_ylabel("least residual so far (m/s)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=75)


def condensed(problem: stiction.Problem) -> tuple[Any, Any]:
    """Returns W and q of the problem's local form."""
    if problem.W is not None:
        return problem.W.to_scipy(), problem.e
    mass, rows = problem.A.to_scipy().tocsc(), problem.J.to_scipy()
    if mass.nnz == mass.shape[0]:
        response = scipy.sparse.diags_array(1 / mass.diagonal()) @ rows.T
    else:
        response = scipy.sparse.csc_array(scipy.sparse.linalg.splu(mass).solve(rows.T.toarray()))
    return rows @ response, response.T @ problem.b + problem.e


def error_of(problem: stiction.Problem, reactions: Any) -> float:
    if not np.isfinite(reactions).all():
        return np.inf
    return float(stiction.solve(problem, guess=reactions, tolerance=1e300).error)


class Siconos:
    def __init__(self, library: Path) -> None:
        self.call = ctypes.CDLL(os.fspath(library.resolve())).siconos_solve
        self.call.restype = ctypes.c_double

    def time_to_tolerance(
        self, problem: stiction.Problem, solver: int, seconds: float
    ) -> tuple[float, float]:
        """Returns the time and error of the first run that meets the tolerance, or of the last.

        Siconos has no time limit, so runs get ever more iterations. Its error is over
        max(|q|, |r|, |u|), so its tolerance is tightened to mean the same as ours.
        """
        delassus, q = condensed(problem)
        blocks = scipy.sparse.bsr_array(delassus, blocksize=(3, 3))
        blocks.sort_indices()
        arrays = [blocks.indptr.astype(np.int32), blocks.indices.astype(np.int32)]
        arrays += [blocks.data.transpose(0, 2, 1).copy(), np.array(q), np.array(problem.mu)]
        iterations, tolerance = 25, TOLERANCE
        while True:
            reactions = np.zeros(len(q))
            spent = self.call(
                *(len(q) // 3, *(array.ctypes for array in arrays), solver, iterations),
                *(ctypes.c_double(tolerance), reactions.ctypes),
            )
            error = error_of(problem, reactions)
            growth = min(8, seconds / max(spent, 1e-6))
            if error <= TOLERANCE or growth < 1.5 or iterations > 1e8:
                return spent, error
            iterations = int(iterations * growth)
            largest = max(np.linalg.norm(x) for x in (q, reactions, delassus @ reactions + q))
            tolerance = np.fmin(TOLERANCE * np.linalg.norm(q) / largest / 2, TOLERANCE)


def measure(setup: Setup) -> Iterator[Figure]:
    plot(setup.out / "residuals.png", 1)
    library = setup.build / "libstiction_siconos.so"
    siconos = Siconos(library) if library.exists() else None
    peers = [f"Siconos {name}" for name in SICONOS_SOLVERS] if siconos else []
    for path in sorted(setup.fclib.glob("*.hdf5")) if setup.fclib else ():
        problem = stiction.Problem.load(path)
        found, spent = timed_solve(problem, measure="error", time_limit=MAX_SECONDS)
        runs = [(spent, found.error)]
        runs += [
            siconos.time_to_tolerance(problem, k, MAX_SECONDS) for k in range(len(peers)) if siconos
        ]
        times = {
            f"{name} (ms)": 1e3 * seconds if error <= TOLERANCE else np.nan
            for name, (seconds, error) in zip(("`auto` portfolio", *peers), runs, strict=True)
        }
        yield Figure(path.stem, {"Contacts": np.size(problem.mu), **times}, table="Problem")
