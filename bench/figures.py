"""Holds the types and helpers that the sections of the report share."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import stiction

PROJECT = Path(__file__).resolve().parents[1]
Floats = NDArray[np.float64]


class Setup(NamedTuple):
    robots: list[tuple[Path, float]]  # Each has the fraction of its control ranges to use.
    unseen: list[tuple[Path, float]]  # These are the robots of the ablation.
    tasks: list[Path]
    held: list[str]
    loops: list[Path]
    fclib: Path | None
    build: Path
    out: Path


class Figure(NamedTuple):
    """A figure is one row of a table, whose columns each hold one quantity and name its unit."""

    what: str
    cells: dict[str, Any]
    table: str  # This heads the first column. Figures that have the same share a table.


def open_scene(scene: str | stiction.Model, worlds: int = 1, **options: Any) -> stiction.Batch:
    model = stiction.Model.load(scene) if isinstance(scene, str) else scene
    return stiction.Batch(model, worlds, backend="cpu", **{"threads": 1, **options})


def edited_text(scene: str, *changes: tuple[str, str]) -> str:
    text = (PROJECT / f"scenes/{scene}.xml").read_text()
    for old, new in changes:
        assert old in text, old
        text = text.replace(old, new)
    return text.replace('file="', f'file="{PROJECT}/scenes/')


def edited(scene: str, *changes: tuple[str, str]) -> stiction.Model:
    return stiction.Model.from_string(edited_text(scene, *changes))


def model_of(bodies: str, rest: str = "") -> stiction.Model:
    return stiction.Model.from_string(f"<mujoco><worldbody>{bodies}</worldbody>{rest}</mujoco>")


def seconds_of(call: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def step_seconds(batch: stiction.Batch, state: Any) -> float:
    batch.set_state(state)
    return seconds_of(batch.step)


def solver_seconds(batch: stiction.Batch, repeats: int = 3) -> tuple[float, float]:
    """Takes a step, and returns the time of its solver and the time of the rest.

    The rest is measured as the same step with one iteration.
    """
    options = {name: batch.options[name] for name in ("precision", "threads")}
    solver = "cond" if batch.options["solver"] == "cond" else "subadmm"
    idle = open_scene(batch.model, batch.worlds, solver=solver, iterations=1, **options)
    state = batch.get_state()
    pairs = [[step_seconds(own, state) for own in (idle, batch)] for _ in range(repeats)]
    rest, whole = np.min(pairs, axis=0)
    return whole - rest, rest


def deepest_overlap(batch: stiction.Batch, steps: int) -> float:
    """Takes steps, and returns the deepest overlap of any listed contact in mm."""
    gaps, deepest = batch.contact_dist, 0.0
    for _ in range(steps):
        batch.step()
        deepest = max(deepest, -1e3 * gaps[0, : batch.ncon[0]].min(initial=0))
    return deepest


def solved_impulses(batch: stiction.Batch, before: dict[str, Any], world: int = 0) -> Any:
    """Returns the last step's impulses, which are the warm start of that problem posed again."""
    after = batch.get_state()
    for name, values in before.items():
        getattr(batch, name)[:] = values
    impulses = batch.problem(world).guess
    batch.set_state(after)
    return impulses
