"""Compares the standard environments with Gymnasium's own, under random actions on one core.

Gymnasium steps 32 environments in turn, and Stiction steps 256 as a batch. Each takes 400 steps.
"""

import time
import warnings
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

import stiction.gym  # noqa: F401
from figures import Figure, Setup

STEPS = 400


def play(envs: gymnasium.vector.VectorEnv[Any, Any, Any]) -> tuple[float, float, float]:
    """Returns the means, over all steps of all environments, of the time, reward and endings."""
    envs.reset(seed=0)
    envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(STEPS)]
    start = time.process_time()
    results = [envs.step(action)[1:3] for action in actions]
    seconds = (time.process_time() - start) / STEPS / envs.num_envs
    reward, endings = np.mean(results, axis=(0, 2))
    return seconds, reward, endings


def measure(setup: Setup) -> Iterator[Figure]:
    warnings.filterwarnings("ignore", ".*settotalmass")
    for spec in gymnasium.registry.values():
        if spec.namespace != "stiction" or spec.version != 5:
            continue
        ours = play(gymnasium.make_vec(spec.id, 256, threads=1))
        theirs = play(gymnasium.make_vec(f"{spec.name}-v5", 32, "sync"))
        row = {
            "Speed (times Gymnasium)": theirs[0] / ours[0],
            "Reward a step": ours[1],
            "In Gymnasium": theirs[1],
            "Endings (% of steps)": 100 * ours[2],
            "In Gymnasium (%)": 100 * theirs[2],
        }
        yield Figure(spec.name, row, table="Environment")
