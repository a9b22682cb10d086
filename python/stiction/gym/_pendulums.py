"""Gymnasium's pendulums on a cart."""

from typing import ClassVar

import numpy as np

from stiction._model import PathLike
from stiction.gym._base import Array
from stiction.gym._standard import NoisyStart, Terms


class InvertedPendulum(NoisyStart):
    xml_file: PathLike = "inverted_pendulum.xml"
    frame_skip: int = 2
    reset_noise_scale: float = 0.01

    def _observed(self) -> Terms:
        return {name: self._read(name) for name in ("qpos", "qvel")}

    def _evaluate(self) -> tuple[Terms, Terms, Array]:
        stands = abs(self._read("qpos")[:, 1]) <= 0.2
        return {"reward_survive": stands}, {}, ~stands


class InvertedDoublePendulum(NoisyStart):
    xml_file: PathLike = "inverted_double_pendulum.xml"
    healthy_reward: float = 10.0

    HAS_NORMAL_VELOCITIES: ClassVar[bool] = True
    READS_END_OF_STEP: ClassVar[bool] = True

    def _observed(self) -> Terms:
        cart, angles = np.split(self._read("qpos"), [1], axis=1)
        return {
            "cart": cart,
            "sin": np.sin(angles),
            "cos": np.cos(angles),
            "qvel": self._read("qvel").clip(-10, 10),
            "qfrc_constraint": self._read("qfrc_constraint")[:, 0].clip(-10, 10),
        }

    def _evaluate(self) -> tuple[Terms, Terms, Array]:
        offset, _, height = self._read("site_xpos")[:, 0].T
        terms = {
            "reward_survive": self.healthy_reward * (height > 1),
            "distance_penalty": -0.01 * offset**2 - (height - 2) ** 2,
            "velocity_penalty": -np.square(self._read("qvel")[:, 1:3]) @ (1e-3, 5e-3),
        }
        return terms, {}, height <= 1
