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
    deepest_overlap,
    edited_text,
    model_of,
    open_scene,
    seconds_of,
    solved_impulses,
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
    batch, times = open_scene(mat, keyframe="fold", tolerance=tolerance), []
    for _ in range(FOLD_STEPS // TIMED_EVERY):
        batch.step(TIMED_EVERY - 1)
        times.append(time_one_step(batch, library))
    rest, cond, pgs = np.mean(times, axis=0)
    cells = {
        "Iterations": batch.statistics().iterations_mean,
        "Solver's speed (times PGS)": pgs / cond,
        "Whole step's speed (times PGS)": (pgs + rest) / (cond + rest),
        "In the paper (times PGS)": 163,
    }
    return Figure(f"{tolerance:g}", cells, "Tolerance on the mat (m/s)")


def scaling(mat: stiction.Model) -> Iterator[Figure]:
    wide = stiction.Model.from_string(mat_text(240))
    cases: dict[str, tuple[stiction.Model, dict[str, Any]]] = {
        "as it is": (mat, {}),
        "on two threads": (mat, {"threads": 2}),
        "without acceleration": (mat, {"step_rule": "frobenius", "iterations": 100_000}),
        "ten times as wide": (wide, {}),
    }
    for name, (model, options) in cases.items():
        own, nodes = run(open_scene(model, keyframe="fold", **options), 100), model.nv // 3
        cells = {
            "Iterations": own.iterations,
            "Step for each node (µs)": 1e6 * own.seconds.mean() / nodes,
            "Memory (bytes/node)": own.bytes // nodes,
        }
        yield Figure(name, cells, "The mat's first second")


def mujoco_run(text: str, solver: str, steps: int) -> tuple[float, Floats]:
    """Returns the time and the final state with the discrete integrator, at the scene's step."""
    mujoco.set_mju_user_warning(len)  # This stops its log. A lambda would keep the module alive.
    text = text.replace('radius="0"', 'radius="0.0001"')
    options = f'<size memory="1G"/><option integrator="discrete" solver="{solver}"'
    model = mujoco.MjModel.from_xml_string(text.replace("<option", options))
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    return seconds_of(mujoco.mj_step, model, data, steps), data.qpos


def race(scene: str, key: str | None, steps: int) -> dict[str, tuple[float, Floats]]:
    """Returns each engine's shortest time, and its final state. We and MuJoCo's faster solver take
    three rounds in turn."""
    text, solvers = edited_text(scene), ["CG", "Newton"]
    best: dict[str, tuple[float, Floats]] = {}
    for _ in range(3):
        batch = open_scene(scene, keyframe=key)
        runs = {"Stiction": (seconds_of(batch.step, steps), batch.qpos[0].astype(float))}
        runs |= {f"MuJoCo, {solver}": mujoco_run(text, solver, steps) for solver in solvers}
        best |= {name: own for name, own in runs.items() if own[0] <= best.get(name, own)[0]}
        solvers = [min(solvers, key=lambda solver: best[f"MuJoCo, {solver}"][0])]
    return best


def against_mujoco() -> Iterator[Figure]:
    for scene, key, steps, column in (
        ("mat", "fold", FOLD_STEPS, "Final angle of the arm (rad)"),
        ("drape", None, 400, "Fall of the lowest node (m)"),
    ):
        runs = race(scene, key, steps)
        for engine, (seconds, qpos) in runs.items():
            cells = {
                "Step (ms)": 1e3 * seconds / steps,
                "Time (times ours)": seconds / runs["Stiction"][0],
                column: qpos[0] if key else -qpos[2::3].min(),
            }
            yield Figure(engine, cells, f"Engine on the {scene}")


def largest_error(name: str, key: str, steps: int) -> float:
    """Solves ten steps of a run again to 1e-7 m/s, and returns the nodes' largest difference."""
    options: dict[str, Any] = {"solver": "cond", "precision": "double", "threads": 2}
    batch, errors = open_scene(name, keyframe=key, **options), []
    tight = open_scene(name, tolerance=1e-7, iterations=20_000, **options)
    nodes = batch.node_pos, tight.node_pos
    for _ in range(10):
        batch.step(steps // 10 - 1)
        tight.set_state(batch.get_state())
        for own in (batch, tight):
            own.step()
            own.forward()
        errors.append(np.abs(nodes[0] - nodes[1]).max() / batch.options["dt"])
    return float(max(errors))


def convergence(name: str, key: str, steps: int, paper: int) -> Figure:
    batch = open_scene(name, keyframe=key, solver="cond", threads=2, listed_contacts=4000)
    overlap, half = deepest_overlap(batch, steps // 2), batch.statistics().iterations_mean
    overlap, totals = max(overlap, deepest_overlap(batch, steps // 2)), batch.statistics()
    cells = {
        "Iterations": totals.iterations_mean,
        "Iterations in the second half": 2 * totals.iterations_mean - half,
        "The paper's iterations": paper,
        "Missed steps (%)": 100 * totals.unconverged_steps / steps,
        "Largest true error (mm/s)": 1e3 * largest_error(name, key, steps),
        "Deepest overlap (mm)": overlap,
    }
    return Figure(name, cells, "Scene under COND")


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
    for gain, paper in ((1e3, 0.6131), (1e4, 0.0612), (1e5, 0.0061)):
        cells = {"Height error (mm)": sinking(gain), "In the paper (mm)": paper}
        yield Figure(f"{gain:,.0f}", cells, "Gain of a box's contacts")
    cells = {
        "Departure of an anisotropic box from maximal dissipation (m/s)": anisotropic_error(),
        "Error of the inverse contact force (mN)": 1e3 * inverse_error(),
    }
    yield Figure("double", cells, "Precision")
    yield from against_mujoco()
    yield convergence("mat", "fold", FOLD_STEPS, 40)
    yield convergence("soft_ball", "lift", 200, 38)
    yield convergence("cable", "wind", 1500, 18)
    yield convergence("soft_gripper", "lift", 200, 31)
    mat = stiction.Model.from_string(mat_text())
    for tolerance in (1e-4, 1e-3):
        yield compare_with_pgs(mat, library, tolerance)
    yield from scaling(mat)
