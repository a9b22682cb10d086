import pickle
import shutil

import mujoco
import numpy as np
import pytest

import stiction
from stiction.errors import FileError, ModelError, ModelWarning

WEDGE = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
WITH_MESH = """<mujoco><compiler meshdir="parts"/><asset><mesh file="wedge.obj"/></asset>
<worldbody><body><freejoint/><geom type="mesh" mesh="wedge"/></body></worldbody></mujoco>"""


def test_arrays_have_mujocos_names_and_values_and_cannot_be_changed(model):
    theirs = mujoco.MjModel.from_xml_path(str(stiction.scenes()["quadruped"]))
    for name in ("nq", "jnt_qposadr", "actuator_trnid", "body_mass", "key_qpos", "geom_rgba"):
        np.testing.assert_allclose(getattr(model, name), getattr(theirs, name), rtol=1e-7)
    assert model.find("joint", "rear_left_knee") == theirs.joint("rear_left_knee").id
    with pytest.raises(ValueError, match="read-only"):
        model.body_mass[1] = 0
    with pytest.raises(AttributeError, match="never changes"):
        model.timestep = 1


def test_errors_carry_the_librarys_message():
    with pytest.raises(ModelError, match=r"<string>:2: .*wheel"):
        stiction.Model.from_string("<mujoco>\n<wheel/></mujoco>")
    with pytest.raises(OSError, match=r"absent\.xml"):
        stiction.Model.load("absent.xml")
    with pytest.raises(TypeError, match="floating_base"):
        stiction.Model.load("quadruped", floating=True)
    text = "<mujoco><sensor><e_kinetic/></sensor></mujoco>"
    with pytest.warns(ModelWarning, match="e_kinetic"):
        stiction.Model.from_string(text, skip_unsupported=True)


def test_assets_come_from_memory_or_from_beside_a_spec(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/wedge.obj").write_bytes(WEDGE)
    (tmp_path / "scene.xml").write_text(WITH_MESH)
    for loaded in (
        stiction.Model.from_string(WITH_MESH, {"wedge.obj": WEDGE}),
        stiction.Model.from_mujoco(
            mujoco.MjSpec.from_string(WITH_MESH, assets={"parts/wedge.obj": WEDGE})
        ),
        stiction.Model.from_mujoco(mujoco.MjSpec.from_file(str(tmp_path / "scene.xml"))),
    ):
        assert loaded.body_mass[1] == pytest.approx(1000 / 6)
        assert loaded.mesh_face.shape == (4, 3)


def test_a_pickled_model_carries_its_files(tmp_path):
    folder = tmp_path / "robot"
    (folder / "meshes").mkdir(parents=True)
    (folder / "urdf").mkdir()
    (folder / "meshes/wedge.obj").write_bytes(WEDGE)
    shape = '<collision><geometry><mesh filename="package://robot/meshes/wedge.obj"/></geometry></collision>'
    (folder / "urdf/a.urdf").write_text(f'<robot name="r"><link name="a">{shape}</link></robot>')
    loaded = stiction.Model.load(folder / "urdf/a.urdf", floor=True)
    stored = pickle.dumps(loaded)
    shutil.rmtree(folder)
    again = pickle.loads(pickle.dumps(pickle.loads(stored)))
    assert again.hash == loaded.hash
    np.testing.assert_array_equal(again.mesh_vert, loaded.mesh_vert)
    with pytest.raises(FileError, match="has changed"):
        pickle.dumps(loaded)


def test_an_include_in_memory_cannot_name_itself():
    text = '<mujoco><include file="a.xml"/></mujoco>'
    with pytest.raises(ModelError, match="includes itself"):
        stiction.Model.from_string(text, {"a.xml": text.encode()})


def test_a_wrong_way_to_a_model_is_told_the_right_one():
    with pytest.raises(OSError, match="did you mean 'quadruped'"):
        stiction.Model.load("quadrupde")
    with pytest.raises(TypeError, match=r"Model\.load"):
        stiction.Model("robot.xml")


def test_the_hash_tells_a_reversed_joint(model):
    text = stiction.scenes()["quadruped"].read_text().replace('axis="0 1 0"', 'axis="0 -1 0"')
    assert stiction.Model.from_string(text).hash != model.hash
