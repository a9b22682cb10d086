"""Tests models that come from MuJoCo's compiler."""

import pickle
import subprocess
import sys

import mujoco
import numpy as np
import pytest

import stiction
from stiction.errors import ModelError, ModelWarning, UnsupportedError

ARM = """<mujoco>{head}<worldbody><site name="post" pos="0 0 1"/><body name="arm">
<joint name="j" {joint}/><geom size=".1" pos=".2 0 0"/><site name="tip" pos=".3 0 0"/>{body}</body>
</worldbody>{tail}</mujoco>"""
TENDON = '<tendon><fixed name="t" {}><joint joint="j" coef="1"/></fixed></tendon>'


def arm(head="", joint="", body="", tail=""):
    return ARM.format(head=head, joint=joint, body=body, tail=tail)


def played(model, steps=100):
    batch = stiction.Batch(model, backend="cpu", precision="double")
    batch.ctrl = np.linspace(-0.3, 0.3, model.nu)
    batch.step(steps)
    return np.concatenate([batch.qpos[0], batch.sensordata[0]])


@pytest.mark.parametrize("name", ["scenes/quadruped.xml", "tests/data/zoo.xml"])
def test_a_compiled_model_moves_as_its_file_does(project, name):
    path = str(project / name)
    expected, spec = stiction.Model.load(path), mujoco.MjSpec.from_file(path)
    for given in (spec, mujoco.MjModel.from_xml_path(path)):
        model = stiction.Model.from_mujoco(given)
        np.testing.assert_allclose(played(model, 20), played(expected, 20), atol=1e-4)
        assert model.names("body") == expected.names("body")


def test_edits_count_until_the_model_is_taken():
    theirs = mujoco.MjModel.from_xml_string(arm(tail='<actuator><position joint="j"/></actuator>'))
    theirs.actuator_gainprm[0, 0], theirs.actuator_biasprm[0, 1:3] = 50, (-50, -5)
    theirs.opt.timestep = 0.001
    model = stiction.Model.from_mujoco(theirs)
    data = mujoco.MjData(theirs)
    data.ctrl = -0.3
    mujoco.mj_step(theirs, data, 100)
    theirs.actuator_gainprm[:] = 0
    for taken in (model, pickle.loads(pickle.dumps(model))):
        assert played(taken) == pytest.approx(data.qpos, rel=0.02)


def test_its_pickle_opens_without_mujoco(tmp_path):
    model = stiction.Model.from_mujoco(mujoco.MjModel.from_xml_string(arm()))
    (tmp_path / "model").write_bytes(pickle.dumps(model))
    script = "import pickle, sys; sys.modules['mujoco'] = None; "
    script += "print(pickle.load(open('model', 'rb')).hash)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == model.hash


MISSING = {
    "armature": arm(tail=TENDON.format('armature="1"')),
    "delay": arm(tail='<actuator><motor joint="j" delay=".01" nsample="9"/></actuator>'),
    "crank": arm(
        tail='<actuator><motor cranksite="tip" slidersite="post" cranklength="2"/></actuator>'
    ),
    "e_kinetic": arm(tail="<sensor><e_kinetic/></sensor>"),
    "gravcomp": arm(joint='actuatorgravcomp="true"'),
    "override": arm(head='<option><flag override="enable"/></option>'),
    "stiffness": arm(joint='stiffness="1 2 3"'),
    "user": arm(tail='<actuator><general joint="j" gaintype="user"/></actuator>'),
}


@pytest.mark.parametrize("name", MISSING)
def test_a_missing_feature_is_refused_by_name_either_way(name):
    with pytest.raises(UnsupportedError, match=name):
        stiction.Model.from_string(MISSING[name])
    theirs = mujoco.MjModel.from_xml_string(MISSING[name])
    with pytest.raises(UnsupportedError, match=name):
        stiction.Model.from_mujoco(theirs)
    with pytest.warns(ModelWarning, match=name):
        assert stiction.Model.from_mujoco(theirs, skip_unsupported=True).nv == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [("body_mass", -1), ("body_pos", np.nan), ("jnt_type", 9), ("geom_bodyid", 7)],
)
def test_a_broken_edit_is_named(name, value):
    theirs = mujoco.MjModel.from_xml_string(arm())
    getattr(theirs, name)[-1] = value
    with pytest.raises(ModelError, match=name):
        stiction.Model.from_mujoco(theirs)
