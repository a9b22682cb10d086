"""This module gives a rollout that PyTorch's autograd can differentiate."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch

from stiction._autograd import (
    States,
    check_derivative,
    check_shape,
    input_gradients,
    input_shapes,
    named_inputs,
    output_layouts,
    play,
)
from stiction._batch import Batch
from stiction._gradients import recording_of, result_shapes, run_backward
from stiction._options import LEGACY_STREAM

__all__ = ["States", "rollout"]


class _Call(NamedTuple):
    batch: Batch
    names: tuple[str, ...]
    hold: int
    smoothing: float
    differentiable: bool


def _wait_for_torch(batch: Batch, device: torch.device) -> None:
    if device.type == "cuda" and batch.device is not None:
        batch._core.wait_for_stream(torch.cuda.current_stream(device).cuda_stream or LEGACY_STREAM)


class _Rollout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: _Call, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        inputs = {
            name: t.detach().contiguous() for name, t in zip(call.names, tensors, strict=True)
        }
        device = inputs["ctrl"].device
        out = {
            name: torch.empty(shape, dtype=getattr(torch, dtype.name), device=device)
            for name, (shape, dtype) in output_layouts(call.batch, inputs["ctrl"].shape[1]).items()
        }
        own = {name: torch.empty_like(inputs[name]) for name in call.batch.vary if name in inputs}
        _wait_for_torch(call.batch, device)
        played = play(call.batch, inputs, out, own, call.hold, call.differentiable)
        if call.differentiable:
            ctx.call, ctx.recording = call, recording_of(played)
            ctx.save_for_backward(tensors[call.names.index("qpos")])
        ctx.mark_non_differentiable(out["status"])
        return tuple(out.values())

    @staticmethod
    def backward(ctx: Any, *given: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError("a rollout has no second derivatives, so create_graph must be false")
        call, (qpos,) = ctx.call, ctx.saved_tensors
        loss = {
            name: t.contiguous() for name, t in zip(("qpos", "qvel", "act"), given, strict=False)
        }
        results = [
            qpos.new_empty(shape)
            for shape in result_shapes(call.batch, ctx.recording.frames).values()
        ]
        _wait_for_torch(call.batch, qpos.device)
        run_backward(call.batch, ctx.recording, loss, results, call.smoothing)
        if not torch._C._autograd._get_current_graph_task_keep_graph():
            del ctx.recording  # A loss that is kept would otherwise keep the checkpoints.
        found = input_gradients(call.batch, qpos, loss, results, torch)
        return None, *(found.get(name) for name in call.names)


def rollout(
    batch: Batch,
    qpos: Any,
    qvel: Any,
    ctrl: Any,
    *,
    act: Any = None,
    params: Mapping[str, Any] | None = None,
    hold: int = 1,
    smoothing: float = 0.0,
) -> States:
    """Resets a batch to a state, and plays `ctrl` [worlds, frames, nu] as `Batch.rollout` does.

    Gradients flow to the state, the controls and `params`, which maps names in the batch's `vary`
    to tensors. A tensor without the world axis applies to every world. The results are on the
    device of `ctrl`, and nothing passes through the host if that is the batch's.
    """
    given = named_inputs(qpos, qvel, ctrl, act, params)
    shapes = input_shapes(batch, ctrl, params or {}, hold, smoothing)
    device = ctrl.device if isinstance(ctrl, torch.Tensor) else None
    dtype, tensors, differentiable = getattr(torch, batch.dtype.name), [], False
    for name, value in given.items():
        tensor = (
            value if isinstance(value, torch.Tensor) else torch.tensor(np.array(value), dtype=dtype)
        )
        check_shape(name, tuple(tensor.shape), shapes[name])
        if tensor.requires_grad and torch.is_grad_enabled():
            check_derivative(name)
            differentiable = True
        tensors.append(tensor.to(device or "cpu", dtype).expand(shapes[name]))
    call = _Call(batch, tuple(given), hold, smoothing, differentiable)
    return States(*_Rollout.apply(call, *tensors))
