"""Compares the models in tests/data/features with MuJoCo, as files and as compiled models."""

from pathlib import Path

import mujoco
import numpy as np
import pytest

import stiction

FEATURES = Path(__file__).parents[1] / "data/features"
SMOOTH = ["fluid", "muscles", "controllers", "distances"]
ARRAYS = """xpos xmat xipos ximat site_xpos geom_xpos cam_xpos cam_xmat subtree_com cvel cinert
ten_length ten_velocity actuator_length actuator_velocity actuator_force qfrc_actuator qfrc_bias
qfrc_passive qacc cfrc_ext sensordata"""
SETUPS = {
    "single": ({"backend": "cpu"}, 2e-4),
    "double": ({"backend": "cpu", "precision": "double"}, 1e-5),
    "reference": ({"backend": "reference"}, 1e-5),
}


def both(name, is_compiled):
    path = FEATURES / f"{name}.xml"
    theirs = mujoco.MjModel.from_xml_path(str(path))
    return stiction.Model.from_mujoco(theirs) if is_compiled else stiction.Model.load(path), theirs


def disturbed(theirs, batch, seed):
    data, random = mujoco.MjData(theirs), np.random.default_rng(seed)
    mujoco.mj_integratePos(theirs, data.qpos, random.uniform(-0.5, 0.5, theirs.nv), 1)
    data.qvel, data.ctrl = random.normal(0, 1, theirs.nv), random.uniform(0, 0.5, theirs.nu)
    data.act = random.uniform(0, 0.4, theirs.na)
    batch.reset(qpos=data.qpos, qvel=data.qvel)
    batch.ctrl, batch.act = data.ctrl, data.act
    return data


def assert_close(found, expected, bound, name):
    room = bound * max(1, abs(expected).max(initial=0))
    np.testing.assert_allclose(found.ravel(), expected.ravel(), rtol=0, atol=room, err_msg=name)


@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("name", SMOOTH)
def test_the_arrays_are_mujocos(name, is_compiled, setup):
    (model, theirs), (options, bound) = both(name, is_compiled), SETUPS[setup]
    # A short step leaves nothing of the implicit terms, but single precision cannot resolve it.
    batch = stiction.Batch(model, 2, dt=1e-9, tolerance=0, **options)
    views = {name: batch.array(name) for name in ARRAYS.split()}
    if setup == "single":
        del views["qacc"]
    for seed in range(5):
        data = disturbed(theirs, batch, seed)
        theirs.opt.timestep = 1e-9
        batch.step()
        mujoco.mj_forward(theirs, data)
        mujoco.mj_rnePostConstraint(theirs, data)
        for array, view in views.items():
            assert_close(view[1], getattr(data, array), bound, array)


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("name", SMOOTH)
def test_the_motion_is_mujocos(name, is_compiled):
    model, theirs = both(name, is_compiled)
    theirs.opt.timestep = 2e-5
    batch = stiction.Batch(model, dt=2e-5, backend="cpu", precision="double", compliance="mujoco")
    data = disturbed(theirs, batch, 7)
    batch.step(10000)
    mujoco.mj_step(theirs, data, 10000)
    assert_close(batch.qpos, data.qpos, 1e-3, "qpos")
    assert_close(batch.act, data.act, 1e-3, "act")


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("suction", [0.4, 0.6])
def test_surfaces_carry_and_hold_as_in_mujoco(suction, is_compiled):
    model, theirs = both("surfaces", is_compiled)
    batch, data = stiction.Batch(model, backend="cpu"), mujoco.MjData(theirs)
    batch.ctrl = data.ctrl = suction
    for active in (1, 0):
        batch.eq_active, data.eq_active = active, active
        batch.step(100)
        mujoco.mj_step(theirs, data, 100)
        assert_close(batch.qpos, data.qpos, 5e-3, "qpos")


def test_the_forces_on_a_robot_at_rest_are_mujocos():
    theirs = mujoco.MjModel.from_xml_string("""<mujoco><worldbody><geom type="plane" size="0 0 1"/>
    <body pos="0 0 .05"><freejoint/><geom type="box" size=".3 .3 .05"/>
    <body pos="0 0 .2"><joint axis="0 1 0" range="-1 0"/><geom size=".05" pos=".1 0 0"/></body>
    </body></worldbody></mujoco>""")
    data, batch = (
        mujoco.MjData(theirs),
        stiction.Batch(stiction.Model.from_mujoco(theirs), backend="cpu"),
    )
    batch.xfrc_applied[:, 2, 0] = data.xfrc_applied[2, 0] = 3
    mujoco.mj_step(theirs, data, 300)
    mujoco.mj_rnePostConstraint(theirs, data)
    batch.step(300)
    assert_close(batch.cfrc_ext[0, 1:], data.cfrc_ext[1:], 1e-4, "cfrc_ext")
    assert_close(batch.qfrc_constraint, data.qfrc_constraint, 1e-4, "qfrc_constraint")


def test_gains_and_keyframes_that_the_compiler_derives_are_mujocos():
    model, theirs = both("controllers", is_compiled=False)
    for name in ("jnt_stiffness", "dof_damping", "key_qpos"):
        assert_close(getattr(model, name), getattr(theirs, name), 1e-9, name)
    assert_close(model.actuator_biasprm[:, :3], theirs.actuator_biasprm[:, :3], 1e-9, "biasprm")


def test_missing_length_ranges_are_found_as_in_mujoco():
    text = (FEATURES / "muscles.xml").read_text()
    for given in ("0.52 0.7", "0.26 0.37", "-1.1 1.1"):
        text = text.replace(f'lengthrange="{given}"', "")
    expected = mujoco.MjModel.from_xml_string(text).actuator_lengthrange
    assert_close(stiction.Model.from_string(text).actuator_lengthrange, expected, 2e-3, "range")


def test_a_muscle_whose_longest_pose_is_within_its_joints_range_has_mujocos_lengths():
    text = """<mujoco><worldbody><site name="a" pos="0 0 .2"/><body><site name="b" pos=".2 0 0"/>
    <joint axis="0 1 0" range="-45 120"/><geom type="capsule" fromto="0 0 0 .3 0 0" size=".03"/>
    </body></worldbody><tendon><spatial name="t"><site site="a"/><site site="b"/></spatial></tendon>
    <actuator><muscle tendon="t"/></actuator></mujoco>"""
    expected = mujoco.MjModel.from_xml_string(text).actuator_lengthrange
    assert_close(stiction.Model.from_string(text).actuator_lengthrange, expected, 1e-3, "range")


WEDGE = '<asset><mesh name="m" vertex="-.1 -.2 0  .3 -.2 0  0 .3 0  .05 0 -.2  .1 .1 -.1"/></asset>'


@pytest.mark.parametrize("motion", [".1 .05 0 0 0 0", "0 0 0 0 0 1"])
def test_the_surface_of_a_mesh_moves_in_its_geoms_frame(motion):
    text = f"""<mujoco>{WEDGE}<worldbody><geom type="mesh" mesh="m" surfacevel="{motion}"/>
    <body pos=".03 0 .02"><freejoint/><geom type="box" size=".02 .02 .02"/></body>
    </worldbody></mujoco>"""
    theirs = mujoco.MjModel.from_xml_string(text)
    data, batch = (
        mujoco.MjData(theirs),
        stiction.Batch(stiction.Model.from_string(text), backend="cpu"),
    )
    mujoco.mj_step(theirs, data, 200)
    batch.step(200)
    # MuJoCo's soft friction takes 10 ms longer to bring the box up to speed.
    assert_close(batch.qpos, data.qpos, 6e-3, "qpos")


def test_a_distance_sensor_finds_the_least_depth_of_a_deep_overlap():
    text = f"""<mujoco>{WEDGE}<option><flag contact="disable"/></option><worldbody>
    <geom name="a" type="box" size=".2 .1 .05"/>
    <body><freejoint/><geom name="b" type="mesh" mesh="m"/>
    </body></worldbody><sensor><distance geom1="a" geom2="b" cutoff="1"/></sensor></mujoco>"""
    theirs = mujoco.MjModel.from_xml_string(text)
    data, batch = (
        mujoco.MjData(theirs),
        stiction.Batch(stiction.Model.from_string(text), 200, backend="cpu"),
    )
    poses = np.random.default_rng(0).normal(0, 0.1, (200, 7))
    batch.reset(qpos=poses)
    for pose, found in zip(poses, batch.sensordata, strict=True):
        data.qpos = pose
        mujoco.mj_forward(theirs, data)
        assert_close(found, data.sensordata, 1e-4, "distance")


def test_positions_are_integrated_and_differenced_as_in_mujoco():
    model, theirs = both("fluid", is_compiled=False)
    qvel = np.random.default_rng(0).normal(size=(3, model.nv))
    expected = np.tile(model.qpos0, (3, 1))
    for qpos, velocity in zip(expected, qvel, strict=True):
        mujoco.mj_integratePos(theirs, qpos, velocity, 0.3)
    assert_close(model.integrate_pos(model.qpos0, qvel, 0.3), expected, 1e-12, "qpos")
    assert_close(model.differentiate_pos(model.qpos0, expected, 0.3), qvel, 1e-12, "qvel")
    with pytest.raises(ValueError, match="qvel must have the shape"):
        model.integrate_pos(model.qpos0, model.qpos0)


def test_rays_give_mujocos_normals_and_each_excludes_its_own_body():
    kinds = ["sphere", "capsule", "cylinder", "box", "ellipsoid"]
    bodies = "".join(
        f'<body pos="{k / 2} 0 .5" euler="{20 * k} 30 0"><freejoint/>'
        f'<geom type="{kind}" size=".2 .15 .1"/></body>'
        for k, kind in enumerate(kinds)
    )
    text = f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{bodies}</worldbody></mujoco>'
    theirs, random = mujoco.MjModel.from_xml_string(text), np.random.default_rng(0)
    data = mujoco.MjData(theirs)
    mujoco.mj_forward(theirs, data)
    origins = random.uniform((0, -0.2, 1), (2, 0.2, 2), (1, 300, 3))
    directions = random.normal((0, 0, -1), 0.1, (1, 300, 3))
    exclude = random.integers(-1, 6, (1, 300), np.int32)
    batch = stiction.Batch(stiction.Model.from_string(text), backend="cpu", precision="double")
    normals, geoms = np.ones((1, 300, 3)), np.zeros((1, 300), np.int32)
    found = batch.raycast(origins, directions, exclude=exclude, normals=normals, geoms=geoms)
    for k in range(300):
        geom, normal = np.zeros(1, np.int32), np.zeros(3)
        ray = (origins[0, k], directions[0, k], None, 1, exclude[0, k], geom, normal)
        assert found[0, k] == pytest.approx(mujoco.mj_ray(theirs, data, *ray))
        assert geoms[0, k] == geom[0]
        assert_close(normals[0, k], normal, 1e-7, "normal")
    assert set(geoms[0]) == set(range(-1, 6))


@pytest.mark.parametrize("precision", ["single", "double"])
def test_rays_from_inside_and_outside_a_height_field_give_mujocos_normals(precision):
    text = """<mujoco><asset><hfield name="h" nrow="3" ncol="3" size="1 .8 .5 .3"
    elevation="0 2 5  4 9 1  3 7 6"/></asset>
    <worldbody><geom type="hfield" hfield="h"/></worldbody></mujoco>"""
    theirs, random = mujoco.MjModel.from_xml_string(text), np.random.default_rng(0)
    data = mujoco.MjData(theirs)
    mujoco.mj_forward(theirs, data)
    batch = stiction.Batch(stiction.Model.from_string(text), backend="cpu", precision=precision)
    origins, directions = random.normal(0, 0.6, (2, 1, 1000, 3))
    normals, expected = np.zeros((1, 1000, 3), batch.dtype), np.zeros((1000, 3))
    batch.raycast(origins, directions, normals=normals)
    for ray in zip(origins[0], directions[0], expected, strict=True):
        mujoco.mj_ray(theirs, data, *ray[:2], None, 1, -1, np.zeros(1, np.int32), ray[2])
    assert_close(normals, expected, 1e-5, "normal")
    assert (expected[:, 2] == 1).sum() > 20
