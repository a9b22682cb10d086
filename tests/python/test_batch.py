import copy
import gc
import os
import re
import signal
import threading
import tracemalloc
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import stiction


def standing(model, worlds=5, **options):
    return stiction.Batch(model, worlds, backend="cpu", keyframe="stand", **options)


def test_views_keep_their_address_and_their_batch(model):
    batch = standing(model)
    qvel = batch.qvel
    batch.qvel = np.arange(model.nv)
    batch.qvel += 1
    assert batch.qvel is qvel
    del batch
    gc.collect()
    others = [standing(model) for _ in range(4)]
    np.testing.assert_array_equal(qvel[4], 1 + np.arange(model.nv))
    assert not any(np.shares_memory(qvel, other.qvel) for other in others)


def test_a_batch_says_where_it_is(model):
    batch = standing(model)
    assert (batch.backend, batch.device) == ("cpu", None)
    assert batch.backend_reason is None
    small = stiction.Batch(model, 3, threads=2)
    assert small.backend == "cpu"
    assert small.backend_reason == "a GPU would be faster only from 128 worlds on"


def test_a_view_is_writable_if_the_library_takes_writes_to_it(model):
    batch = standing(model)
    for name in stiction._core.batch_arrays():
        view = getattr(batch, name)
        with nullcontext() if view.flags.writeable else pytest.raises(ValueError, match="result"):
            setattr(batch, name, view.copy())


def test_completion_types_and_the_reference_list_the_librarys_arrays(model):
    """tools/reference writes the stub and the reference from the table in batch.h."""
    arrays = stiction._core.batch_arrays()
    assert set(arrays) <= set(dir(standing(model)))
    stub = Path(stiction.__file__).with_name("_array_types.pyi").read_text()
    listed = re.findall(r'^    (\w+): Any\n    """.*?\((input)?', stub, re.M)
    assert {name: bool(is_input) for name, is_input in listed} == arrays


def test_a_trajectorys_attributes_are_its_items(model, wiggle):
    out = standing(model).rollout(wiggle(5, 2))
    out.qpos += 1
    with pytest.raises(AttributeError, match=r"assign to \['qpos'\]"):
        out.qpos = out.qvel
    assert copy.deepcopy(out).keys() == out.keys()


def test_a_rollout_has_the_bits_of_steps_and_fills_the_arrays_that_it_is_given(model, wiggle):
    ctrl, stepped, rolled = wiggle(40, 30), standing(model, 40), standing(model, 40)
    start = rolled.get_state()
    out = rolled.rollout(ctrl, ["xpos", "time"], hold=2)
    for frame in range(30):
        stepped.ctrl = ctrl[:, frame]
        stepped.step(2)
        stepped.forward()
        for name, array in out.items():
            np.testing.assert_array_equal(array[:, frame], stepped.array(name), name)
    expected, out.qpos[:] = out.qpos.copy(), 0
    rolled.set_state(start[:1])
    tracemalloc.start()
    assert rolled.rollout(ctrl, ["xpos"], out=out, hold=2) is out
    assert tracemalloc.get_traced_memory()[1] < ctrl.nbytes / 4
    tracemalloc.stop()
    np.testing.assert_array_equal(out.qpos, expected)


def test_a_frame_that_is_played_in_parts_has_the_bits_of_steps(model, wiggle):
    ctrl, stepped = wiggle(5, 2), standing(model)
    out = standing(model).rollout(ctrl, ["time", "ncon"], hold=2500)
    for frame in range(2):
        stepped.ctrl = ctrl[:, frame]
        stepped.step(2500)
        for name, array in out.items():
            np.testing.assert_array_equal(array[:, frame], stepped.array(name), name)


@pytest.mark.parametrize("rows", [[0, 1, 2, 3, 4], [1, 3]])
def test_a_reset_takes_a_row_for_each_world_or_for_each_chosen_one(model, rows):
    batch, mask = standing(model), np.arange(5) % 2 == 1
    poses = np.array(batch.qpos)
    poses[:, 0] = np.arange(5)
    batch.step(3)
    before = np.array(batch.qpos)
    batch.reset(mask, qpos=poses[rows], qvel=np.ones(model.nv))
    np.testing.assert_array_equal(batch.qpos, np.where(mask[:, None], poses, before))
    np.testing.assert_array_equal(batch.qvel[mask], 1)
    np.testing.assert_array_equal(batch.time == 0, mask)


def test_each_world_falls_by_its_own_gravity(model):
    gravity = np.outer([1, 2, 3], [0, 0, -1])
    out = stiction.rollout(
        model, None, None, np.zeros((1, model.nu)), params={"gravity": gravity}, backend="cpu"
    )
    np.testing.assert_allclose(out.qvel[:, 0, 2], gravity[:, 2] * model.timestep, rtol=1e-4)


@pytest.mark.filterwarnings("error")
def test_a_loaded_batch_has_the_files_worlds_and_its_keyframe_unless_it_is_given_one(model):
    standing(model).save("saved.h5")
    for keyframe, pose in (("stand", model.key_qpos[0]), (None, model.qpos0)):
        batch = stiction.Batch.load(model, "saved.h5", backend="cpu", keyframe=keyframe)
        batch.reset()
        np.testing.assert_array_equal(batch.qpos, np.tile(pose.astype("f"), (5, 1)))
    batch = stiction.Batch.load(model, "saved.h5", backend="cpu")
    batch.reset()
    np.testing.assert_array_equal(batch.qpos[0], model.key_qpos[0].astype("f"))
    with pytest.raises(ValueError, match="has 5 worlds, not 1"):
        stiction.Batch.load(model, "saved.h5", 1, backend="cpu")


def test_a_height_scan(model):
    batch, origins = standing(model), [[0, 0, 1], [1, 0, 2], [0, 0, -1]]
    geoms = np.empty((5, 3), np.int32)
    np.testing.assert_allclose(
        batch.raycast(origins, [0, 0, -1], geoms=geoms)[4], [1 - 0.3677, 2, -1], atol=1e-6
    )
    assert geoms[4].tolist() == [model.find("geom", "trunk"), 0, -1]
    assert batch.raycast(origins, [0, 0, -1], exclude="trunk")[0, 0] == 1
    assert (batch.raycast(origins, [0, 0, -1], groups=[1]) == -1).all()
    assert batch.raycast(origins, [0, 0, -1], groups=iter([0, 1]))[0, 1] == 2


class OnGpu:
    def __init__(self, *shape):
        self.__cuda_array_interface__ = {"shape": shape, "typestr": "|b1", "data": (8, False)}


@pytest.mark.parametrize(
    ("call", "kind", "expected"),
    [
        (lambda b: b.reset(np.ones(3, bool)), ValueError, r"shape \(5,\), not \(3,\)"),
        (lambda b: b.reset([0, 1, 2, 3, 4]), TypeError, "must hold bool"),
        (lambda b: b.reset(OnGpu(5)), ValueError, "must be in host memory"),
        (lambda b: b.reset(qpos=np.ones((5, 19)), qvel=np.ones(3)), ValueError, r"\(5, 18\)"),
        (lambda b: b.reset(keyframe="sit"), ValueError, "known: stand"),
        (lambda b: setattr(b, "ctrl", np.ones((5, 11))), ValueError, r"\(5, 12\)"),
        (lambda b: setattr(b, "ctrl", "up"), TypeError, "float32"),
        (lambda b: setattr(b, "status", 0), ValueError, "is a result"),
        (lambda b: setattr(b, "crtl", 0), AttributeError, "crtl"),
        (lambda b: b.params.body_mass, AttributeError, "name it in `vary`"),
        (lambda b: setattr(b, "worlds", 500), AttributeError, "no setter"),
        (lambda b: setattr(b, "dtype", np.dtype(float)), AttributeError, "no setter"),
        (lambda b: setattr(b, "model", None), AttributeError, "no setter"),
        (lambda b: setattr(b, "vary", ["gravity"]), AttributeError, "no setter"),
        (lambda b: setattr(b, "device", 0), AttributeError, "no setter"),
        (lambda b: b.status.fill(1), ValueError, "read-only"),
        (lambda b: b.xpos.fill(1), ValueError, "read-only"),
        (copy.copy, TypeError, "use get_state and set_state"),
        (lambda b: b.jacobian("body", 1.5), TypeError, "integer"),
        (lambda b: b.rollout(np.ones((2, 12)), hold=0), ValueError, "at least 1"),
        (lambda b: b.step(-1), ValueError, "negative"),
        (lambda b: b.rollout(np.ones((4, 2, 12))), ValueError, r"\(5, 2, 12\)"),
        (lambda b: b.rollout(np.ones((2, 12)), ["xpose"]), ValueError, "known: .*xpos"),
        (
            lambda b: b.rollout(np.ones((2, 12)), out={"qpos": np.ones((5, 2, 19))}),
            TypeError,
            "float32",
        ),
        (
            lambda b: b.raycast(np.ones((1, 3)), np.ones(3), out=np.ones((5, 2), "f")[:, :1]),
            ValueError,
            "contiguous",
        ),
        (lambda b: b.set_state(np.ones((2, 900))), ValueError, r"\(5, n\)"),
        (lambda b: b.set_state(b.qpos), ValueError, r"19 numbers a row, where get_state\(\) gives"),
        (
            lambda b: b.set_state(b.get_state() + 1),
            ValueError,
            "^row 0 is not a state of this model",
        ),
        (lambda b: b.rollout(np.ones((2, 12)), out=np.ones(3)), TypeError, "map names to arrays"),
        (lambda b: b.raycast([[0, 0, 1]], None), TypeError, "directions must be an array"),
        (lambda b: b.raycast([[0, 0, 1]], [0, 0, 1], groups=[1, 0, 0]), ValueError, "flatnonzero"),
        (lambda b: b.raycast([[0, 0, 1]], [0, 0, 1], groups=[True]), ValueError, "flatnonzero"),
        (lambda b: b.raycast([[0, 0, 1]], [0, 0, 1], groups=[6]), ValueError, "from 0 to 5"),
        (lambda b: b.params.mass, AttributeError, "unknown parameter 'mass'; known: .*body_mass"),
        (
            lambda b: stiction.rollout(b.model, None, None, np.ones((2, 12)), params={"nq": 1}),
            ValueError,
            "unknown parameter 'nq'",
        ),
        (lambda b: b.jacobian("joint", 0), ValueError, "a body, a site or a geom"),
        (lambda b: stiction.Batch(b.model, 2.5), TypeError, "worlds must be an integer"),
        (lambda b: stiction.Batch(b.model, solver="magic"), ValueError, "known: auto"),
    ],
)
def test_a_mistake_is_told_what_was_expected_and_changes_nothing(model, call, kind, expected):
    batch = standing(model)
    batch.step(2)
    before = batch.get_state()
    with pytest.raises(kind, match=expected):
        call(batch)
    np.testing.assert_array_equal(batch.get_state(), before)


def test_a_failed_world_has_a_named_reason(model):
    batch = standing(model, 2)
    batch.ctrl[1, 0] = np.nan
    batch.step()
    assert [stiction.Status(s).name for s in batch.status] == ["HEALTHY", "BAD_CONTROL"]
    assert (batch.statistics().world_steps, batch.statistics().failed_worlds) == (1, 1)


def test_other_threads_run_during_a_step(model):
    batch, times = standing(model, 16, threads=1), set()
    clock = batch.time
    while len(times) < 3:  # Only a thread that runs during the call sees an intermediate time.
        batch.reset()
        stepper = threading.Thread(target=batch.step, args=(1000,))
        stepper.start()
        while stepper.is_alive():
            times.add(float(clock[0]))
        assert batch.statistics().world_steps < 16 * 1000 * 200


@pytest.mark.parametrize(
    "call",
    [
        lambda b: b.step(2_000_000_000),
        lambda b: b.rollout(np.zeros((100_000, 12)), out={}, hold=1000),
        lambda b: b.rollout(np.zeros((1, 12)), hold=2_000_000_000),
    ],
)
def test_ctrl_c_ends_a_long_call(model, call):
    batch = standing(model, 1)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        call(batch)
    assert batch.time[0] > 0


def test_a_state_of_another_model_is_refused():
    names = ["quadruped", "drawer", "arch", "table_pile", "cable"]
    batches = [stiction.Batch(stiction.Model.load(name), backend="cpu") for name in names]
    for giver in batches:
        for taker in (batch for batch in batches if batch is not giver):
            with pytest.raises(ValueError, match="not a state of this model"):
                taker.set_state(np.pad(giver.get_state(), [(0, 0), (0, 9000)]))
