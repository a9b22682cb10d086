"""Tests views, streams and graphs through CUDA's runtime, for which a simulator can stand in."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from gradient_scenes import moving

import stiction

pytestmark = pytest.mark.skipif(len(stiction.devices()) < 2, reason="there is no CUDA device")
DEFAULT_COPY, CAPTURE_GLOBAL = 4, 0


def cuda(name, *arguments):
    loaded = next(w for w in Path("/proc/self/maps").read_text().split() if "libcudart" in w)
    assert getattr(ctypes.CDLL(loaded), name)(*arguments) == 0, name


def created(name, *arguments):
    handle = ctypes.c_void_p()
    cuda(name, ctypes.byref(handle), *arguments)
    return handle


class OnGpu:
    def __init__(self, values):
        self.host = np.array(values)
        self.size = ctypes.c_size_t(self.host.nbytes)
        self.address = created("cudaMalloc", self.size)
        cuda("cudaMemcpy", self.address, self.host.ctypes, self.size, DEFAULT_COPY)
        self.__cuda_array_interface__ = self.host.__array_interface__ | {
            "data": (self.address.value, False)
        }

    def __getitem__(self, key):
        return self.read()[key]

    def read(self):
        cuda("cudaMemcpy", self.host.ctypes, self.address, self.size, DEFAULT_COPY)
        return self.host


@pytest.fixture
def stream():
    return created("cudaStreamCreateWithFlags", 1)


def test_device_arrays_are_views_that_take_host_values(model):
    batch = stiction.Batch(model, 3, backend="cuda", vary="body_mass")
    batch.qvel[1, 2:4] = [5, 6]
    facts, seen = batch.qvel.__cuda_array_interface__, np.empty((3, model.nv), np.float32)
    cuda(
        "cudaMemcpy",
        seen.ctypes,
        ctypes.c_void_p(facts["data"][0]),
        ctypes.c_size_t(seen.nbytes),
        DEFAULT_COPY,
    )
    assert (facts["shape"], facts["typestr"], seen.sum(), seen[1, 3]) == (seen.shape, "<f4", 11, 6)
    assert batch.qvel.__dlpack_device__() == (2, 0)
    address_of = ctypes.PYFUNCTYPE(
        ctypes.POINTER(ctypes.c_size_t), ctypes.py_object, ctypes.c_char_p
    )(("PyCapsule_GetPointer", ctypes.pythonapi))
    capsule = batch.qvel.__dlpack__(stream=1)
    assert address_of(capsule, b"dltensor")[0] == facts["data"][0]
    with pytest.raises(ValueError, match="read-only"):
        batch.qvel[0][0] = 1
    with pytest.raises(TypeError, match="float32, not float64"):
        batch.reset(qpos=OnGpu(np.zeros((3, model.nq))))


def test_device_arrays_compare_by_element(model):
    batch = stiction.Batch(model, 3, backend="cuda")
    assert (batch.backend, batch.device) == ("cuda", 0)
    batch.ctrl[1, 0] = np.nan
    batch.step()
    assert (batch.status != 0).tolist() == [False, True, False]
    assert (batch.status == stiction.Status.HEALTHY).tolist() == [True, False, True]
    assert (batch.status == batch.status).all()
    with pytest.raises(ValueError, match="ambiguous"):
        bool(batch.status)


def test_mixing_host_and_device_is_told_what_to_do(model):
    batch = stiction.Batch(model, 3, backend="cuda")
    mask, points = OnGpu(np.ones(3, bool)), OnGpu(np.zeros((3, 3), "f"))
    rays = OnGpu(np.ones((3, 1, 3), "f"))
    for call, expected in (
        (lambda: batch.qvel[mask], "an index into qvel .* torch.from_dlpack"),
        (lambda: batch.qvel.__setitem__((mask, 0), 1), "an index into qvel"),
        (lambda: batch.qvel.__setitem__(..., batch.qvel), "a value assigned to qvel"),
        (lambda: batch.jacobian("body", 1, points), "points is on the GPU, so pass out="),
        (lambda: batch.raycast(rays, rays), r"origins is on the GPU, .* \(3, 1\)"),
        (lambda: batch.raycast(rays, rays, out=np.ones((3, 1), "f")), "all on the host, or all"),
    ):
        with pytest.raises(ValueError, match=expected):
            call()


def training_step(batch, given):
    batch.step(2)
    batch.update_params(given["mask"])
    batch.reset(given["mask"], qpos=given["poses"])
    batch.forward(given["mask"])
    batch.raycast(given["origins"], given["directions"], out=given["heights"])
    batch.jacobian("geom", "front_left_foot", out=given["jacobian"])
    batch.rollout(given["ctrl"], out={"qvel": given["qvel"]})


def test_a_captured_training_step_has_the_cpus_bits(model, wiggle, stream):
    on_host = {
        "mask": np.array([True, False, True]),
        "poses": np.tile(model.key_qpos[0], (3, 1)).astype("f"),
        "origins": np.full((3, 2, 3), 0.03, "f") + np.array([0, 0, 1], "f"),
        "directions": np.tile(np.array([0, 0, -1], "f"), (3, 2, 1)),
        "heights": np.zeros((3, 2), "f"),
        "jacobian": np.zeros((3, 6, model.nv), "f"),
        "ctrl": wiggle(3, 2),
        "qvel": np.zeros((3, 2, model.nv), "f"),
    }
    on_gpu = {name: OnGpu(values) for name, values in on_host.items()}
    cpu, gpu = (
        stiction.Batch(model, 3, keyframe="stand", vary="body_mass", **options)
        for options in ({"backend": "cpu"}, {"stream": stream.value})
    )
    for batch in (cpu, gpu):
        batch.params.body_mass[:, 1] = [4, 5, 6]
    graph = ctypes.c_void_p()
    cuda("cudaStreamBeginCapture", stream, CAPTURE_GLOBAL)
    training_step(gpu, on_gpu)
    cuda("cudaStreamEndCapture", stream, ctypes.byref(graph))
    assert not np.any(gpu.time)
    runnable = created("cudaGraphInstantiate", graph, ctypes.c_ulonglong(0))
    for _ in range(2):
        cuda("cudaGraphLaunch", runnable, stream)
        training_step(cpu, on_host)
    gpu.synchronize()
    np.testing.assert_array_equal(gpu.qpos, cpu.qpos)
    for name, expected in on_host.items():
        np.testing.assert_array_equal(on_gpu[name].read(), expected, name)


def test_only_an_asynchronous_batch_cannot_outgrow_its_capacity(model, stream):
    growing, fixed = (
        stiction.Batch(model, 2, stream=stream.value, asynchronous=queues, contact_capacity=3)
        for queues in (False, True)
    )
    for batch in (growing, fixed):
        batch.reset(np.array([False, True]), keyframe="stand")
        batch.step(2)
    assert np.asarray(growing.status).tolist() == [0, 0]
    assert np.asarray(fixed.status).tolist() == [0, stiction.Status.NEEDS_CAPACITY]
    assert fixed.ncon[1] == growing.ncon[1] == 4
    np.testing.assert_array_equal(fixed.qpos[0], growing.qpos[0])
    np.testing.assert_array_equal(fixed.qpos[1], model.key_qpos[0].astype("f"))


def test_an_input_that_its_stream_has_yet_to_write_is_awaited(model, stream):
    poses = np.tile(model.key_qpos[0], (3, 1)).astype("f")
    batch = stiction.Batch(model, 3, backend="cuda")
    source, late = OnGpu(poses), OnGpu(np.zeros_like(poses))
    cuda("cudaMemcpyAsync", late.address, source.address, late.size, DEFAULT_COPY, stream)
    late.__cuda_array_interface__ |= {"version": 3, "stream": stream.value}
    batch.reset(qpos=late)
    np.testing.assert_array_equal(batch.qpos, poses)


@pytest.mark.skipif(len(stiction.devices()) < 3, reason="this needs two CUDA devices")
def test_the_device_is_the_streams_or_the_current_one(model):
    cuda("cudaSetDevice", 1)
    try:
        assert stiction.Batch(model, 2, backend="cuda").device == 1
        other = created("cudaStreamCreateWithFlags", 1).value
    finally:
        cuda("cudaSetDevice", 0)
    batch = stiction.Batch(model, 2, stream=other)
    batch.step()
    assert (batch.device, batch.time[0]) == (1, model.timestep)
    with ThreadPoolExecutor(1) as fresh_thread:
        for options, expected in (({"device": 1}, 1), ({"backend": "cuda"}, 0)):
            assert fresh_thread.submit(stiction.Batch, model, **options).result().device == expected
    with pytest.raises(ValueError, match="the stream belongs to CUDA device 1, not to 0"):
        stiction.Batch(model, 2, stream=other, device=0)


@pytest.mark.parametrize("name", ["fluid", "muscles", "controllers", "distances", "surfaces"])
def test_every_feature_and_parameter_has_the_cpus_bits(project, name):
    model = stiction.Model.load(project / f"tests/data/features/{name}.xml")
    results = []
    for backend in ("cpu", "cuda"):
        batch = stiction.Batch(model, 2, backend=backend, vary="body_mass")
        arrays = [
            batch.array(name) for name in stiction._core.batch_arrays() if name != "applied_params"
        ]
        batch.ctrl, batch.qvel = 0.3, 0.2
        batch.step(2)
        batch.add_vary(stiction._core.parameter_names())
        batch.params.body_pos = 1.01 * model.body_pos
        batch.update_params()
        batch.step(2)
        assert not np.asarray(batch.status).any()
        results.append([np.array(array) for array in arrays])
    for expected, found in zip(*results, strict=True):
        np.testing.assert_array_equal(found, expected)


def derivatives_on(backend, name, precision, **options):
    start = moving(name, 3)
    vary = ["body_mass", "geom_friction", "dof_damping"]
    batch = stiction.Batch(
        start.model, 3, backend=backend, precision=precision, vary=vary, **options
    )
    batch.set_state(start.get_state())
    jacobians = batch.derivatives(
        np.array([True, False, True]), method="analytic", steps=2, smoothing=0.01
    )
    out = batch.rollout(np.repeat(start.ctrl[:, None], 2, 1), hold=2, differentiable=True)
    found = batch.backward(out, qpos=out.qpos, qvel=out.qvel)
    return *jacobians, *found[:4], *found.params.values()


@pytest.mark.parametrize(
    ("name", "precision"),
    [
        ("weld", "single"),
        ("chain", "single"),
        ("past a limit", "double"),
        ("around a sphere", "double"),
        ("controllers", "single"),
        ("condim 6", "double"),
        ("box against hull", "single"),
        ("capsule on terrain", "single"),
    ],
)
def test_derivatives_have_the_cpus_bits(name, precision):
    for ours, expected in zip(
        *(derivatives_on(each, name, precision) for each in ("cuda", "cpu")), strict=True
    ):
        np.testing.assert_array_equal(ours, expected)


@pytest.mark.parametrize("pipeline", ["device", "host"])
def test_a_gradient_stays_on_the_device(model, wiggle, stream, pipeline):
    options = (
        {"stream": stream.value}
        if pipeline == "device"
        else {"backend": "cuda", "pipeline": pipeline}
    )
    batch, twin = (
        stiction.Batch(model, 2, keyframe="stand", vary="body_mass", **o)
        for o in (options, {"backend": "cpu"})
    )
    plain = twin.rollout(wiggle(2, 3), differentiable=True)
    expected = twin.backward(plain, qvel=plain.qvel)
    out = batch.rollout(
        OnGpu(wiggle(2, 3)), out={"qvel": OnGpu(0 * plain.qvel)}, differentiable=True
    )
    batch.params.body_mass[:, 1] = 20
    batch.update_params()
    shapes = (2, 2 * model.nv), (2, 3, model.nu), (2, model.nbody)
    results = [OnGpu(np.zeros(shape, np.float32)) for shape in shapes]
    with pytest.raises(ValueError, match="pass out="):
        batch.backward(out, qvel=out.qvel)
    batch.backward(out, qvel=out.qvel, out=results)
    np.testing.assert_array_equal(results[1].read(), expected.ctrl)
    np.testing.assert_array_equal(results[2].read(), expected.params["body_mass"])


@pytest.mark.filterwarnings("ignore:.*collides as its convex hull")
def test_a_graph_captures_the_first_images_and_rays(stream):
    model = stiction.Model.load(Path(__file__).parents[1] / "data/drawn/studio.xml")
    batch, on_cpu = (
        stiction.Batch(model, 3, stream=stream.value),
        stiction.Batch(model, 3, backend="cpu"),
    )
    out = stiction.Images(
        OnGpu(np.zeros((3, 9, 12), np.float32)), rgb=OnGpu(np.zeros((3, 9, 12, 3), np.uint8))
    )
    rays = (
        np.tile(np.float32([-0.9, 0.7, 2]), (3, 1, 1)),
        np.tile(np.float32([0, 0, -1]), (3, 1, 1)),
    )
    on_gpu, distances = [OnGpu(array) for array in rays], OnGpu(np.zeros((3, 1), np.float32))
    batch.qvel = on_cpu.qvel = np.random.default_rng(0).normal(size=(3, model.nv))
    graph = ctypes.c_void_p()
    cuda("cudaStreamBeginCapture", stream, CAPTURE_GLOBAL)
    batch.step(2)
    batch.raycast(*on_gpu, out=distances)
    batch.render("carried", 12, 9, shadows=True, out=out)
    cuda("cudaStreamEndCapture", stream, ctypes.byref(graph))
    launched = created("cudaGraphInstantiate", graph, ctypes.c_ulonglong(0))
    for _ in range(2):
        cuda("cudaGraphLaunch", launched, stream)
    batch.synchronize()
    on_cpu.step(4)
    expected = on_cpu.render("carried", 12, 9, ["depth", "rgb"], shadows=True)
    np.testing.assert_array_equal(out.depth.read(), expected.depth)
    np.testing.assert_array_equal(out.rgb.read(), expected.rgb)
    np.testing.assert_array_equal(distances.read(), on_cpu.raycast(*rays))
