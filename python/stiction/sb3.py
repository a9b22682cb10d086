"""This module lets Stable-Baselines3 train on the environments of `stiction.gym`."""

import os
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import tile_images

from stiction.gym._base import Array
from stiction.gym._episodes import Env, start, step_and_restart

__all__ = ["BatchVecEnv", "make_vec_env"]

Indices = int | Sequence[int] | None


def _by_world(info: dict[str, Any], worlds: int) -> list[dict[str, Any]]:
    """Splits Gymnasium's info, in which the mask `_name` tells the worlds that have `name`."""
    infos: list[dict[str, Any]] = [{} for _ in range(worlds)]
    for name, given in info.items():
        if not name.startswith("_"):
            values = _by_world(given, worlds) if isinstance(given, dict) else given
            for world in np.flatnonzero(info.get(f"_{name}", np.ones(worlds))).tolist():
                infos[world][name] = values[world]
    return infos


class BatchVecEnv(VecEnv):  # type: ignore[misc]
    """This adapter gives a Gymnasium vector environment the interface of Stable-Baselines3.

    The worlds share their attributes and methods, so those calls act on the whole environment.
    """

    tiled_worlds = 16
    """The number of worlds that `render` shows, since a recorder keeps every frame in memory."""

    def __init__(self, env: Env) -> None:
        """`env` may have any autoreset mode."""
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata["render_fps"] = env.metadata.get("render_fps", 30)

    def reset(self) -> Array:
        """Starts new episodes, from the seed if `seed` was called."""
        observations = start(self.env, self._seeds[0], self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        """Keeps the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        """Steps, and restarts the worlds whose episodes end."""
        step = step_and_restart(self.env, self._actions)
        infos = _by_world(step.info | {"TimeLimit.truncated": step.timed_out}, self.num_envs)
        for world in np.flatnonzero(step.ended):
            infos[world]["terminal_observation"] = step.reached[world]
        return step.observations, step.rewards.astype(np.float32), step.ended, infos

    def get_images(self) -> Sequence[Any]:
        """Returns an image of each world, or None for each if there is no `render_mode`."""
        return self.env.render() or [None] * self.num_envs

    def render(self, mode: str | None = None) -> Any:
        """Returns the images of the first `tiled_worlds` worlds, as the tiles of one."""
        if self.render_mode == "rgb_array" and mode in (None, "rgb_array"):
            return tile_images(self.get_images()[: self.tiled_worlds])
        return super().render(mode)

    def close(self) -> None:
        """Closes the environment."""
        self.env.close()

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        """Returns the environment's attribute, once for each index."""
        return [getattr(self.env.unwrapped, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        """Sets the environment's attribute."""
        self._require_all(indices)
        setattr(self.env.unwrapped, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any
    ) -> list[Any]:
        """Calls the environment's method once, and repeats the result for each world."""
        self._require_all(indices)
        return [getattr(self.env.unwrapped, method_name)(*args, **kwargs)] * self.env.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        """Returns False for each index, since no world has a wrapper of its own."""
        return [False for _ in self._get_indices(indices)]

    def _require_all(self, indices: Indices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError("the worlds share one environment, so indices must name all of them")


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    monitor_dir: str | None = None,
    env_kwargs: dict[str, Any] | None = None,
    monitor_kwargs: dict[str, Any] | None = None,
) -> VecEnv:
    """Stands for the function of Stable-Baselines3, and takes a name such as "Ant-v5".

    It lacks that function's arguments for wrapping single environments and for choosing a `VecEnv`.
    """
    name = env_id if "/" in env_id else f"stiction/{env_id}"
    # Stable-Baselines3 has this default, but another package's environment may not take it.
    defaults: dict[str, Any] = {"render_mode": "rgb_array"} if name.startswith("stiction/") else {}
    adapted = BatchVecEnv(gymnasium.make_vec(name, n_envs, **defaults | (env_kwargs or {})))
    log = monitor_dir and os.path.join(monitor_dir, "0")
    env = VecMonitor(adapted, log, **(monitor_kwargs or {}))
    env.seed(seed)
    return env
