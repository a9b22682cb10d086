"""Runs episodes in the worlds of a batch, behind Gymnasium's vector interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium import logger
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from stiction._batch import Batch
from stiction.gym._rendering import EnvRenderer, RenderOptions

Array = NDArray[Any]


class BatchEnv(VectorEnv[Array, Array, Array], ABC):
    """This vector environment runs one episode in each world of a batch.

    A task subclasses it, and supplies `start`, `act`, `observe` and `judge`. Actions are clipped to
    [-1, 1]. A world that fails ends its episode with no reward.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    """The render modes. An environment adds its `autoreset_mode` and its `render_fps`."""

    def __init__(
        self,
        batch: Batch,
        observations: int,
        actions: int,
        *,
        hold: int,
        episode_steps: int,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **rendering: Unpack[RenderOptions],
    ) -> None:
        """`observations` and `actions` are the numbers of each in one world.

        Each action lasts `hold` steps of the batch, and an episode is truncated after
        `episode_steps` actions.
        """
        if render_mode not in (None, "rgb_array"):
            raise ValueError(
                f"render_mode must be 'rgb_array' or None, not {render_mode!r}; "
                "stiction.viewer.Viewer shows env.batch as it runs"
            )
        self.render_mode = render_mode
        self._env_renderer = EnvRenderer(batch, **rendering) if render_mode else None
        self.batch, self.hold, self.episode_steps = batch, hold, episode_steps
        self.num_envs = batch.worlds
        self.metadata = {
            "autoreset_mode": AutoresetMode(autoreset_mode),
            "render_modes": ["rgb_array"],
            "render_fps": max(round(1 / (hold * batch.options["dt"])), 1),
        }
        self._set_spaces(
            Box(-np.inf, np.inf, (observations,), np.float32), Box(-1, 1, (actions,), np.float32)
        )
        self._age = np.zeros(self.num_envs, int)
        self._ended = np.zeros(self.num_envs, bool)

    def _set_spaces(self, observations: Box, actions: Box) -> None:
        self.single_observation_space, self.single_action_space = observations, actions
        self.observation_space = batch_space(observations, self.num_envs)
        self.action_space = batch_space(actions, self.num_envs)

    @abstractmethod
    def start(self, mask: Array) -> None:
        """Resets the worlds in `mask`, with randomness from `self.np_random`."""

    @abstractmethod
    def act(self, actions: Array) -> None:
        """Sets the batch's controls from the actions."""

    @abstractmethod
    def observe(self) -> Array:
        """Returns the observations, as a new float32 array."""

    @abstractmethod
    def judge(self) -> tuple[Array, Array]:
        """Returns each world's reward for the last action, and whether its episode terminated."""

    def _advance(self, actions: Array) -> None:
        self.act(np.clip(np.asarray(actions, np.float32), -1, 1))
        self.batch.step(self.hold)

    def _info(self, has_stepped: Array) -> dict[str, Any]:
        """Returns the info. The worlds that are not in `has_stepped` have just started."""
        return {}

    def _restart(self, mask: Array) -> None:
        if mask.any():
            self.start(mask)
            self._age[mask], self._ended[mask] = 0, False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """Starts new episodes in all worlds, or in those of `options["reset_mask"]`.

        All worlds draw from one generator, which a list of seeds also seeds as a whole.
        """
        mask = np.array((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise ValueError(f"reset_mask must have {self.num_envs} bools")
        if isinstance(seed, Sequence):
            given = [each for each in seed if each is not None]
            seed = int(np.random.SeedSequence(given).generate_state(1)[0]) if given else None
        super().reset(seed=seed)
        self._restart(mask)
        return self.observe(), self._info(np.zeros_like(mask))

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Applies the actions, and returns observations, rewards, terminated, truncated, info."""
        if np.shape(actions) != self.action_space.shape:
            raise ValueError(
                f"actions must have the shape {self.action_space.shape}, not {np.shape(actions)}"
            )
        mode, stale = self.metadata["autoreset_mode"], self._ended.copy()
        self._advance(actions)
        self._age += 1
        rewards, terminated = self.judge()
        failed = np.asarray(self.batch.status) != 0
        rewards, terminated = np.where(failed, 0, rewards), terminated | failed
        truncated = self._age >= self.episode_steps
        has_stepped = np.ones(self.num_envs, bool)
        if mode == AutoresetMode.NEXT_STEP:
            self._restart(stale)
            rewards[stale], terminated[stale], truncated[stale] = 0, False, False
            has_stepped = ~stale
        self._ended = terminated | truncated
        final: dict[str, Any] = {}
        if mode == AutoresetMode.SAME_STEP and self._ended.any():
            ended = self._ended.copy()
            final = {
                "final_obs": self.observe(),
                "_final_obs": ended,
                "final_info": self._info(has_stepped),
                "_final_info": ended,
            }
            self._restart(ended)
            has_stepped = ~ended
        return self.observe(), rewards, terminated, truncated, self._info(has_stepped) | final

    def render(self) -> Sequence[Array] | None:  # type: ignore[override]
        """Returns an image [height, width, 3] of each world, if `render_mode` is "rgb_array".

        Up to 16 worlds give a tuple. More give a sequence that draws only the images that are read.
        """
        if self._env_renderer is None:
            logger.warn("render() needs an environment with render_mode='rgb_array'")
            return None
        return self._env_renderer.frames()
