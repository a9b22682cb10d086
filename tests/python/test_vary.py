"""Tests that a world with its own parameters moves as a model that was edited to have them."""

import mujoco
import numpy as np
import pytest

import stiction

SCENE = """<mujoco><asset>
<mesh name="flat" vertex="-.1 -.1 0 .1 -.1 0 0 .1 0 0 0 .05"/>
<mesh name="tall" vertex="-.1 -.1 -.1 .1 -.1 -.1 0 .1 -.1 0 0 .2"/></asset>
<worldbody><geom type="plane" size="0 0 1"/><site name="post" pos="0 0 .8"/>
<body pos=".45 0 0"><geom type="box" size=".1 .1 .1"/></body>
<body pos="0 0 .3">
  <joint name="a" axis="0 1 0" range="-20 20" stiffness="1" actuatorfrcrange="-1 1"/>
  <geom type="capsule" size=".02 .1" pos=".1 0 0" euler="0 90 0"/>
  <body pos=".2 0 0"><geom size=".03"/>
    <body pos=".05 0 0"><joint name="b" axis="0 1 0" range="-50 50"/>
      <geom type="box" size=".1 .02 .02" pos=".1 0 0"/><site name="tip" pos=".1 0 0"/>
</body></body></body>
<body pos="-1 0 .1"><freejoint/><geom name="rock" type="mesh" mesh="flat"/></body></worldbody>
<tendon><spatial stiffness="3" damping=".5" springlength=".4" range="0 .68" frictionloss=".1">
<site site="post"/><site site="tip"/></spatial></tendon>
<actuator><motor joint="a" gear="9"/></actuator></mujoco>"""


def played(batch):
    return batch.rollout(np.ones((15, 1)), hold=10).qpos


def edit(theirs, name):
    values = getattr(theirs, name)
    if name.endswith("quat"):
        values[1:] += (0, 0.05, 0.1, 0)
        values /= np.linalg.norm(values, axis=1, keepdims=True)
    elif name.endswith("pos"):
        values[1:] += (0.01, 0, 0.02)
    elif name == "geom_dataid":
        values[-1] = 1
    else:
        values *= 0.9 if name == "tendon_range" else 0.5


@pytest.mark.parametrize("is_added_later", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        "body_pos",
        "body_quat",
        "geom_pos",
        "geom_quat",
        "geom_dataid",
        "jnt_range",
        "jnt_stiffness",
        "jnt_actfrcrange",
        "tendon_stiffness",
        "tendon_damping",
        "tendon_frictionloss",
        "tendon_lengthspring",
        "tendon_range",
    ],
)
def test_a_world_moves_as_the_edited_model(name, is_added_later):
    theirs = mujoco.MjModel.from_xml_string(SCENE)
    options = {"backend": "cpu", "precision": "double", "solver": "canal"}
    model = stiction.Model.from_mujoco(theirs, all_meshes=True)
    batch = stiction.Batch(model, 3, vary=() if is_added_later else name, **options)
    batch.add_vary(name)
    edit(theirs, name)
    edited = stiction.Model.from_mujoco(theirs)
    batch.array(name)[1] = getattr(theirs, name)
    batch.update_params()
    found = played(batch)
    np.testing.assert_allclose(found[1], played(stiction.Batch(edited, **options))[0], atol=1e-5)
    np.testing.assert_allclose(found[2], played(stiction.Batch(model, **options))[0], atol=1e-5)
    assert abs(found[1] - found[2]).max() > 1e-4


def test_adding_a_parameter_keeps_the_state_the_views_and_the_others(model):
    batch, twin = (
        stiction.Batch(model, 4, backend="cpu", keyframe="stand", vary=vary)
        for vary in ("body_mass", "body_mass,gravity")
    )
    qpos, mass = batch.qpos, batch.params.body_mass
    for each in (batch, twin):
        each.params.body_mass[2] *= 2
        each.update_params()
        each.step(20)
    batch.add_vary("gravity")
    with pytest.raises(ValueError, match="body_mass"):
        batch.add_vary("body_mas")
    assert batch.vary == twin.vary
    for each, masses in ((batch, mass), (twin, twin.params.body_mass)):
        masses[3] *= 3
        each.update_params()
        each.step(20)
    np.testing.assert_array_equal(qpos, twin.qpos)


def test_a_mesh_that_was_not_loaded_flags_its_world():
    batch = stiction.Batch(stiction.Model.from_string(SCENE), 3, backend="cpu", vary="geom_dataid")
    batch.params.geom_dataid[1:, -1] = 1, 5
    batch.update_params()
    assert batch.status.tolist() == [0, *[stiction.Status.BAD_PARAMETER] * 2]
