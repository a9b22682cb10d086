import mujoco
import numpy as np
import pytest

import stiction

ARM = """<mujoco><option timestep=".001"><flag contact="disable"/></option><worldbody>
<body name="base" pos="0 0 1"><freejoint/><geom type="box" size=".1 .2 .3"/>
  <body name="upper" pos=".2 0 0"><joint name="a" type="ball"/><geom size=".1" pos=".1 0 0"/>
    <body pos=".3 0 0"><joint name="b" axis="0 1 1"/><joint name="c" type="slide" stiffness="5"/>
      <geom name="hand" size=".05" pos="0 .1 0"/><site name="tip" pos=".1 .2 0"/></body></body>
</body></worldbody>
<actuator><motor joint="b" ctrlrange="-1 1"/>
<general joint="c" dyntype="filter" dynprm=".1"/></actuator>
</mujoco>"""


@pytest.fixture(params=["cpu", "reference"])
def twins(request):
    theirs = mujoco.MjModel.from_xml_string(ARM)
    data, random = mujoco.MjData(theirs), np.random.default_rng(0)
    mujoco.mj_integratePos(theirs, data.qpos, random.normal(size=theirs.nv), 1)
    # Above 1 rad/s the velocity products would move to the midpoint, and MuJoCo's would not.
    data.qvel, data.ctrl, data.act = random.uniform(-0.9, 0.9, theirs.nv), [1, 0.3], [0.2]
    mujoco.mj_forward(theirs, data)
    batch = stiction.Batch(
        stiction.Model.from_string(ARM),
        3,
        backend=request.param,
        precision="double",
        vary="body_mass",
    )
    for name in ("qpos", "qvel", "ctrl", "act"):
        batch.array(name)[1] = getattr(data, name)
    return batch, theirs, data


def test_jacobians_are_mujocos(twins):
    batch, theirs, data = twins
    expected = np.empty((2, 3, theirs.nv))
    for kind, name in (("body", "upper"), ("site", "tip"), ("geom", "hand"), ("body", "world")):
        getattr(mujoco, f"mj_jac{kind.title()}")(
            theirs, data, *expected, getattr(theirs, kind)(name).id
        )
        np.testing.assert_allclose(batch.jacobian(kind, name)[1], np.vstack(expected), atol=1e-12)
    mujoco.mj_jac(theirs, data, *expected, np.array([1.0, 2, 3]), 2)
    np.testing.assert_allclose(
        batch.jacobian("body", 2, [1, 2, 3])[1], np.vstack(expected), atol=1e-12
    )


@pytest.mark.parametrize(
    ("twins", "method"),
    [("cpu", "differences"), ("reference", "differences"), ("cpu", "analytic")],
    indirect=["twins"],
)
def test_derivatives_are_mujocos_with_the_worlds_own_masses(twins, method):
    batch, theirs, data = twins
    theirs.body_mass[2] = batch.params.body_mass[1, 2] = 9
    batch.update_params()
    n, before = 2 * theirs.nv + theirs.na, batch.get_state()
    expected = np.empty((n, n)), np.empty((n, theirs.nu))
    mujoco.mjd_transitionFD(theirs, data, 1e-6, True, *expected, None, None)
    for ours, its in zip(
        batch.derivatives(np.array([False, True, False]), method=method), expected, strict=True
    ):
        np.testing.assert_allclose(ours[1], its, atol=1e-7)
        assert np.isnan(ours[[0, 2]]).all()
    np.testing.assert_array_equal(batch.get_state(), before)


def test_derivatives_see_friction_hold():
    text = """<mujoco><worldbody><geom type="plane" size="0 0 1"/><body pos="0 0 .1">
    <joint name="x" type="slide" axis="1 0 0"/><joint type="slide"/><geom size=".1" mass="2"/>
    </body></worldbody><actuator><motor joint="x"/></actuator></mujoco>"""
    batch = stiction.Batch(stiction.Model.from_string(text), 2, backend="cpu")
    batch.ctrl = [[5], [30]]
    batch.step(20)
    speed_by_force = batch.derivatives()[1][:, 2, 0]
    np.testing.assert_allclose(speed_by_force, [0, 0.002 / 2], atol=1e-8)


@pytest.mark.parametrize("limit", [0.3, 0.7, 100.3])  # As floats, these round up, down and up.
def test_a_control_at_its_rounded_limit_is_differenced_inward(limit):
    text = f"""<mujoco><worldbody><body><joint name="x" type="slide"/><geom size=".1" mass="2"/>
    </body></worldbody><actuator><motor joint="x" ctrlrange="-{limit} {limit}"/></actuator>
    </mujoco>"""
    batch = stiction.Batch(stiction.Model.from_string(text), 3, backend="cpu")
    batch.ctrl = [[limit], [-limit], [1.001 * limit]]
    np.testing.assert_allclose(batch.derivatives()[1][:, 1, 0], [0.001, 0.001, 0], atol=1e-8)
