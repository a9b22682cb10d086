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

FOLD_STEPS, RACE_EVERY, MOST_SWEEPS = 400, 40, 20_000
FLOOR = '<geom name="floor" type="plane" size="0 0 1" friction=".2"/>'
BOX = '<geom name="box" type="box" size=".1 .1 .1" mass=".5" friction=".2"/>'


class Run(NamedTuple):
    seconds: Floats  # of each step
    iterations: float
    bytes: int


class Rows(ctypes.Structure):
    _fields_ = [("shape", ctypes.c_int * 2), ("parts", ctypes.c_void_p * 3)]


class Local(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_int * 2), ("parts", ctypes.c_void_p * 4)]


def pointer_to(kind: Any, sizes: tuple[int, int], *arrays: NDArray[Any]) -> Any:
    return ctypes.byref(kind(sizes, tuple(array.ctypes.data for array in arrays)))


class Delassus:
    """A problem's local form, from delassus.c."""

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
        return int(self.library.sweep_until(local, ctypes.c_double(residual), MOST_SWEEPS))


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
    """Of the step just taken: the warm start of the same problem, posed again."""
    after = batch.get_state()
    for name, values in before.items():
        getattr(batch, name)[:] = values
    impulses = batch.problem().guess
    batch.set_state(after)
    return impulses


def race_one_step(batch: stiction.Batch, library: ctypes.CDLL) -> list[float]:
    """Both solvers get the same problem and warm start."""
    before = {name: getattr(batch, name).copy() for name in ("qpos", "qvel", "act")}
    problem, (cond, rest) = batch.problem(), solver_seconds(batch)
    start = time.perf_counter()
    local = Delassus(library, problem)
    pgs = time.perf_counter() - start
    residual = local.residual(solved_impulses(batch, before))
    return [rest, cond, pgs + seconds_of(local.sweeps_until, residual, problem.guess)]


def race_pgs(mat: stiction.Model, library: ctypes.CDLL, tolerance: float) -> Figure:
    options: dict[str, Any] = {"keyframe": "fold", "tolerance": tolerance}
    batch, races = open_scene(mat, **options), []
    for _ in range(FOLD_STEPS // RACE_EVERY):
        batch.step(RACE_EVERY - 1)
        races.append(race_one_step(batch, library))
    rest, cond, pgs = np.mean(races, axis=0)
    listing = open_scene(mat, threads=2, listed_contacts=4000, **options)
    overlap = deepest_overlap(listing, FOLD_STEPS)
    return Figure(
        f"Mat at a tolerance of {tolerance:g}: iterations; overlap in mm; times faster than PGS on "
        "a Delassus matrix; the same with the rest of the step",
        [listing.statistics().iterations_mean, overlap, pgs / cond, (pgs + rest) / (cond + rest)],
        "40; 0.0033; 163",
    )


def deepest_overlap(batch: stiction.Batch, steps: int) -> float:
    """In mm."""
    gaps, deepest = batch.contact_dist, 0.0
    for _ in range(steps):
        batch.step()
        deepest = max(deepest, -1e3 * gaps[0, : batch.ncon[0]].min(initial=0))
    return deepest


def folding(mat: stiction.Model) -> Iterator[Figure]:
    two = run(open_scene(mat, keyframe="fold", threads=2), FOLD_STEPS)
    yield Figure("Mat: ms for a step of 10 ms on two threads", 1e3 * two.seconds.mean())
    plain = run(open_scene(mat, keyframe="fold", step_rule="frobenius", iterations=100_000), 100)
    one = run(open_scene(mat, keyframe="fold"), 100)
    yield Figure(
        "Times the iterations without Chebyshev's acceleration",
        plain.iterations / one.iterations,
        "2.2 to 5.0",
    )
    wide = run(open_scene(stiction.Model.from_string(mat_text(240)), keyframe="fold"), 100)
    yield Figure(
        "Time and memory for each node, at ten times the nodes",
        [wide.seconds.sum() / one.seconds.sum() / 10, wide.bytes / one.bytes / 10],
        "linear",
    )
    many, alone = (run(open_scene(mat, n, keyframe="fold", threads=2), 25) for n in (64, 1))
    yield Figure("64 mats against one", many.seconds.sum() / alone.seconds.sum())
    yield Figure(
        "Seconds for the first second on one thread: ours; MuJoCo's; its longest stable step in ms",
        [one.seconds.sum(), *mujoco_second()],
    )


def mujoco_second() -> tuple[float, float]:
    """Its elasticity is explicit, so it gets the longest of these steps at which it stays calm."""
    mujoco.set_mju_user_warning(len)  # or it writes a log; a lambda would keep this module alive
    text = mat_text().replace('radius="0"', 'radius="0.0001"')
    model = mujoco.MjModel.from_xml_string(text.replace("<option", '<size memory="1G"/><option'))
    model.opt.solver = mujoco.mjtSolver.mjSOL_CG
    for step in (1e-2, 5e-3, 2e-3, 1e-3, 5e-4, 2e-4, 1e-4):
        model.opt.timestep, data = step, mujoco.MjData(model)
        mujoco.mj_resetDataKeyframe(model, data, 0)
        start, calm = time.perf_counter(), True
        while calm and data.time < 1 - step / 2:
            mujoco.mj_step(model, data)
            calm = not data.warning.number.any() and np.abs(data.qvel).max() < 10
        if calm:
            return time.perf_counter() - start, 1e3 * step
    return np.nan, np.nan


def other_scene(name: str, key: str, steps: int, paper: str, library: ctypes.CDLL) -> Figure:
    """The paper's ratios are to whole solvers, and ours to a dense matrix that they could use."""
    batch = open_scene(name, keyframe=key, threads=2, listed_contacts=4000)
    overlap, totals = deepest_overlap(batch, steps), batch.statistics()
    alone = open_scene(name, precision="double")
    alone.set_state(batch.get_state())
    assembly = seconds_of(Delassus, library, alone.problem())
    return Figure(
        f"{name}: iterations; % of steps unconverged; overlap in mm; times faster than "
        "forming a dense Delassus matrix",
        [
            totals.iterations_mean,
            100 * totals.unconverged_steps / steps,
            overlap,
            assembly / solver_seconds(alone)[0],
        ],
        paper,
    )


def sinking(gain: float) -> float:
    """In mm. The paper has no gap term, so the box is put back on the floor after each step."""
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
    yield Figure(
        "Box, z error in mm at gains of 1e3; 1e4; 1e5",
        [sinking(gain) for gain in (1e3, 1e4, 1e5)],
        "0.6131; 0.0612; 0.0061",
    )
    yield Figure(
        "Anisotropic box: m/s off maximal dissipation, in a step", anisotropic_error(), "follows it"
    )
    yield Figure("Inverse contact force, error in mN", 1e3 * inverse_error(), "0.1 to 0.5")
    mat = stiction.Model.from_string(mat_text())
    for tolerance in (1e-4, 1e-3):
        yield race_pgs(mat, library, tolerance)
    yield from folding(mat)
    yield other_scene("soft_ball", "lift", 100, "38; overlap 0.0058; 80 times APGD", library)
    yield other_scene("cable", "wind", 1500, "18; 46 times its rival", library)
    yield other_scene("soft_gripper", "lift", 100, "31; 30 times its rival", library)
