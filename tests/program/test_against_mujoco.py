"""Dynamics against MuJoCo's, on random mechanisms. These are skipped where it is not installed."""

import numpy as np
import pytest
from marks import full_run
from random_models import Mechanism

mujoco = pytest.importorskip("mujoco")
SLOW_TO_LOAD = ("pebble_bed",)


def random_state(model, seed):
    random = np.random.default_rng(seed)
    data = mujoco.MjData(model)
    mujoco.mj_integratePos(model, data.qpos, random.uniform(-1, 1, model.nv), 1)
    data.qvel, data.ctrl = random.uniform(-2, 2, model.nv), random.uniform(-1, 1, model.nu)
    mujoco.mj_forward(model, data)
    return data


def assert_close(found, expected, bound, name):
    scale = np.abs(expected).max(initial=1)
    np.testing.assert_allclose(found, expected, rtol=0, atol=bound * scale, err_msg=name)


def assert_same_dynamics(program, path, model, data):
    state = [
        f"--{name}={','.join(map(str, getattr(data, name)))}" for name in ("qpos", "qvel", "ctrl")
    ]
    info = program.json("info", path, *state)
    mass = np.zeros((model.nv, model.nv))
    for dof, unit in enumerate(np.eye(model.nv)):
        mujoco.mj_mulM(model, data, mass[dof], unit)
    expected = {
        "mass_matrix": mass[np.tril_indices(model.nv)],
        "body_pos": data.xpos[1:],
        "bias_force": data.qfrc_bias,
        "passive_force": data.qfrc_passive,
        "actuator_force": data.qfrc_actuator,
        "qacc_unconstrained": data.qacc_smooth,
    }
    for name, values in expected.items():
        assert_close(info[name], values, 1e-6, name)
    assert_close(np.abs(np.sum(info["body_quat"] * data.xquat[1:], axis=1)), 1, 1e-12, "body_quat")
    return info


@pytest.mark.parametrize("seed", range(40))
def test_the_dynamics_of_a_state(program, seed):
    path = program.write("model.xml", Mechanism(seed).xml())
    model = mujoco.MjModel.from_xml_path(str(path))
    assert_same_dynamics(program, path, model, random_state(model, seed))


@pytest.mark.parametrize("seed", range(40, 50))
def test_an_unconstrained_trajectory_of_small_steps(program, seed):
    text = (
        Mechanism(seed)
        .xml()
        .replace("</mujoco>", '<option timestep="1e-5"><flag contact="disable"/></option></mujoco>')
    )
    model = mujoco.MjModel.from_xml_string(text)
    data = random_state(model, seed)
    start = {"qpos": [data.qpos], "qvel": [data.qvel], "ctrl": [[data.ctrl]]}
    out = program.run(
        program.write("model.xml", text),
        "--steps=2000",
        "--every=2000",
        "--precision=double",
        **start,
    )
    mujoco.mj_step(model, data, 2000)
    assert_close(out["qpos"][0, -1], data.qpos, 1e-5, "qpos")
    assert_close(out["qvel"][0, -1], data.qvel, 1e-4, "qvel")


@pytest.mark.long
def test_mujoco_loads_our_scenes(project):
    for path in [*project.glob("scenes/*.xml"), *project.glob("tests/data/*.xml")]:
        if path.stem not in SLOW_TO_LOAD:
            assert mujoco.MjModel.from_xml_path(str(path)).nv > 0


@pytest.mark.long
@full_run
def test_mujoco_loads_our_largest_scenes(project):
    for path in (project / f"scenes/{name}.xml" for name in SLOW_TO_LOAD):
        assert mujoco.MjModel.from_xml_path(str(path)).nv > 0
