#!/usr/bin/env python3
"""COND on the folding mat: against PGS on the Delassus matrix, real time, Chebyshev's acceleration,
growth with nodes and worlds, and MuJoCo. Then the other scenes of its paper."""

import argparse
import ctypes
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

import stiction

PROJECT = Path(__file__).resolve().parents[1]
FOLD_STEPS, RACE_EVERY, MOST_SWEEPS = 400, 40, 20_000
Floats = NDArray[np.float64]


class Run(NamedTuple):
    seconds: Floats  # of each step
    iterations: float
    unconverged: float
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
    text, scale = (PROJECT / "scenes/mat.xml").read_text(), width / 24
    for old, new in (
        ('count="31 24 2"', f'count="31 {width} 2"'),
        ('30 23 1"', f'30 {width - 1} 1"'),
        ('mass="0.35"', f'mass="{0.35 * scale}"'),
        ('damping="2"', f'damping="{2 * scale}"'),
        ('kp="10"', f'kp="{10 * scale}"'),
    ):
        assert old in text
        text = text.replace(old, new)
    return text


def open_scene(model: stiction.Model, key: str, worlds: int = 1, **options: Any) -> stiction.Batch:
    return stiction.Batch(model, worlds, keyframe=key, backend="cpu", **{"threads": 1, **options})


def seconds_of_step(batch: stiction.Batch) -> float:
    start = time.perf_counter()
    batch.step()
    return time.perf_counter() - start


def run(batch: stiction.Batch, steps: int) -> Run:
    seconds = np.array([seconds_of_step(batch) for _ in range(steps)])
    totals = batch.statistics()
    missed = totals.unconverged_steps / totals.world_steps
    return Run(seconds, totals.iterations_mean, missed, totals.bytes)


def solved_impulses(batch: stiction.Batch, before: dict[str, Any]) -> Any:
    """Of the step just taken: the warm start of the same problem, posed again."""
    after = batch.get_state()
    for name, values in before.items():
        getattr(batch, name)[:] = values
    impulses = batch.problem().guess
    batch.set_state(after)
    return impulses


def seconds_from(batch: stiction.Batch, state: Any) -> float:
    batch.set_state(state)
    return seconds_of_step(batch)


def race_one_step(batch: stiction.Batch, idle: stiction.Batch, library: ctypes.CDLL) -> Floats:
    """Both solvers get the same problem. `idle` takes one iteration, and so times all but COND."""
    before = {name: getattr(batch, name).copy() for name in ("qpos", "qvel", "act")}
    problem, state = batch.problem(), batch.get_state()
    rest, whole = (min(seconds_from(b, state) for _ in range(3)) for b in (idle, batch))
    start = time.perf_counter()
    local = Delassus(library, problem)
    assembly = time.perf_counter() - start
    residual = local.residual(solved_impulses(batch, before))
    start = time.perf_counter()
    sweeps = local.sweeps_until(residual, problem.guess)
    sweeping = time.perf_counter() - start
    return np.array([rest, whole - rest, assembly, sweeping, sweeps, residual, len(local.mu)])


def race_pgs(model: stiction.Model, library: ctypes.CDLL) -> None:
    batch, races = open_scene(model, "fold", precision="double"), []
    idle = open_scene(model, "fold", precision="double", iterations=1)
    for _ in range(FOLD_STEPS // RACE_EVERY):
        batch.step(RACE_EVERY - 1)
        races.append(race_one_step(batch, idle, library))
    rest, cond, assembly, sweeping, sweeps, residual, contacts = np.mean(races, axis=0)
    pgs = assembly + sweeping
    print(
        f"{contacts:.0f} contacts, to a residual of {residual:.1e} m/s: COND {1e3 * cond:.1f} ms; "
        f"the Delassus matrix {1e3 * assembly:.0f} ms and {sweeps:.0f} sweeps "
        f"{1e3 * sweeping:.0f} ms, {pgs / cond:.0f} times as long (paper: 163), or "
        f"{(pgs + rest) / (cond + rest):.0f} times with the other {1e3 * rest:.1f} ms of a step"
    )


def report_overlap(model: stiction.Model) -> None:
    batch, deepest = open_scene(model, "fold", threads=2, listed_contacts=4000), []
    gaps = batch.contact_dist
    for _ in range(FOLD_STEPS):
        batch.step()
        deepest.append(-1e3 * gaps[0, : batch.ncon[0]].min(initial=0))
    print(
        f"deepest overlap of a step: {np.mean(deepest):.4f} mm on average (paper: 0.0033), "
        f"{max(deepest):.4f} mm at most"
    )


def report_speed(model: stiction.Model) -> Run:
    two = run(open_scene(model, "fold", threads=2), FOLD_STEPS)
    print(
        f"two threads: {1e3 * two.seconds.mean():.1f} ms for a step of 10 ms, and "
        f"{1e3 * two.seconds.reshape(-1, 100).mean(axis=1).max():.1f} ms in the slowest second; "
        f"{two.iterations:.0f} iterations, {two.unconverged:.1%} of steps unconverged"
    )
    plain = run(open_scene(model, "fold", stepping="frobenius", iterations=100_000), 100)
    fast = run(open_scene(model, "fold"), 100)
    print(
        f"the first second without Chebyshev: {plain.iterations:.0f} iterations, "
        f"{plain.iterations / fast.iterations:.1f} times as many (paper: 2.2 to 5.0)"
    )
    return fast


def report_growth(model: stiction.Model, one: Run) -> None:
    wide = run(open_scene(stiction.Model.from_string(mat_text(240)), "fold"), len(one.seconds))
    print(
        f"ten times the nodes: {wide.seconds.sum() / one.seconds.sum() / 10:.2f} times the time "
        f"and {wide.bytes / one.bytes / 10:.2f} times the memory for each, of "
        f"{one.bytes / 1488:,.0f} bytes"
    )
    many, alone = (run(open_scene(model, "fold", n, threads=2), 25) for n in (64, 1))
    print(f"64 worlds, on two threads: {many.seconds.sum() / alone.seconds.sum():.0f} times one")


def report_mujoco(one: Run) -> None:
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
            print(
                f"the first second on one thread: {one.seconds.sum():.2f} s, and in MuJoCo "
                f"{mujoco.__version__} {time.perf_counter() - start:.0f} s at {1e3 * step:g} ms"
            )
            return
    print("MuJoCo was unstable at every step tried")


def report_scenes() -> None:
    for name, key, steps, papers in (
        ("soft_ball", "lift", 100, 38),
        ("cable", "wind", 1500, 18),
        ("soft_gripper", "lift", 100, 31),
    ):
        result = run(open_scene(stiction.Model.load(name), key, threads=2), steps)
        print(
            f"{name}: {1e3 * result.seconds.mean():.1f} ms a step, {result.iterations:.0f} "
            f"iterations (paper: {papers}), {result.unconverged:.1%} of steps unconverged"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, default=Path("build/libstiction_delassus.so"))
    baseline = ctypes.CDLL(os.fspath(parser.parse_args().baseline.resolve()))
    mat = stiction.Model.from_string(mat_text())
    race_pgs(mat, baseline)
    report_overlap(mat)
    first_second = report_speed(mat)
    report_growth(mat, first_second)
    report_scenes()
    report_mujoco(first_second)
