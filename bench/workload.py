"""A workload starts a robot at its first keyframe, under piecewise constant random controls."""

import time
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from figures import Floats

HOLD = 10


class Workload:
    def __init__(self, path: Path, fraction: float) -> None:
        self.path, self.fraction = path, fraction
        self.theirs: Any = mujoco.MjModel.from_xml_path(str(path))
        self.qpos = self.theirs.key_qpos[0] if self.theirs.nkey else self.theirs.qpos0
        self.name = path.parent.name if path.stem == "scene" else path.stem

    def controls(self, worlds: int, steps: int) -> Floats:
        """Draws from a fraction of each range, centred on its middle or a servo's first angle."""
        model = self.theirs
        low, high = model.actuator_ctrlrange.T
        angles = self.qpos[model.jnt_qposadr[model.actuator_trnid[:, 0] % model.njnt]]
        is_servo = (model.actuator_trntype == 0) & (model.actuator_biasprm[:, 1] < 0)
        noise = np.random.default_rng(0).uniform(-0.5, 0.5, (worlds, steps // HOLD, model.nu))
        center = np.where(is_servo, angles, (low + high) / 2)
        return np.asarray(np.clip(center + self.fraction * (high - low) * noise, low, high))

    def mujoco_speed(self, controls: Floats) -> float:
        data = mujoco.MjData(self.theirs)
        start = time.perf_counter()
        for rows in controls:
            mujoco.mj_resetData(self.theirs, data)
            data.qpos = self.qpos
            for data.ctrl in rows:
                mujoco.mj_step(self.theirs, data, HOLD)
        return float(np.prod(controls.shape[:2]) * HOLD / (time.perf_counter() - start))
