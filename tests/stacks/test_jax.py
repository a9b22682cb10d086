import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads

import stiction
from stiction.jax import Stepper, rollout

MODEL = stiction.Model.load("quadruped")
CTRL = (MODEL.key_ctrl[0] + np.random.default_rng(0).uniform(-0.3, 0.3, (10, 3, 12))).astype("f4")


def standing(**options):
    return stiction.Batch(MODEL, 3, backend="cpu", keyframe="stand", **options)


def scanned(step):
    def play(state, ctrl):
        return jax.lax.scan(lambda before, now: (after := step(before, now), after), state, ctrl)[1]

    return play


def test_a_jitted_scan_has_a_rollouts_bits_each_time():
    step = Stepper(standing(), steps=4, record=["xpos"])
    first, play = step.state(), jax.jit(scanned(step))
    expected = standing().rollout(CTRL.swapaxes(0, 1), hold=4)
    for _ in range(2):
        states = play(first, CTRL)
        np.testing.assert_array_equal(states.qpos.swapaxes(0, 1), expected.qpos)
    assert states.arrays["xpos"].shape == (10, 3, MODEL.nbody, 3)
    branches = jax.vmap(play, (None, 0))(first, np.stack([-CTRL, CTRL]))
    np.testing.assert_array_equal(branches.qpos[1], states.qpos)


def test_a_failed_world_is_restarted_by_choosing_between_states():
    step = Stepper(standing(), record="xfrc_applied")
    first = step.state()
    broken = step(first._replace(qvel=first.qvel.at[1].set(jnp.nan)), CTRL[0])
    failed = broken.status != 0
    assert failed.tolist() == [False, True, False]
    mended = jax.tree.map(lambda a, b: jnp.where(failed, a.T, b.T).T, first, broken)
    push = mended.arrays["xfrc_applied"].at[1, 1, 2].set(1e4)
    after = step(mended._replace(arrays={"xfrc_applied": push}), CTRL[0])
    assert not after.status.any()
    assert after.qvel[1, 2] > 1 > after.qvel[0, 2]


def test_a_batch_may_outgrow_its_states():
    step = Stepper(standing(contact_capacity=1), steps=10)
    found = scanned(step)(step.state(), CTRL).qpos[-1]
    expected = standing().rollout(CTRL.swapaxes(0, 1), hold=10).qpos[:, -1]
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="jax_enable_x64"):
        Stepper(standing(precision="double"))
    step = Stepper(standing())
    with pytest.raises(ValueError, match=r"\(3, 12\)"):
        jax.jit(step)(step.state(), CTRL)


def test_a_rollout_passes_jaxs_gradient_checker_under_jit():
    with jax.enable_x64():
        batch = standing(precision="double", solver="canal", tolerance=1e-11, vary="body_mass")
        batch.rollout(CTRL.swapaxes(0, 1), hold=4)

        @jax.jit
        def states(qpos, qvel, ctrl, mass):
            return rollout(batch, qpos, qvel, ctrl, params={"body_mass": mass}, hold=2)[:2]

        lifted = batch.qpos + 0.002 * np.eye(MODEL.nq)[2]
        arrays = (
            lifted,
            batch.qvel.copy(),
            CTRL[:4].swapaxes(0, 1).astype(float),
            MODEL.body_mass + 0.1,
        )
        check_grads(states, arrays, order=1, modes=["rev"], eps=1e-7, atol=1e-3, rtol=1e-3)


def test_a_rollouts_gradient_is_that_of_backward_under_vmap_and_scan():
    batch, ctrl = standing(vary="body_pos"), CTRL.swapaxes(0, 1)
    start = batch.qpos.copy(), batch.qvel.copy()
    out = batch.rollout(ctrl, hold=2, differentiable=True)
    expected = batch.backward(out, qvel=np.ones_like(out.qvel)).ctrl

    def loss(ctrl, moved):
        return rollout(batch, *start, ctrl, params={"body_pos": moved}, hold=2).qvel.sum()

    both = jax.vmap(jax.grad(loss), (0, None))(np.stack([ctrl, ctrl]), MODEL.body_pos)
    np.testing.assert_array_equal(both, [expected, expected])
    with pytest.raises(ValueError, match="body_pos has no analytic derivative"):
        jax.grad(loss, 1)(ctrl, MODEL.body_pos.astype("f4"))

    def frame(state, now):
        states = rollout(batch, *state, now[:, None], hold=2)
        return (states.qpos[:, 0], states.qvel[:, 0]), states.qvel.sum()

    scanned_gradient = jax.grad(lambda ctrl: jax.lax.scan(frame, start, ctrl)[1].sum())(CTRL)
    assert np.linalg.norm(scanned_gradient.swapaxes(0, 1) - expected) < 0.1 * np.linalg.norm(
        expected
    )


def test_a_gradient_is_that_for_the_parameters_of_its_own_rollout():
    batch, ctrl = standing(vary="body_mass"), CTRL.swapaxes(0, 1)
    start = batch.qpos.copy(), batch.qvel.copy()
    loss, pull_back = jax.vjp(lambda ctrl: rollout(batch, *start, ctrl).qvel.sum(), ctrl)
    (expected,) = jax.block_until_ready(pull_back(jnp.ones_like(loss)))
    batch.params.body_mass[:] *= 3
    np.testing.assert_array_equal(pull_back(jnp.ones_like(loss))[0], expected)
    np.testing.assert_allclose(batch.params.body_mass[0], 3 * MODEL.body_mass, rtol=1e-6)
