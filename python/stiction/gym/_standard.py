"""Holds what Gymnasium's MuJoCo environments have in common.

Each subclass follows the definition in Gymnasium's manual for version 5. Its annotated attributes
are the arguments that Gymnasium's environment takes, with their defaults.
"""

from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar, get_origin

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode

from stiction._batch import Batch
from stiction._model import Model, PathLike
from stiction._operands import check_names
from stiction._options import BatchOptions
from stiction.gym._base import Array, BatchEnv
from stiction.gym._rendering import RenderOptions, take_render_options

Terms = dict[str, Array]
Range = tuple[float, float]

_ASSETS = Path(gymnasium.__file__).parent / "envs/mujoco/assets"
# Gymnasium takes these arguments for its OpenGL renderer, and they have no effect here.
_IGNORED = ("max_geom", "visual_options")


def squares(rows: Array) -> Array:
    """Returns each world's sum of squares."""
    flat = rows.reshape(len(rows), -1)
    sums: Array = np.einsum("ij,ij->i", flat, flat)
    return sums


class StandardEnv(BatchEnv):
    xml_file: PathLike
    frame_skip: int = 5

    READS_END_OF_STEP: ClassVar[bool] = False
    """Whether poses are updated after the step, as the last stage of MuJoCo's RK4 leaves them."""

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        own = self._argument_names()
        known = [*own, *RenderOptions.__annotations__, *BatchOptions.__annotations__]
        check_names(options, [*known, *_IGNORED, "vary"])
        options = {name: value for name, value in options.items() if name not in _IGNORED}
        rendering = take_render_options(options)
        vars(self).update({name: options.pop(name) for name in own if name in options})
        # As in Gymnasium, a path starts with a slash, a dot or a tilde, and a name is an asset.
        is_path = isinstance(self.xml_file, Path) or str(self.xml_file).startswith(("/", ".", "~"))
        self.model = Model.load(
            Path(self.xml_file).expanduser() if is_path else _ASSETS / self.xml_file
        )
        # The tasks were defined with MuJoCo's soft contacts and limits.
        self.batch = Batch(
            self.model, num_envs, **{"backend": "cpu", "compliance": "mujoco", **options}
        )
        self.dt = self.frame_skip * self.batch.options["dt"]
        self._terms: Terms = {}
        self._actions = np.zeros((num_envs, self.model.nu))
        self._has_started = np.ones(num_envs, bool)
        self.num_envs = num_envs
        # A step fills only the arrays that have been looked up.
        self._prepare()
        self._evaluate()
        self._describe()
        width = self.observe().shape[1]
        super().__init__(
            self.batch,
            width,
            self.model.nu,
            hold=self.frame_skip,
            episode_steps=max_episode_steps
            if max_episode_steps and max_episode_steps > 0
            else np.iinfo(int).max,
            autoreset_mode=autoreset_mode,
            render_mode=render_mode,
            **rendering,
        )
        low, high = self.model.actuator_ctrlrange.astype(np.float32).T
        self._set_spaces(Box(-np.inf, np.inf, (width,), np.float64), Box(low, high))

    @property
    def observation_structure(self) -> dict[str, int]:
        """The size of each part of an observation, after the number of positions that it skips."""
        sizes = {name: part[0].size for name, part in self._observed().items()}
        return {"skipped_qpos": self.model.nq - sizes.get("qpos", self.model.nq), **sizes}

    @classmethod
    def _argument_names(cls) -> list[str]:
        kinds = [kind for kind in cls.__mro__ if issubclass(kind, StandardEnv)]
        hints = {
            n: hint for kind in kinds for n, hint in vars(kind).get("__annotations__", {}).items()
        }
        return [name for name, hint in hints.items() if get_origin(hint) is not ClassVar]

    def _read(self, name: str) -> Array:
        """Returns an array on the host, which on the CPU is a view."""
        return np.asarray(self.batch.array(name))

    def _position_of(self, body: str | int) -> Array:
        return self._read("xpos")[:, self.model.find("body", body)]

    def _external_forces(self) -> Array:
        """Returns `cfrc_ext`, which Gymnasium computes only after a step."""
        return np.where(self._has_started[:, None, None], 0, self._read("cfrc_ext"))

    @abstractmethod
    def _draw_state(self, count: int) -> tuple[Array, Array]:
        """Returns the first `qpos` and `qvel` of `count` episodes."""

    def _prepare(self) -> None:
        """Notes what the reward needs of the state before the step."""

    @abstractmethod
    def _observed(self) -> Terms:
        """Returns the parts of the observation, by name."""

    @abstractmethod
    def _evaluate(self) -> tuple[Terms, Terms, Array | bool]:
        """Returns the terms whose sum is the reward, more of the step's info, and the endings."""

    def _describe(self) -> Terms:
        """Returns the info that a reset gives too."""
        return {}

    def start(self, mask: Array) -> None:
        qpos, qvel = self._draw_state(int(mask.sum()))
        self.batch.reset(mask, qpos=qpos, qvel=qvel)
        self._has_started |= mask

    def act(self, actions: Array) -> None:
        # The model clamps the controls, but their cost is that of the actions as they were given.
        self.batch.ctrl = self._actions = np.asarray(actions, float)

    def _advance(self, actions: Array) -> None:
        self._prepare()
        self.act(actions)
        self.batch.step(self.hold)
        if self.READS_END_OF_STEP:
            self.batch.forward()
        self._has_started[:] = False

    def observe(self) -> Array:
        parts = [part.reshape(self.num_envs, part[0].size) for part in self._observed().values()]
        return np.concatenate(parts, axis=1, dtype=float)

    def judge(self) -> tuple[Array, Array]:
        terms, more, terminated = self._evaluate()
        self._terms = terms | more
        rewards = sum(terms.values(), np.zeros(self.num_envs))
        return rewards, np.broadcast_to(terminated, self.num_envs)

    def _info(self, has_stepped: Array) -> dict[str, Any]:
        info: dict[str, Any] = {}
        for name, values in self._describe().items():
            info[name], info[f"_{name}"] = values.astype(float), np.ones(self.num_envs, bool)
        for name, values in self._terms.items() if has_stepped.any() else ():
            info[name], info[f"_{name}"] = (
                np.where(has_stepped, values, 0.0).astype(float),
                has_stepped.copy(),
            )
        return info


class NoisyStart(StandardEnv):
    """This environment starts its episodes near the model's `qpos0`."""

    reset_noise_scale: float = 0.1

    HAS_NORMAL_VELOCITIES: ClassVar[bool] = False
    """Whether the first velocities have a normal distribution, or else a uniform one."""

    def _draw_state(self, count: int) -> tuple[Array, Array]:
        scale, random = self.reset_noise_scale, self.np_random
        qpos = self.model.qpos0 + random.uniform(-scale, scale, (count, self.model.nq))
        if self.HAS_NORMAL_VELOCITIES:
            return qpos, scale * random.standard_normal((count, self.model.nv))
        return qpos, random.uniform(-scale, scale, (count, self.model.nv))
