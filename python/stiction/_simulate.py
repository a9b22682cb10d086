"""Simulates a scene under random controls, for the commands that show one."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from stiction._batch import Batch

_SECONDS_PER_CONTROL = 0.2


def simulate(
    batch: Batch, worlds: Sequence[int], stops: Iterable[int], noise: float, seed: int
) -> Iterator[int]:
    """Steps a batch, and yields each number of steps in `stops` when it has taken that many.

    `worlds` numbers the batch's worlds. A world's noise depends only on its number and the seed.
    """
    model, center = batch.model, np.array(batch.ctrl)
    widths = np.ptp(model.actuator_ctrlrange, axis=1)
    amplitude = noise * np.where(widths > 0, widths / 2, 1)
    generators = [np.random.default_rng([seed, world]) for world in worlds]
    hold, step = max(round(_SECONDS_PER_CONTROL / model.timestep), 1), 0
    for stop in stops:
        while step < stop:
            if step % hold == 0:
                draws = [random.uniform(-1, 1, model.nu) for random in generators]
                batch.ctrl = center + amplitude * np.array(draws)
            steps = min(stop - step, hold - step % hold)
            batch.step(steps)
            step += steps
        yield stop
