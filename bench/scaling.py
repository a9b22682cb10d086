"""Sweeps the bodies, dofs, geoms and contacts of a world from 1 to 10,000, and looks for cliffs.

The cost is the time of a step for each world and each item. A jump is the ratio of that cost at
neighbouring sizes, which include both sides of each threshold in the model's compiler.
"""

import itertools
import math
from collections.abc import Callable, Iterator

import matplotlib.pyplot as plt
import numpy as np

import stiction
from figures import Figure, Setup, model_of, open_scene, seconds_of

STEADY = sorted({round(10 ** (k / 5)) for k in range(21)})
SIZES = sorted({*STEADY, 7, 8, 64, 65, 128, 129, 256, 257})
BATCHES = (1, 16)
SETTLING_STEPS, TIMED_STEPS, ROUNDS = 10, 5, 5
CHAIN_LINKS = 500
FLOOR = '<geom type="plane" size="0 0 1"/>'


def grid(count: int, spacing: float) -> Iterator[tuple[float, float]]:
    side = math.isqrt(count - 1) + 1
    return ((spacing * (k % side), spacing * (k // side)) for k in range(count))


def free(x: float, y: float, z: float, geoms: str) -> str:
    return f'<body pos="{x} {y} {z}"><freejoint/>{geoms}</body>'


def bodies(count: int) -> str:
    """Balls rest apart on a floor."""
    return FLOOR + "".join(free(x, y, 0.05, '<geom size=".05"/>') for x, y in grid(count, 0.3))


def dofs(count: int) -> str:
    """Chains of hinges lie on a floor."""
    chains = []
    for first in range(0, count, CHAIN_LINKS):
        links = min(CHAIN_LINKS, count - first)
        starts = [f"0 {first / CHAIN_LINKS} .015", *[".05 0 0"] * (links - 1)]
        chains += [
            f'<body pos="{start}">'
            f'<joint axis="0 {k % 2} {1 - k % 2}" damping=".01" armature=".001"/>'
            '<geom type="capsule" size=".015" fromto="0 0 0 .04 0 0"/>'
            for k, start in enumerate(starts)
        ]
        chains.append("</body>" * links)
    return FLOOR + "".join(chains)


def geoms(count: int) -> str:
    """Two tables stand side by side, and their tops are made of boxes."""
    parts = "".join(
        f'<geom type="box" size=".01 .01 .01" pos="{x} {y} .1"/>' for x, y in grid(count, 0.02)
    )
    half = 0.01 * (math.isqrt(count - 1) + 1)
    foot = f'<geom type="box" size="{half} {half} .01" pos="{half - 0.01} {half - 0.01} 0"/>'
    return FLOOR + "".join(free(x, 0, 0.01, foot + parts) for x in (0, 2 * half + 0.01))


def fixed_geoms(count: int) -> str:
    """A ball rests on a floor of tiles."""
    tiles = (f'<geom type="box" size=".1 .1 .1" pos="{x} {y} -.1"/>' for x, y in grid(count, 0.2))
    return "".join(tiles) + free(0, 0, 0.05, '<geom size=".05"/>')


def contacts(count: int) -> str:
    """A tray rests on balls that are fixed to its underside."""
    feet = "".join(f'<geom size=".01" pos="{x} {y} 0"/>' for x, y in grid(count, 0.03))
    return FLOOR + free(0, 0, 0.01, feet)


SWEEPS: tuple[Callable[[int], str], ...] = (bodies, dofs, geoms, fixed_geoms, contacts)


def step_cost(model: stiction.Model, worlds: int) -> float:
    """Returns the seconds of a step for each world. The worlds start with different velocities."""
    batch = open_scene(model, worlds)
    batch.qvel = np.random.default_rng(0).normal(0, 0.01, batch.qvel.shape)
    batch.step(SETTLING_STEPS)
    state, seconds = batch.get_state(), []
    for _ in range(ROUNDS):
        batch.set_state(state)
        seconds.append(seconds_of(batch.step, TIMED_STEPS))
    return min(seconds) / (TIMED_STEPS * worlds)


def largest_jump(costs: list[float]) -> tuple[float, str]:
    """A jump is a fall of the cost, or a rise beyond that of the size."""
    return max(
        (max(before / after, after / before * small / large), f"{small} to {large}")
        for (small, before), (large, after) in itertools.pairwise(zip(SIZES, costs, strict=True))
    )


def measure(setup: Setup) -> Iterator[Figure]:
    figure, plots = plt.subplots(1, len(BATCHES), figsize=(10, 3.4), layout="constrained")
    for sweep in SWEEPS:
        name = sweep.__name__.replace("_", " ")
        row: dict[str, float | str] = {}
        models = [model_of(sweep(count)) for count in SIZES]
        for worlds, plot in zip(BATCHES, plots, strict=True):
            costs = [1e6 * step_cost(model, worlds) for model in models]
            plot.loglog(SIZES, costs, ".-", label=name)
            plot.set(xlabel=f"count, in {worlds} world(s)", ylabel="µs a world-step")
            jump, sizes = largest_jump(costs)
            batch = "one world" if worlds == 1 else f"{worlds} worlds"
            row |= {f"Largest jump in {batch} (ratio)": jump, f"Its sizes in {batch}": sizes}
        yield Figure(name.capitalize(), row, table="Sweep")
    plots[0].legend(frameon=False)
    figure.savefig(setup.out / "scaling.png", dpi=80)
