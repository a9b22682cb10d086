"""A walking task for the bundled quadruped."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from stiction._batch import Batch
from stiction._model import Model
from stiction.gym._base import Array, BatchEnv
from stiction.gym._rendering import take_render_options


class QuadrupedWalk(BatchEnv):
    """The bundled quadruped must walk forward at `SPEED`, for 10 s at 50 actions a second.

    Each episode draws its own friction, and its own mass for every body.
    """

    SPEED = 0.8
    """The target speed, in m/s."""
    HOLD = 5
    """The number of steps for which each action lasts."""
    REACH = 0.4
    """The largest offset of a servo's target from the standing pose, in radians."""

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int = 500,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        """The batch has `num_envs` worlds, and runs on the CPU by default.

        The `options` are those of `BatchOptions` and `RenderOptions`.
        """
        rendering = take_render_options(options)
        self.model = Model.load("quadruped")
        self.stance = self.model.key_ctrl[self.model.find("keyframe", "stand")].astype(np.float32)
        options.setdefault("backend", "cpu")
        options.setdefault("keyframe", "stand")
        batch = Batch(self.model, num_envs, vary="body_mass,body_inertia,geom_friction", **options)
        self._actions = np.zeros((num_envs, self.model.nu), np.float32)
        self._action_rate = np.zeros(num_envs, np.float32)
        super().__init__(
            batch,
            9 + 3 * self.model.nu,
            self.model.nu,
            hold=self.HOLD,
            episode_steps=max_episode_steps,
            autoreset_mode=autoreset_mode,
            render_mode=render_mode,
            **rendering,
        )

    def observation(self, qpos: Array, qvel: Array, last_actions: Array) -> Array:
        """Builds the observations from states, which may come from any simulator.

        They hold the up direction and the linear and angular velocity in the trunk's frame, then
        the joints' positions and velocities, and then the last actions.
        """
        up, velocity = (
            _in_trunk_frame(qpos, np.array([0, 0, 1], np.float32)),
            _in_trunk_frame(qpos, qvel[:, :3]),
        )
        joints = [qpos[:, 7:] - self.stance, qvel[:, 6:] / 20]
        return np.concatenate(
            [up, velocity, qvel[:, 3:6] / 4, *joints, last_actions], axis=1, dtype=np.float32
        )

    def targets(self, actions: Array) -> Array:
        """Returns the servos' targets for these actions."""
        targets: Array = self.stance + self.REACH * np.clip(actions, -1, 1)
        return targets

    def start(self, mask: Array) -> None:
        """Draws masses, friction and initial velocities, and resets the worlds in `mask`."""
        count, random, params = int(mask.sum()), self.np_random, self.batch.params
        scale = random.uniform(0.8, 1.2, (count, self.model.nbody))
        params.body_mass[mask] = scale * self.model.body_mass
        params.body_inertia[mask] = scale[..., None] * self.model.body_inertia
        params.geom_friction[mask, :, 0] = random.uniform(0.4, 1.2, (count, 1))
        self.batch.reset(mask, qvel=random.normal(0, 0.2, (count, self.model.nv)))
        self._actions[mask] = 0

    def act(self, actions: Array) -> None:
        """Sets the servos' targets."""
        self._action_rate = np.square(actions - self._actions).mean(axis=1)
        self._actions = actions
        self.batch.ctrl = self.targets(actions)

    def observe(self) -> Array:
        """Returns the observations of the batch's present state."""
        return self.observation(
            np.asarray(self.batch.qpos), np.asarray(self.batch.qvel), self._actions
        )

    def judge(self) -> tuple[Array, Array]:
        """Rewards a steady, upright walk at `SPEED`. A fall terminates the episode."""
        qpos, qvel = np.asarray(self.batch.qpos), np.asarray(self.batch.qvel)
        upright = _in_trunk_frame(qpos, np.array([0, 0, 1], np.float32))[:, 2]
        velocity_error = np.square(_in_trunk_frame(qpos, qvel[:, :3]) - (self.SPEED, 0, 0)).sum(
            axis=1
        )
        steadiness = 0.3 * np.exp(-4 * np.square(qvel[:, 5])) - 0.02 * np.square(qvel[:, 3:5]).sum(
            axis=1
        )
        rewards = (
            np.exp(-3 * velocity_error) + steadiness - 2 * (1 - upright) - 0.1 * self._action_rate
        )
        return np.maximum(rewards, 0), (upright < 0.5) | (qpos[:, 2] < 0.18)


def _in_trunk_frame(qpos: Array, vector: Array) -> Array:
    twice = 2 * np.cross(vector, qpos[:, 4:7])
    rotated: Array = vector + qpos[:, 3:4] * twice + np.cross(twice, qpos[:, 4:7])
    return rotated
