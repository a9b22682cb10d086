"""Programs that treat a batch as they would treat MuJoCo's data, or any other object."""

import subprocess
import sys

import numpy as np
import pytest

import stiction

PENDULUM = """<mujoco><option gravity="0 0 {gravity}"/><worldbody>
  <body><joint name="j" axis="0 1 0"/>
  <geom size="{size}" mass="1" pos=".3 0 0"/><site name="tip" pos=".3 0 0"/></body></worldbody>
  <actuator><position joint="j" kp="{kp}"/></actuator></mujoco>"""


def pendulum(gravity=-9.81, size=0.05, kp=1):
    return stiction.Model.from_string(PENDULUM.format(gravity=gravity, size=size, kp=kp))


def run_python(text):
    words = [sys.executable, "-c", text]
    return subprocess.run(words, capture_output=True, text=True, timeout=60, check=True)


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_poses_are_those_from_which_the_last_step_started(backend):
    batch = stiction.Batch(pendulum(), 2, backend=backend)
    tips = batch.site_xpos
    batch.step(50)
    angle = float(batch.qpos[0, 0])
    batch.step()
    assert tips[1, 0] == pytest.approx([0.3 * np.cos(angle), 0, -0.3 * np.sin(angle)], abs=1e-6)


def test_a_checkpoint_keeps_parameters_that_wait_for_a_reset():
    model = pendulum()
    batch = stiction.Batch(model, 3, backend="cpu", vary=["body_mass", "gravity"])
    batch.params.body_mass[1] *= 2
    batch.update_params()
    batch.params.gravity[:2] = 0
    batch.save("checkpoint.h5")
    again = stiction.Batch.load(model, "checkpoint.h5", backend="cpu")
    for each in (batch, again):
        each.step(10)
        each.reset(np.arange(3) == 0)
        each.step(10)
    np.testing.assert_array_equal(again.qpos, batch.qpos)
    assert batch.qpos[0, 0] == 0
    assert batch.qpos[1, 0] > 0.01


@pytest.mark.parametrize(
    ("change", "part"),
    [({"kp": 2}, "actuators"), ({"size": 0.06}, "shapes"), ({"gravity": -1}, "options")],
)
def test_a_snapshot_names_what_its_model_has_changed(change, part):
    stiction.Batch(pendulum(), 1, backend="cpu").save("checkpoint.h5")
    with pytest.warns(stiction.errors.SnapshotWarning, match=f"other {part}"):
        stiction.Batch.load(pendulum(**change), "checkpoint.h5", backend="cpu")


def test_a_forked_child_steps_as_its_parent_does():
    done = run_python("""
import os, stiction
batch = stiction.Batch(stiction.Model.load("quadruped"), 64, backend="cpu", threads=2)
batch.step(5)
child = os.fork()
batch.step(5)
os.write(1, f"{batch.qpos.sum()} ".encode())
if child:
    os.waitpid(child, 0)
""")
    first, second = done.stdout.split()
    assert first == second


def test_a_batch_that_outlives_the_interpreter_prints_nothing():
    done = run_python("""
import ctypes, stiction
batch = stiction.Batch(stiction.Model.load("quadruped"), 1, backend="cpu")
ctypes.pythonapi.Py_IncRef(ctypes.py_object(batch))
""")
    assert done.stderr == ""


def test_the_inertia_of_a_nearly_straight_arm_is_right_in_single_precision():
    link = '<body pos="{} 0 0"><joint axis="{}"/><geom size=".05" pos=".3 0 0" contype="0"/>'
    arm = link.format(0, "0 0 1") + link.format(0, "0 1 0") + link.format(0.3, "0 1 0")
    text = f'<mujoco><worldbody>{arm}<site name="tip" pos=".3 0 0"/>{"</body>" * 3}</worldbody>'
    model = stiction.Model.from_string(text + "</mujoco>")
    batch = stiction.Batch(model, 3, backend="cpu")
    batch.qpos = [[0.4, 0.3, bend] for bend in (0.5, 0.01, 0.001)]
    inertia, _ = batch.operational_inertia([("site", "tip", 3)])
    exact = stiction.Batch(model, 3, backend="cpu", precision="double")
    exact.qpos = batch.qpos
    for found, qpos, rows in zip(inertia, exact.qpos, exact.jacobian("site", "tip"), strict=True):
        inverse = np.linalg.inv(rows[:3])
        expected = inverse.T @ model.evaluate("mass_matrix", qpos=qpos) @ inverse
        assert np.abs(found - expected).max() < 2e-3 * np.abs(expected).max()
