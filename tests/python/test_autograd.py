"""Tests PyTorch's rollout with its own gradient checker."""

import numpy as np
import pytest
import torch
from gradient_scenes import moving

import stiction
from stiction.torch import rollout


@pytest.mark.parametrize("name", ["activations", "box on a plane"])
def test_gradcheck_passes(name):
    batch = moving(name, 2, vary=["body_mass", "geom_friction", "dof_damping"])
    ctrl = np.repeat(batch.ctrl[:, None], 2, 1)
    arrays = (
        batch.qpos,
        batch.qvel,
        ctrl,
        batch.act,
        batch.model.body_mass + 0.1,
        batch.params.geom_friction,
    )
    inputs = [
        torch.tensor(array).reshape(-1).view(array.shape).requires_grad_() for array in arrays
    ]

    def states(qpos, qvel, ctrl, act, mass, friction):
        params = {"body_mass": mass, "geom_friction": friction}
        return rollout(batch, qpos, qvel, ctrl, act=act, params=params, hold=2)[:3]

    assert torch.autograd.gradcheck(states, inputs, eps=1e-7, atol=1e-4)


def test_chained_rollouts_have_the_gradient_of_a_long_one(model, wiggle):
    batch = stiction.Batch(
        model, 2, backend="cpu", precision="double", solver="canal", tolerance=1e-10
    )
    ctrl = torch.tensor(wiggle(2, 4), dtype=torch.float64, requires_grad=True)
    start = model.key_qpos[0], np.zeros(model.nv)
    (expected,) = torch.autograd.grad(rollout(batch, *start, ctrl, hold=3).qpos[:, -1].sum(), ctrl)
    qpos, qvel = start
    for frame in ctrl.split(1, 1):
        qpos, qvel = (states[:, 0] for states in rollout(batch, qpos, qvel, frame, hold=3)[:2])
    torch.testing.assert_close(
        torch.autograd.grad(qpos.sum(), ctrl)[0], expected, atol=1e-6, rtol=1e-4
    )


def test_it_has_a_plain_rollouts_bits_and_keeps_no_graph_unasked(model, wiggle):
    batch, ctrl = stiction.Batch(model, 3, backend="cpu"), wiggle(3, 5)
    out = rollout(batch, model.key_qpos[0], np.zeros(model.nv), torch.from_numpy(ctrl), hold=2)
    expected = stiction.rollout(model, model.key_qpos[0], None, ctrl, hold=2, backend="cpu")
    np.testing.assert_array_equal(out.qpos, expected.qpos)
    assert not out.qpos.requires_grad


def test_a_parameter_without_a_derivative_is_refused_only_if_one_is_wanted(model, wiggle):
    batch = stiction.Batch(model, backend="cpu", vary="body_pos")
    start, moved = (model.key_qpos[0], np.zeros(model.nv)), torch.tensor(model.body_pos)
    ctrl = torch.tensor(wiggle(1, 2), requires_grad=True)
    rollout(batch, *start, ctrl, params={"body_pos": moved}).qvel.sum().backward()
    assert ctrl.grad.abs().max() > 0
    with pytest.raises(ValueError, match="body_pos has no analytic derivative"):
        rollout(batch, *start, ctrl, params={"body_pos": moved.requires_grad_()})
    with pytest.raises(ValueError, match="body_mass is not among"):
        rollout(batch, *start, ctrl, params={"body_mass": model.body_mass})


def test_a_call_leaves_the_batchs_parameters_as_they_were(model, wiggle):
    batch = stiction.Batch(model, 2, backend="cpu", vary="body_mass")
    start = model.key_qpos[0], np.zeros(model.nv), wiggle(2, 3)[:, ::-1]
    before = rollout(batch, *start)
    assert rollout(batch, *start, params={"body_mass": -model.body_mass}).status.all()
    assert torch.equal(rollout(batch, *start).qpos, before.qpos)


def test_a_flagged_world_that_the_loss_ignores_spoils_no_shared_gradient(model, wiggle):
    batch, ctrl = stiction.Batch(model, 2, backend="cpu", vary="body_mass"), wiggle(2, 3)
    ctrl[1, 1], mass = np.nan, torch.tensor(model.body_mass, requires_grad=True)
    out = rollout(batch, model.key_qpos[0], np.zeros(model.nv), ctrl, params={"body_mass": mass})
    (found,) = torch.autograd.grad(out.qvel[out.status[:, -1] == 0].sum(), mass, retain_graph=True)
    assert found.abs().sum() > 0
    assert torch.autograd.grad(out.qvel.sum(), mass)[0].isnan().all()


def test_second_derivatives_are_refused(model, wiggle):
    batch, start = stiction.Batch(model, backend="cpu"), (model.key_qpos[0], np.zeros(model.nv))
    with pytest.raises(RuntimeError, match="no second derivatives"):
        torch.autograd.functional.hessian(
            lambda ctrl: rollout(batch, *start, ctrl).qvel.sum(), torch.from_numpy(wiggle(1, 1))
        )
