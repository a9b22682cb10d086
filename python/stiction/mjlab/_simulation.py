"""Puts a batch behind the interface of mjlab's `Simulation`.

mjlab still builds its Warp model, since its terms read constants there. Each randomised field of
that model is then pointed at the batch's own parameter, and no Warp data is made.
"""

import copy
from typing import Any

import mjlab.sim.sim
import torch
import warp
from mjlab.sim.sim_data import TorchArray, WarpBridge
from mjlab.utils.nan_guard import NanGuard

from stiction import _core
from stiction._batch import Batch
from stiction._fields import IS_INPUT
from stiction._model import Model
from stiction._names import unknown
from stiction._options import BatchOptions
from stiction._torch import tensor_of
from stiction.errors import UnsupportedError

# Cameras do not draw these fields, or they follow from others.
_WITHOUT_EFFECT = (
    "light_", "mat_", "site_rgba", "geom_aabb", "geom_rbound", "body_subtreemass",
    "body_invweight0", "dof_invweight0", "tendon_length0", "tendon_invweight0", "actuator_acc0",
)  # fmt: skip
_UNSET_COLOR = (0.5, 0.5, 0.5, 1.0)


def _has_effect(name: str) -> bool:
    return name in _core.parameter_names() or not name.startswith(_WITHOUT_EFFECT)


class Data:
    """Exposes a batch's arrays as tensors, in the shapes that MuJoCo Warp gives them."""

    def __init__(self, batch: Batch) -> None:
        vars(self).update(batch=batch, nworld=batch.worlds)

    batch: Batch

    def __getattr__(self, name: str) -> torch.Tensor:
        own = "qacc" if name == "qacc_warmstart" else name
        if own not in IS_INPUT:
            raise AttributeError(unknown("array", name, IS_INPUT))
        tensor = tensor_of(self.batch, own)
        if name.endswith("mat"):
            tensor = tensor.view(*tensor.shape[:-1], 3, 3)
        vars(self)[name] = tensor
        return tensor

    @property
    def qfrc_smooth(self) -> torch.Tensor:
        """All forces but the constraints', from which mjlab recovers those of `xfrc_applied`."""
        total = self.qfrc_actuator + self.qfrc_passive - self.qfrc_bias + self.qfrc_applied
        rows = total.new_empty((self.batch.worlds, 6, self.batch.model.nv))
        for body in self.xfrc_applied.any(dim=2).any(dim=0).nonzero().flatten().tolist():
            self.batch.jacobian("body", body, self.xipos[:, body].contiguous(), out=rows)
            total += torch.einsum("wk,wkv->wv", self.xfrc_applied[:, body], rows)
        return total

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{name} keeps its address; write into it, as in data.{name}[:] = 0")


class WatchedModel(WarpBridge):  # type: ignore[misc]
    """Tells which fields were written, from the counts of changes that PyTorch keeps."""

    def __init__(self, struct: Any, worlds: int) -> None:
        super().__init__(struct, worlds)
        object.__setattr__(self, "_versions", {})

    def __getattr__(self, name: str) -> Any:
        if name == "opt" and name not in self._wrapped_cache:
            self._wrapped_cache[name] = WatchedModel(self._struct.opt, self._nworld)
        # A tensor that is made in inference mode would have no count.
        with torch.inference_mode(False):
            value = super().__getattr__(name)
        if isinstance(value, TorchArray) and self._versions.get(name, (None,))[0] is not value:
            self._versions[name] = value, value._version
        return value

    def take_written(self) -> dict[str, Any]:
        """Returns the fields that were written since the last call."""
        written = {
            n: array for n, (array, seen) in self._versions.items() if array._version != seen
        }
        self._versions.update({name: (array, array._version) for name, array in written.items()})
        return written


class Simulation(mjlab.sim.sim.Simulation):  # type: ignore[misc]
    def __init__(self, *arguments: Any, options: BatchOptions, **named: Any) -> None:
        self._options, self._has_variants = options, bool(named.get("variant_info"))
        self._is_stale = False
        super().__init__(*arguments, **named)
        if self._has_variants:
            self._vary("geom_dataid")
            self.expand_model_fields(tuple(self.per_world_default_fields))

    def _finish_init(self) -> None:
        options: dict[str, Any] = {"backend": "cpu"}
        if self.wp_device.is_cuda:
            stream = torch.cuda.current_stream(self.device)
            options = {"backend": "cuda", "device": self.wp_device.ordinal, "stream": stream}
            options["asynchronous"] = False
        # MuJoCo Warp's pixels are square on the sensor, as are those of a lens without resolution.
        source = copy.copy(self._mj_model)
        source.cam_resolution[:] = 1
        model = Model.from_mujoco(source, all_meshes=self._has_variants)
        options.update(self._options, precision="single")
        self.batch = Batch(model, self.num_envs, **options)
        self._model_bridge = WatchedModel(self._wp_model, self.num_envs)
        self._data_bridge = Data(self.batch)
        self._reset_mask = torch.zeros(self.num_envs, dtype=torch.bool, device=self.device)
        self._sensor_context = None
        self.use_cuda_graph = False
        self.nan_guard = NanGuard(self.cfg.nan_guard, self.num_envs, self._mj_model)

    @property
    def wp_data(self) -> Any:
        raise UnsupportedError(
            "a simulation on Stiction has no Warp data; use sim.data or sim.batch"
        )

    def _vary(self, name: str, values: Any = None) -> torch.Tensor:
        """Gives each world its own copy of a parameter, and returns them all."""
        if name not in _core.parameter_names():
            raise UnsupportedError(f"a change of {name} is not supported")
        self.batch.add_vary(name)
        parameter = tensor_of(self.batch, name)
        parameter[:] = (getattr(self.model, name) if values is None else values)[:]
        self._is_stale = True
        return parameter

    def expand_model_fields(self, fields: tuple[str, ...]) -> None:
        self._apply_writes()
        super().expand_model_fields(fields)
        for name in fields:
            if not _has_effect(name) or not getattr(self._mj_model, name).size:
                continue
            parameter, kind = self._vary(name), getattr(self._wp_model, name).dtype
            # Parameters are floats, so a field of integers or flags is copied when it is written.
            # So are the geoms' colours, which may give way to their materials.
            if getattr(self._mj_model, name).dtype.kind == "f" and name != "geom_rgba":
                setattr(self._wp_model, name, warp.from_torch(parameter, dtype=kind))
        self._model_bridge.clear_cache()

    def _show_new_materials(self) -> None:
        """Unsets the colour of a geom that got another material, which the colour would hide."""
        colors, materials = self._vary("geom_rgba"), self.model.geom_matid[:]
        is_new = (materials != self.get_default_field("geom_matid")) & (materials >= 0)
        is_recolored = (colors != self.get_default_field("geom_rgba")).any(dim=2)
        colors[is_new & ~is_recolored] = colors.new_tensor(_UNSET_COLOR)

    def _apply_writes(self) -> None:
        """Applies what was written to the model. mjlab does not always say that it has written."""
        written = self.model.take_written() | self.model.opt.take_written()
        for name, values in written.items():
            if _has_effect(name):
                self._vary(name, values)
        if "geom_matid" in self.batch.vary and written.keys() & {"geom_matid", "geom_rgba"}:
            self._show_new_materials()
        if self._is_stale:
            self._is_stale = False
            self.batch.update_params()

    def recompute_constants(self, level: Any) -> None:
        self._is_stale = True
        if {"body_mass", "body_subtreemass"} <= self.expanded_fields:
            masses = self.model.body_subtreemass[:]
            masses[:] = self.model.body_mass[:]
            for body in range(self._mj_model.nbody - 1, 0, -1):
                masses[:, self._mj_model.body_parentid[body]] += masses[:, body]

    def forward(self) -> None:
        self._apply_writes()
        self.batch.forward()

    def step(self) -> None:
        self._apply_writes()
        with self.nan_guard.watch(self.data):
            self.batch.step()

    def reset(self, env_ids: Any = None) -> None:
        self._reset_mask[:] = False
        self._reset_mask[slice(None) if env_ids is None else env_ids] = True
        self.batch.reset(self._reset_mask)

    def sense(self) -> None:
        if self._sensor_context is not None:
            self._apply_writes()
            self._sensor_context.sense()
