"""Steps a vector environment as trainers expect, with each ended episode restarted at once."""

from typing import Any, NamedTuple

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


def step_and_restart(env: Env, actions: Array) -> Transition:
    """Works in every autoreset mode."""
    observations, rewards, terminated, truncated, info = env.step(actions)
    reached, ended = observations, terminated | truncated
    if ended.any() and env.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP:
        reached = observations.copy()
        reached[ended] = list(info["final_obs"][ended])
        info = info["final_info"]
    elif ended.any():
        reached = observations.copy()
        observations = env.reset(options={"reset_mask": ended})[0]
    return Transition(observations, reached, rewards, ended, truncated & ~terminated, info)
