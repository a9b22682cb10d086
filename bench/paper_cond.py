"""Lee, Lee and Lee, "Large-Dimensional Multibody Dynamics Simulation Using Contact Nodalization and
Diagonalization": the box, the folding mat, and the other soft scenes."""

import ctypes
import os
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

import stiction
from figures import (
    Figure,
    Floats,
    Setup,
    edited_text,
    model_of,
    open_scene,
    seconds_of,
    solver_seconds,
)

FOLD_STEPS, TIMED_EVERY, MAX_SWEEPS = 400, 40, 20_000
FLOOR = '<geom name="floor" type="plane" size="0 0 1" friction=".2"/>'
BOX = '<geom name="box" type="box" size=".1 .1 .1" mass=".5" friction=".2"/>'


class Run(NamedTuple):
    seconds: Floats  # This has the time of each step.
    iterations: float
    bytes: int


class Rows(ctypes.Structure):
    _fields_ = [("shape", ctypes.c_int * 2), ("parts", ctypes.c_void_p * 3)]


class Local(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_int * 2), ("parts", ctypes.c_void_p * 4)]


def pointer_to(kind: Any, sizes: tuple[int, int], *arrays: NDArray[Any]) -> Any:
    return ctypes.byref(kind(sizes, tuple(array.ctypes.data for array in arrays)))


class Delassus:
    """Holds a problem's local form, which delassus.c assembles."""

    def __init__(self, library: ctypes.CDLL, problem: stiction.Problem) -> None:
        self.library, self.mu = library, np.array(problem.mu)
        rows, b = problem.J.shape[0], np.array(problem.b)
        A, J = (
            pointer_to(Rows, m.shape, m.indptr, m.indices, m.data) for m in (problem.A, problem.J)
        )
        whole = np.zeros((rows + 1, rows))
        library.assemble_delassus(A, J, b.ctypes, whole.ctypes)
        self.G, self.q = whole[:-1], whole[-1] + np.array(problem.e)
        library.exact_residual.restype = ctypes.c_double

    def _start_at(self, impulses: Any) -> Any:
        self.impulses = np.array(impulses)
        self.u = self.G @ self.impulses + self.q
        sizes = (len(self.q), len(self.mu))
        return pointer_to(Local, sizes, self.G, self.mu, self.impulses, self.u)

    def residual(self, impulses: Any) -> float:
        return float(self.library.exact_residual(self._start_at(impulses)))

    def sweeps_until(self, residual: float, guess: Any) -> int:
        local = self._start_at(guess)
        return int(self.library.sweep_until(local, ctypes.c_double(residual), MAX_SWEEPS))


def mat_text(width: int = 24) -> str:
    """The arm's drive grows with the mat, so that all fold alike."""
    scale = width / 24
    return edited_text(
        "mat",
        ('count="31 24 2"', f'count="31 {width} 2"'),
        ('30 23 1"', f'30 {width - 1} 1"'),
        ('mass="0.35"', f'mass="{0.35 * scale}"'),
        ('damping="2"', f'damping="{2 * scale}"'),
        ('kp="10"', f'kp="{10 * scale}"'),
    )


def run(batch: stiction.Batch, steps: int) -> Run:
    seconds = np.array([seconds_of(batch.step) for _ in range(steps)])
    totals = batch.statistics()
    return Run(seconds, totals.iterations_mean, totals.bytes)


def solved_impulses(batch: stiction.Batch, before: dict[str, Any]) -> Any:
    """Returns the last step's impulses, which are the warm start of that problem posed again."""
    after = batch.get_state()
    for name, values in before.items():
        getattr(batch, name)[:] = values
    impulses = batch.problem().guess
    batch.set_state(after)
    return impulses


def time_one_step(batch: stiction.Batch, library: ctypes.CDLL) -> list[float]:
    """Both solvers get the same problem and warm start."""
    before = {name: getattr(batch, name).copy() for name in ("qpos", "qvel", "act")}
    problem, (cond, rest) = batch.problem(), solver_seconds(batch)
    start = time.perf_counter()
    local = Delassus(library, problem)
    pgs = time.perf_counter() - start
    residual = local.residual(solved_impulses(batch, before))
    return [rest, cond, pgs + seconds_of(local.sweeps_until, residual, problem.guess)]


def compare_with_pgs(mat: stiction.Model, library: ctypes.CDLL, tolerance: float) -> Figure:
    options: dict[str, Any] = {"keyframe": "fold", "tolerance": tolerance}
    batch, times = open_scene(mat, **options), []
    for _ in range(FOLD_STEPS // TIMED_EVERY):
        batch.step(TIMED_EVERY - 1)
        times.append(time_one_step(batch, library))
    rest, cond, pgs = np.mean(times, axis=0)
    listing = open_scene(mat, threads=2, listed_contacts=4000, **options)
    penetration = deepest_penetration(listing, FOLD_STEPS)
    figures = {
        "Iterations": listing.statistics().iterations_mean,
        "Penetration (mm)": penetration,
        "Solver's speed (times PGS)": pgs / cond,
        "Whole step's speed (times PGS)": (pgs + rest) / (cond + rest),
    }
    return Figure(f"{tolerance:g}", figures, paper_figures(40, 0.0033, 163), "Tolerance on the mat")


def paper_figures(
    iterations: int, penetration: float | str, speedup: float | str
) -> dict[str, Any]:
    return {
        "Paper's iterations": iterations,
        "Paper's penetration (mm)": penetration,
        "Paper's speed-up": speedup,
    }


def deepest_penetration(batch: stiction.Batch, steps: int) -> float:
    """Takes steps, and returns the deepest penetration in mm."""
    gaps, deepest = batch.contact_dist, 0.0
    for _ in range(steps):
        batch.step()
        deepest = max(deepest, -1e3 * gaps[0, : batch.ncon[0]].min(initial=0))
    return deepest


def folding(mat: stiction.Model) -> Iterator[Figure]:
    two = run(open_scene(mat, keyframe="fold", threads=2), FOLD_STEPS)
    yield Figure("Time for a 10 ms step of the mat, on two threads (ms)", 1e3 * two.seconds.mean())
    plain = run(open_scene(mat, keyframe="fold", step_rule="frobenius", iterations=100_000), 100)
    one = run(open_scene(mat, keyframe="fold"), 100)
    yield Figure(
        "Iterations without Chebyshev's acceleration (times those with it)",
        plain.iterations / one.iterations,
        "2.2 to 5.0",
    )
    wide = run(open_scene(stiction.Model.from_string(mat_text(240)), keyframe="fold"), 100)
    for what, ratio in (
        ("Time", wide.seconds.sum() / one.seconds.sum()),
        ("Memory", wide.bytes / one.bytes),
    ):
        yield Figure(
            f"{what} for each node, with ten times the nodes (ratio)", ratio / 10, "linear"
        )
    many, alone = (run(open_scene(mat, n, keyframe="fold", threads=2), 25) for n in (64, 1))
    yield Figure("Time for 64 mats (times that for one)", many.seconds.sum() / alone.seconds.sum())
    seconds, step = mujoco_second()
    yield Figure("Time for the mat's first second, on one thread (s)", one.seconds.sum())
    yield Figure("The same in MuJoCo (s)", seconds)
    yield Figure("MuJoCo's longest stable step on the mat (ms)", step)


def mujoco_second() -> tuple[float, float]:
    """Returns MuJoCo's time and its longest stable step, which its explicit elasticity limits."""
    mujoco.set_mju_user_warning(len)  # This stops its log. A lambda would keep the module alive.
    text = mat_text().replace('radius="0"', 'radius="0.0001"')
    model = mujoco.MjModel.from_xml_string(text.replace("<option", '<size memory="1G"/><option'))
    model.opt.solver = mujoco.mjtSolver.mjSOL_CG
    for step in (1e-2, 5e-3, 2e-3, 1e-3, 5e-4, 2e-4, 1e-4):
        model.opt.timestep, data = step, mujoco.MjData(model)
        mujoco.mj_resetDataKeyframe(model, data, 0)
        start, is_stable = time.perf_counter(), True
        while is_stable and data.time < 1 - step / 2:
            mujoco.mj_step(model, data)
            is_stable = not data.warning.number.any() and np.abs(data.qvel).max() < 10
        if is_stable:
            return time.perf_counter() - start, 1e3 * step
    return np.nan, np.nan


def other_scene(
    name: str, key: str, steps: int, paper: dict[str, Any], library: ctypes.CDLL
) -> Figure:
    """The paper's ratios are to whole solvers, and ours to a dense matrix that they could use."""
    batch = open_scene(name, keyframe=key, threads=2, listed_contacts=4000)
    penetration, totals = deepest_penetration(batch, steps), batch.statistics()
    alone = open_scene(name, precision="double")
    alone.set_state(batch.get_state())
    assembly = seconds_of(Delassus, library, alone.problem())
    figures = {
        "Iterations": totals.iterations_mean,
        "Unconverged steps (%)": 100 * totals.unconverged_steps / steps,
        "Penetration (mm)": penetration,
        "Speed (times forming a dense Delassus matrix)": assembly / solver_seconds(alone)[0],
    }
    return Figure(name, figures, paper, "Scene")


def sinking(gain: float) -> float:
    """Returns the mean error in mm. The paper has no position bias, so steps reset the height."""
    model = model_of(f'{FLOOR}<body pos="0 0 .1"><freejoint/>{BOX}</body>')
    tight: dict[str, Any] = {"precision": "double", "tolerance": 1e-10, "iterations": 100_000}
    batch, sunk = (
        open_scene(model, dt=0.01, integrator="midpoint", softness=1 / gain, **tight),
        [0.0],
    )
    batch.qfrc_applied[0, 1] = 2
    for _ in range(100):
        batch.step()
        sunk.append(sunk[-1] + 0.1 - batch.qpos[0, 2])
        batch.qpos[0, 2:] = 0.1, 1, 0, 0, 0
    return 1e3 * float(np.mean(sunk))


def anisotropic_error() -> float:
    """Maximal dissipation slows a box by g mu_k^2 v_k / |mu v| along each axis."""
    slides = "".join(f'<joint type="slide" axis="{axis}"/>' for axis in ("1 0 0", "0 1 0", "0 0 1"))
    pair = '<contact><pair geom1="floor" geom2="box" friction=".1 .4"/></contact>'
    model = model_of(f'{FLOOR}<body pos="0 0 .1">{slides}{BOX}</body>', pair)
    batch = open_scene(model, solver="cond", precision="double", dt=0.01, tolerance=1e-7)
    batch.qvel[0, :2], mu = 1, np.array([0.4, 0.1])
    v = batch.rollout(np.zeros((40, 0)))["qvel"][0, :, :2]
    loss = 0.01 * 9.81 * mu**2 * v[1:] / np.linalg.norm(mu * v[1:], axis=1, keepdims=True)
    return float(np.abs(np.diff(v, axis=0) + loss).max())


def inverse_error() -> float:
    batch = open_scene(
        "soft_ball",
        cone="convex",
        softness=1e-3,
        precision="double",
        tolerance=1e-7,
        iterations=10_000,
    )
    forces, start = batch.contact_force, batch.get_state()
    batch.step()
    found, after = forces.copy(), batch.qvel.copy()
    batch.set_state(start)
    batch.inverse_contact(after)
    return float(np.abs(forces - found).max())


def measure(setup: Setup) -> Iterator[Figure]:
    library = ctypes.CDLL(os.fspath(setup.build / "libstiction_delassus.so"))
    for gain, paper in ((1e3, "0.6131"), (1e4, "0.0612"), (1e5, "0.0061")):
        yield Figure(f"Height error of a box at a gain of {gain:,.0f} (mm)", sinking(gain), paper)
    yield Figure(
        "Departure of an anisotropic box from maximal dissipation, in a step (m/s)",
        anisotropic_error(),
        "follows it",
    )
    yield Figure("Error of the inverse contact force (mN)", 1e3 * inverse_error(), "0.1 to 0.5")
    mat = stiction.Model.from_string(mat_text())
    for tolerance in (1e-4, 1e-3):
        yield compare_with_pgs(mat, library, tolerance)
    yield from folding(mat)
    yield other_scene("soft_ball", "lift", 100, paper_figures(38, 0.0058, "80, over APGD"), library)
    yield other_scene("cable", "wind", 1500, paper_figures(18, "", 46), library)
    yield other_scene("soft_gripper", "lift", 100, paper_figures(31, "", 30), library)
