import jax
import jax.numpy as jnp
import numpy as np
import pytest

import stiction
from stiction.jax import Stepper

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
