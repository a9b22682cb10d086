"""Tests PyTorch's views, streams and graphs, which need a real GPU."""

import numpy as np
import pytest

import stiction

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch has no GPU")
WORLDS = 96
SLOW_CYCLES = 200_000_000


def after_steps_on_the_cpu(model, frames, steps=2):
    batch = stiction.Batch(model, WORLDS, keyframe="stand", backend="cpu")
    for ctrl in frames.swapaxes(0, 1):
        batch.ctrl = ctrl
        batch.step(steps)
    return batch.qpos


def test_views_share_the_batchs_memory(model, wiggle):
    frames = wiggle(WORLDS, 5)
    batch = stiction.Batch(model, WORLDS, keyframe="stand", backend="cuda")
    qpos, ctrl = torch.from_dlpack(batch.qpos), torch.as_tensor(batch.ctrl, device="cuda")
    for frame in torch.from_numpy(frames).cuda().unbind(1):
        torch.cuda._sleep(SLOW_CYCLES // 10)
        ctrl.copy_(frame)
        batch.step(2)
    np.testing.assert_array_equal(qpos.cpu(), after_steps_on_the_cpu(model, frames))


def test_work_on_a_side_stream_stays_in_order(model, wiggle):
    frames, stream = wiggle(WORLDS, 5), torch.cuda.Stream()
    batch = stiction.Batch(model, WORLDS, keyframe="stand", stream=stream)
    with torch.cuda.stream(stream):
        qpos, ctrl = torch.from_dlpack(batch.qpos), torch.from_dlpack(batch.ctrl)
        on_gpu = torch.from_numpy(frames).cuda()
        torch.cuda._sleep(SLOW_CYCLES)
        for frame in on_gpu.unbind(1):
            ctrl.copy_(frame)
            batch.step(2)
        assert not stream.query()
        reached = qpos.cpu()
    np.testing.assert_array_equal(reached, after_steps_on_the_cpu(model, frames))


def test_a_graph_replays_steps_and_resets(model, wiggle):
    frames, stream = wiggle(WORLDS, 5), torch.cuda.Stream()
    batch = stiction.Batch(model, WORLDS, keyframe="stand", stream=stream)
    qpos, ctrl = torch.from_dlpack(batch.qpos), torch.from_dlpack(batch.ctrl)
    action = torch.zeros_like(ctrl)
    fallen = torch.zeros(WORLDS, dtype=torch.bool, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        batch.reset(fallen)
        ctrl.copy_(action)
        batch.step(2)
    for number, frame in enumerate(torch.from_numpy(frames).cuda().unbind(1)):
        action.copy_(frame)
        fallen[::2] = number == 3
        graph.replay()
    reached = qpos.cpu().numpy()
    np.testing.assert_array_equal(reached[1::2], after_steps_on_the_cpu(model, frames)[1::2])
    np.testing.assert_array_equal(reached[::2], after_steps_on_the_cpu(model, frames[:, 3:])[::2])


def test_a_rollout_on_the_gpu_has_the_cpus_gradient(model, wiggle):
    from stiction.torch import rollout

    def gradient(backend):
        batch = stiction.Batch(model, WORLDS, backend=backend, vary="body_mass")
        ctrl = torch.tensor(wiggle(WORLDS, 5), device=backend, requires_grad=True)
        params = {"body_mass": 2 * torch.tensor(model.body_mass, device=backend)}
        out = rollout(batch, model.key_qpos[0], np.zeros(model.nv), ctrl, params=params)
        return torch.autograd.grad(out.qvel.sum(), ctrl)[0]

    torch.testing.assert_close(gradient("cuda").cpu(), gradient("cpu"), rtol=0, atol=0)


def test_a_graph_renders_into_tensors(model, wiggle):
    frames, stream = wiggle(WORLDS, 1), torch.cuda.Stream()
    camera = stiction.FreeCamera(track=1)
    batch = stiction.Batch(model, WORLDS, keyframe="stand", stream=stream)
    on_cpu = stiction.Batch(model, WORLDS, keyframe="stand", backend="cpu")
    batch.ctrl = on_cpu.ctrl = frames[:, 0]
    out = stiction.Images(
        torch.zeros((WORLDS, 24, 32), device="cuda"),
        rgb=torch.zeros((WORLDS, 24, 32, 3), dtype=torch.uint8, device="cuda"),
    )
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        batch.step(20)
        batch.render(camera, 32, 24, shadows=True, out=out)
    graph.replay()
    on_cpu.step(20)
    expected = on_cpu.render(camera, 32, 24, ["depth", "rgb"], shadows=True)
    np.testing.assert_array_equal(out.depth.cpu(), expected.depth)
    np.testing.assert_array_equal(out.rgb.cpu(), expected.rgb)
