"""This module lets rsl_rl train on the environments of `stiction.gym`."""

from typing import Any

import gymnasium
import torch
from rsl_rl.env import VecEnv
from tensordict import TensorDict

from stiction.gym._base import Array, BatchEnv
from stiction.gym._episodes import Env, start, step_and_restart

__all__ = ["BatchVecEnv"]


class BatchVecEnv(VecEnv):  # type: ignore[misc]
    """This adapter gives a `BatchEnv` the interface of rsl_rl. Its observations are "policy"."""

    def __init__(self, env: Env, device: str = "cpu", seed: int | None = None) -> None:
        """Starts the episodes. `env` may have any autoreset mode."""
        if not isinstance(env.unwrapped, BatchEnv):
            raise TypeError(
                f"env must be a stiction.gym.BatchEnv, not a {type(env.unwrapped).__name__}"
            )
        self.env, self._task, self.device = env, env.unwrapped, device
        self.cfg = {"id": env.spec.id if env.spec else type(self._task).__name__}
        self.num_envs, self.num_actions = (
            env.num_envs,
            gymnasium.spaces.flatdim(env.single_action_space),
        )
        self.max_episode_length = self._task.episode_steps
        self._observations = self._group(start(env, seed))

    @property
    def episode_length_buf(self) -> torch.Tensor:
        """The age of each episode, which the runner sets to spread out the time limits."""
        return torch.as_tensor(self._task._age, device=self.device)

    @episode_length_buf.setter
    def episode_length_buf(self, ages: torch.Tensor) -> None:
        self._task._age[:] = ages.cpu().numpy()

    def _tensor(self, values: Array) -> torch.Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)

    def _group(self, observations: Array) -> TensorDict:
        return TensorDict({"policy": self._tensor(observations)}, [self.num_envs], self.device)

    def get_observations(self) -> TensorDict:
        """Returns the latest observations."""
        return self._observations

    def step(
        self, actions: torch.Tensor
    ) -> tuple[TensorDict, torch.Tensor, torch.Tensor, dict[str, Any]]:
        """Steps, and restarts the worlds whose episodes end."""
        step = step_and_restart(self.env, actions.detach().cpu().numpy())
        self._observations = self._group(step.observations)
        extras = {
            "time_outs": torch.as_tensor(step.timed_out, device=self.device),
            "final_obs": self._group(step.reached),
        }
        ended = torch.as_tensor(step.ended, dtype=torch.long, device=self.device)
        return self._observations, self._tensor(step.rewards), ended, extras
