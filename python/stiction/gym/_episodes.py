"""Steps a vector environment as trainers expect, with each ended episode restarted at once."""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from stiction.gym._base import Array

Env = VectorEnv[Any, Any, Any]


class Transition(NamedTuple):
    observations: Array
    """What each world sees now, which is the start of a new episode if the last has ended."""
    reached: Array
    """What each world saw after the action, before any restart."""
    rewards: Array
    ended: Array
    timed_out: Array
    info: dict[str, Any]


def start(env: Env, seed: int | None, options: dict[str, Any] | None = None) -> Array:
    """Starts all episodes. A wrapper that cannot restart single worlds fails here, not later."""
    observations: Array = env.reset(seed=seed, options=options)[0]
    if env.metadata["autoreset_mode"] != AutoresetMode.SAME_STEP and env is not env.unwrapped:
        observations = env.reset(options={"reset_mask": np.arange(env.num_envs) == 0})[0]
    return observations


def step_and_restart(env: Env, actions: Array) -> Transition:
    """Works in every autoreset mode."""
    observations, rewards, terminated, truncated, info = env.step(actions)
    reached, ended = observations, terminated | truncated
    if ended.any() and env.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP:
        reached = observations.copy()
        reached[ended] = list(info["final_obs"][ended])
        info = {k: v for k, v in info.items() if "final_" not in k} | info["final_info"]
    elif ended.any():
        # A wrapper may share these arrays with its own state, which the reset clears.
        reached, info = deepcopy((observations, info))
        observations = env.reset(options={"reset_mask": ended})[0]
    return Transition(observations, reached, rewards, ended, truncated & ~terminated, info)
