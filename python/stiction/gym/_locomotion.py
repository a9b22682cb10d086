"""Gymnasium's robots that run, hop, swim or stand up."""

from typing import ClassVar

import numpy as np

from stiction._model import PathLike
from stiction.gym._base import Array
from stiction.gym._standard import NoisyStart, Range, Terms, squares


def _is_within(values: Array, bounds: Range) -> Array:
    return (bounds[0] < values) & (values < bounds[1])


class Runner(NoisyStart):
    """A runner is rewarded for its speed along x, and pays for its controls."""

    forward_reward_weight: float = 1.0
    ctrl_cost_weight: float = 0.1
    exclude_current_positions_from_observation: bool = True

    AXES: ClassVar[str] = "x"
    """The horizontal axes along which it can move, which are its first coordinates."""

    def _location(self) -> Array:
        """Returns the horizontal position whose change is rewarded."""
        return self._read("qpos")[:, : len(self.AXES)]

    def _prepare(self) -> None:
        self._before = self._location().astype(float)

    def _observed(self) -> Terms:
        first = len(self.AXES) if self.exclude_current_positions_from_observation else 0
        return {"qpos": self._read("qpos")[:, first:], "qvel": self._read("qvel")}

    def _evaluate(self) -> tuple[Terms, Terms, Array | bool]:
        velocity = (self._location() - self._before) / self.dt
        terms = {
            "reward_forward": self.forward_reward_weight * velocity[:, 0],
            "reward_ctrl": -self.ctrl_cost_weight * squares(self._actions),
        }
        return terms, {f"{a}_velocity": velocity[:, k] for k, a in enumerate(self.AXES)}, False

    def _describe(self) -> Terms:
        qpos = self._read("qpos")
        info = {f"{axis}_position": qpos[:, k] for k, axis in enumerate(self.AXES)}
        if self.AXES == "xy":
            info["distance_from_origin"] = np.hypot(qpos[:, 0], qpos[:, 1])
        return info


class HalfCheetah(Runner):
    xml_file: PathLike = "half_cheetah.xml"

    HAS_NORMAL_VELOCITIES: ClassVar[bool] = True


class Swimmer(Runner):
    xml_file: PathLike = "swimmer.xml"
    frame_skip: int = 4
    ctrl_cost_weight: float = 1e-4

    AXES: ClassVar[str] = "xy"


class UprightRunner(Runner):
    """This runner is also rewarded while it is healthy, and its episode ends when it is not."""

    healthy_reward: float = 1.0
    terminate_when_unhealthy: bool = True
    healthy_z_range: Range

    def _is_healthy(self) -> Array:
        return _is_within(self._read("qpos")[:, len(self.AXES)], self.healthy_z_range)

    def _more_terms(self) -> Terms:
        return {}

    def _evaluate(self) -> tuple[Terms, Terms, Array]:
        terms, velocities, _ = super()._evaluate()
        healthy = self._is_healthy()
        terms |= {"reward_survive": self.healthy_reward * healthy, **self._more_terms()}
        return terms, velocities, ~healthy & bool(self.terminate_when_unhealthy)


class Walker2d(UprightRunner):
    xml_file: PathLike = "walker2d_v5.xml"
    frame_skip: int = 4
    ctrl_cost_weight: float = 1e-3
    reset_noise_scale: float = 5e-3
    healthy_z_range: Range = (0.8, 2.0)
    healthy_angle_range: Range = (-1.0, 1.0)

    def _is_healthy(self) -> Array:
        is_upright = _is_within(self._read("qpos")[:, 2], self.healthy_angle_range)
        return super()._is_healthy() & is_upright

    def _observed(self) -> Terms:
        return super()._observed() | {"qvel": self._read("qvel").clip(-10, 10)}

    def _describe(self) -> Terms:
        rise = self._read("qpos")[:, 1] - self.model.qpos0[1]
        return super()._describe() | {"z_distance_from_origin": rise}


class Hopper(Walker2d):
    xml_file: PathLike = "hopper.xml"
    healthy_z_range: Range = (0.7, np.inf)
    healthy_angle_range: Range = (-0.2, 0.2)
    healthy_state_range: Range = (-100.0, 100.0)

    def _is_healthy(self) -> Array:
        state = np.hstack([self._read("qpos")[:, 2:], self._read("qvel")])
        is_calm: Array = np.all(_is_within(state, self.healthy_state_range), axis=1)
        return super()._is_healthy() & is_calm


class Ant(UprightRunner):
    xml_file: PathLike = "ant.xml"
    ctrl_cost_weight: float = 0.5
    contact_cost_weight: float = 5e-4
    contact_force_range: Range = (-1.0, 1.0)
    healthy_z_range: Range = (0.2, 1.0)
    main_body: int | str = 1
    include_cfrc_ext_in_observation: bool = True

    AXES: ClassVar[str] = "xy"
    HAS_NORMAL_VELOCITIES: ClassVar[bool] = True
    READS_END_OF_STEP: ClassVar[bool] = True

    def _location(self) -> Array:
        return self._position_of(self.main_body)[:, :2]

    def _more_terms(self) -> Terms:
        forces = self._external_forces().clip(*self.contact_force_range)
        return {"reward_contact": -self.contact_cost_weight * squares(forces)}

    def _observed(self) -> Terms:
        forces = self._external_forces()[:, 1:].clip(*self.contact_force_range)
        is_included = self.include_cfrc_ext_in_observation
        return super()._observed() | {"cfrc_ext": forces if is_included else forces[:, :0]}


class HumanoidBody(NoisyStart):
    """Both tasks of the humanoid observe and describe it alike."""

    ctrl_cost_weight: float = 0.1
    reset_noise_scale: float = 0.01
    exclude_current_positions_from_observation: bool = True
    include_cinert_in_observation: bool = True
    include_cvel_in_observation: bool = True
    include_qfrc_actuator_in_observation: bool = True
    include_cfrc_ext_in_observation: bool = True

    READS_END_OF_STEP: ClassVar[bool] = True

    def _observed(self) -> Terms:
        first = 2 if self.exclude_current_positions_from_observation else 0
        parts = {"qpos": self._read("qpos")[:, first:], "qvel": self._read("qvel")}
        for name, skipped in (("cinert", 1), ("cvel", 1), ("qfrc_actuator", 6), ("cfrc_ext", 1)):
            values = self._external_forces() if name == "cfrc_ext" else self._read(name)
            is_included = getattr(self, f"include_{name}_in_observation")
            parts[name] = values[:, skipped:] if is_included else values[:, :0]
        return parts

    def _describe(self) -> Terms:
        tendons = {f"tendon_{name}": self._read(f"ten_{name}") for name in ("length", "velocity")}
        return super()._describe() | tendons

    def _contact_cost(self, weight: float, bounds: Range) -> Array:
        return (weight * squares(self._external_forces())).clip(*bounds)


class Humanoid(HumanoidBody, UprightRunner):
    xml_file: PathLike = "humanoid.xml"
    forward_reward_weight: float = 1.25
    contact_cost_weight: float = 5e-7
    contact_cost_range: Range = (-np.inf, 10.0)
    healthy_reward: float = 5.0
    healthy_z_range: Range = (1.0, 2.0)

    AXES: ClassVar[str] = "xy"

    def _location(self) -> Array:
        return self._read("subtree_com")[:, 0, :2]

    def _more_terms(self) -> Terms:
        return {
            "reward_contact": -self._contact_cost(self.contact_cost_weight, self.contact_cost_range)
        }


class HumanoidStandup(HumanoidBody):
    xml_file: PathLike = "humanoidstandup.xml"
    uph_cost_weight: float = 1.0
    """Gymnasium accepts this weight, and does not apply it."""
    impact_cost_weight: float = 5e-7
    impact_cost_range: Range = (-np.inf, 10.0)

    def _evaluate(self) -> tuple[Terms, Terms, bool]:
        terms = {
            "reward_linup": self._read("qpos")[:, 2].astype(float) / self.model.timestep,
            "reward_quadctrl": -self.ctrl_cost_weight * squares(self._actions),
            "reward_impact": -self._contact_cost(self.impact_cost_weight, self.impact_cost_range),
        }
        return terms, {}, False

    def judge(self) -> tuple[Array, Array]:
        rewards, terminated = super().judge()
        return rewards + 1, terminated

    def _describe(self) -> Terms:
        x, y, z = self._read("qpos")[:, :3].T
        rise = z - self.model.qpos0[2]
        return super()._describe() | {
            "x_position": x,
            "y_position": y,
            "z_distance_from_origin": rise,
        }
