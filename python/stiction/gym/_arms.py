"""Gymnasium's arms."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from stiction._model import PathLike
from stiction.gym._base import Array
from stiction.gym._standard import Range, StandardEnv, Terms, squares


class Arm(StandardEnv):
    reward_dist_weight: float = 1.0
    reward_control_weight: float = 1.0

    def _distance(self, body: str, other: str) -> Array:
        return np.sqrt(squares(self._position_of(body) - self._position_of(other)))

    def _common_terms(self, body: str, goal: str) -> Terms:
        return {
            "reward_dist": -self.reward_dist_weight * self._distance(body, goal),
            "reward_ctrl": -self.reward_control_weight * squares(self._actions),
        }

    def _draw_points(
        self, count: int, low: Range, high: Range, fits: Callable[[Array], Array]
    ) -> Array:
        """Draws uniformly from the part of a rectangle whose distance from the origin `fits`."""
        points, missing = np.empty((count, 2)), np.arange(count)
        while len(missing):
            points[missing] = self.np_random.uniform(low, high, (len(missing), 2))
            missing = missing[~fits(np.hypot(*points[missing].T))]
        return points

    def _draw_velocities(self, count: int, still: int) -> Array:
        """Draws small velocities for all but the last `still` joints."""
        qvel = self.np_random.uniform(-0.005, 0.005, (count, self.model.nv))
        qvel[:, -still:] = 0
        return qvel


class Reacher(Arm):
    xml_file: PathLike = "reacher.xml"
    frame_skip: int = 2

    READS_END_OF_STEP: ClassVar[bool] = True

    def _draw_state(self, count: int) -> tuple[Array, Array]:
        qpos = self.model.qpos0 + self.np_random.uniform(-0.1, 0.1, (count, self.model.nq))
        qpos[:, -2:] = self._draw_points(count, (-0.2, -0.2), (0.2, 0.2), lambda r: r < 0.2)
        return qpos, self._draw_velocities(count, 2)

    def _observed(self) -> Terms:
        angles, target = np.split(self._read("qpos"), [2], axis=1)
        miss = self._position_of("fingertip") - self._position_of("target")
        return {
            "cos": np.cos(angles),
            "sin": np.sin(angles),
            "target": target,
            "qvel": self._read("qvel")[:, :2],
            "miss": miss[:, :2],
        }

    def _evaluate(self) -> tuple[Terms, Terms, bool]:
        return self._common_terms("fingertip", "target"), {}, False


class Pusher(Arm):
    xml_file: PathLike = "pusher_v5.xml"
    reward_near_weight: float = 0.5
    reward_control_weight: float = 0.1

    def _draw_state(self, count: int) -> tuple[Array, Array]:
        qpos = np.tile(self.model.qpos0, (count, 1))
        qpos[:, -4:-2] = self._draw_points(count, (-0.3, -0.2), (0, 0.2), lambda r: r > 0.17)
        qpos[:, -2:] = 0
        return qpos, self._draw_velocities(count, 4)

    def _observed(self) -> Terms:
        joints = {name: self._read(name)[:, :7] for name in ("qpos", "qvel")}
        return joints | {body: self._position_of(body) for body in ("tips_arm", "object", "goal")}

    def _evaluate(self) -> tuple[Terms, Terms, bool]:
        near = -self.reward_near_weight * self._distance("object", "tips_arm")
        return self._common_terms("object", "goal") | {"reward_near": near}, {}, False
