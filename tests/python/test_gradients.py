"""Tests analytic derivatives against closed forms and differences."""

import copy
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gradient_scenes import CONTACTS, FLOOR, MECHANISMS, TIGHT, moving, scene

import stiction
from stiction.errors import ArgumentError

GRAVITY = 9.81
BOX = """<body pos="0 0 .05"><freejoint/>
    <geom name="box" type="box" size=".1 .1 .05" mass="2" friction=".7"/></body>"""
PARAMETERS = (
    *("body_mass", "body_ipos", "body_inertia", "body_iquat", "gravity", "geom_friction"),
    *("dof_armature", "dof_damping", "dof_frictionloss", "jnt_stiffness"),
    *("actuator_gainprm", "actuator_biasprm", "actuator_forcerange"),
    *("tendon_stiffness", "tendon_damping", "tendon_frictionloss"),
)


def relative_errors(found, expected, floor=1e-4):
    def size(array):
        return np.linalg.norm(array.reshape(len(array), -1), axis=1)

    return size(found - expected) / (size(expected) + floor)


def jacobian(batch, **options):
    return np.concatenate(batch.derivatives(**options), 2)


def box_on_floor(worlds=1, **options):
    return stiction.Batch(
        stiction.Model.from_string(scene(FLOOR + BOX)), worlds, **(TIGHT | options)
    )


def of_last_frame(out, name, index):
    weights = np.zeros_like(out[name])
    weights[:, -1, index] = 1
    return {name: weights}


@pytest.mark.parametrize(
    ("options", "bound"),
    [({}, 1e-6), ({"precision": "single", "solver": "auto", "tolerance": None}, 1e-3)],
)
def test_a_pushed_box_has_the_derivatives_of_coulombs_law(options, bound):
    """After n steps, x = v t + (F / m - mu g) t (t + h) / 2."""
    batch = box_on_floor(vary=["geom_friction", "body_mass", "gravity"], **options)
    batch.qvel[0, 0], batch.qfrc_applied[0, 0] = 2, 3
    out = batch.rollout(np.zeros((10, 0)), hold=5, differentiable=True)
    found, time = batch.backward(out, **of_last_frame(out, "qpos", 0)), 0.2
    reach = time * (time + 0.004) / 2
    assert found.qvel[0, 0] == pytest.approx(time, rel=bound)
    assert found.params["geom_friction"][0, :, 0] == pytest.approx([0, -GRAVITY * reach], rel=bound)
    assert found.params["body_mass"][0, 1] == pytest.approx(-3 / 4 * reach, rel=bound)
    assert found.params["gravity"][0] == pytest.approx([reach, 0, 0.7 * reach], rel=bound, abs=1e-7)


def test_a_ball_rolls_on_at_five_sevenths_of_its_first_speed():
    ball = '<body pos="0 0 .1"><freejoint/><geom size=".1"/></body>'
    batch = stiction.Batch(
        stiction.Model.from_string(scene(FLOOR + ball)), vary="geom_friction", **TIGHT
    )
    batch.qvel[0, 0] = 1
    out = batch.rollout(np.zeros((1, 0)), hold=100, differentiable=True)
    found = batch.backward(out, **of_last_frame(out, "qvel", 0))
    assert found.qvel[0, [0, 4]] == pytest.approx([5 / 7, 2 / 7 * 0.1], rel=1e-6)
    assert np.abs(found.params["geom_friction"]).max() < 1e-7


def test_equal_coefficients_share_the_derivative_by_friction():
    batch = box_on_floor(vary="geom_friction")
    batch.params.geom_friction[..., 0] = 0.5
    batch.reset(qvel=[2, 0, 0, 0, 0, 0])
    out = batch.rollout(np.zeros((1, 0)), differentiable=True)
    found = batch.backward(out, **of_last_frame(out, "qvel", 0)).params["geom_friction"]
    assert found[0, :, 0] == pytest.approx([-GRAVITY * 0.004 / 2] * 2)


@pytest.mark.parametrize("name", {**MECHANISMS, **CONTACTS})
def test_a_steps_jacobian_is_that_of_differences(name):
    """A difference can straddle a kink, and GJK's round-off needs a wide one. Between two free
    bodies, the derivative of continuous collision detection is only approximate."""
    batch = moving(name)
    exact, nv = jacobian(batch, method="analytic"), batch.model.nv
    rough = [jacobian(batch, epsilon=epsilon) for epsilon in (1e-9, 1e-7, 1e-5)]
    for columns in (slice(nv), slice(nv, None)):
        errors = np.min(
            [relative_errors(exact[..., columns], each[..., columns]) for each in rough], 0
        )
        assert np.quantile(errors, 0.6) < (5e-3 if "against" in name else 1e-3)


@pytest.mark.parametrize(
    "name", [*MECHANISMS, *(name for name in CONTACTS if "against" not in name)]
)
def test_a_rollouts_gradient_is_that_of_differences(name):
    """A muscle's curves have no derivative, and a chain's inertias scale its stabilisation."""
    left_out = {"muscles": "prm", "chain": "body_inertia"}.get(name, ())
    varied = [each for each in PARAMETERS if not each.endswith(left_out)]
    batch = moving(name, vary=varied + ["pair_friction"] * name.startswith("anisotropic"))
    model, state, rng = batch.model, batch.get_state(), np.random.default_rng(0)
    ctrl = batch.ctrl[:, None] + rng.normal(0, 0.02, (batch.worlds, 3, model.nu))
    out = batch.rollout(ctrl, "act", hold=3, differentiable=True)
    weights = {key: rng.normal(size=out[key].shape) for key in ("qpos", "qvel", "act")}
    found = batch.backward(out, **weights)
    first = {key: batch.array(key).copy() for key in batch.vary}

    def loss(key, change):
        for parameter, value in first.items():
            batch.array(parameter)[:] = value + (change if parameter == key else 0)
        batch.update_params()
        batch.set_state(state)
        if key == "qpos":
            batch.qpos = model.integrate_pos(batch.qpos, change, 1.0)
        if key in ("qvel", "act"):
            batch.array(key)[:] += change
        played = batch.rollout(ctrl + (change if key == "ctrl" else 0), "act", hold=3)
        return sum(np.sum(weight * played[each], (1, 2)) for each, weight in weights.items())

    for key, gradient in (found._asdict() | found.params).items():
        if key == "params":
            continue
        scale = np.abs(first[key]) if key in first and key != "body_ipos" else 0.1
        turn = rng.normal(size=gradient.shape) * scale
        slopes = [
            (loss(key, size * turn) - loss(key, -size * turn)) / (2 * size) for size in (1e-6, 3e-5)
        ]
        along = (gradient * turn).reshape(batch.worlds, -1).sum(1)
        errors = np.min([relative_errors(along, slope, 1e-2) for slope in slopes], 0)
        assert np.median(errors) < 1e-2, key


@pytest.mark.parametrize("overlap", [0, 5e-6, 1e-3])
def test_derivatives_by_position_take_the_stated_side(overlap):
    """A box that touches takes the side of a gap. Deeper ones have their own slopes."""
    batch, size = box_on_floor(2), 1e-7
    batch.qpos[:, 2] += [-overlap, size - overlap]
    found = batch.derivatives(method="analytic")[0][0, 6:, 2]
    batch.step()
    np.testing.assert_allclose(found, (batch.qvel[1] - batch.qvel[0]) / size, rtol=1e-3, atol=1e-2)
    assert overlap or found[2] == pytest.approx(-1 / 0.004)


def test_a_control_at_the_end_of_its_range_keeps_its_derivative(model):
    batch = stiction.Batch(model, 3, **TIGHT)
    batch.qpos[:, 2], batch.ctrl[:, 2] = 2, [-1e-9, 0, 1e-9]
    by_knee = batch.derivatives(method="analytic")[1][:, model.nv + 8, 2]
    assert by_knee[0] > 1
    assert by_knee[1:] == pytest.approx([by_knee[0], 0])


def walking(model, wiggle, worlds, **options):
    batch = stiction.Batch(model, worlds, keyframe="stand", **({"backend": "cpu"} | options))
    batch.rollout(wiggle(worlds, 12), hold=5)
    return batch


def test_default_options_give_the_derivatives_of_a_tight_solve(model, wiggle):
    batch, tight = walking(model, wiggle, 64), stiction.Batch(model, 64, **TIGHT)
    tight.set_state(batch.get_state())
    found = jacobian(batch, method="analytic")
    assert found.dtype == np.float32
    errors = relative_errors(found[..., model.nv :], jacobian(tight)[..., model.nv :])
    assert np.quantile(errors, 0.9) < 1e-3


@pytest.mark.parametrize("mass", [1, 100, 10000])
def test_single_precision_holds_a_heavy_box_on_a_light_one(mass):
    top = f"""<body pos="0 0 .15"><freejoint/>
        <geom type="box" size=".08 .08 .05" mass="{mass}"/></body>"""
    batch = stiction.Batch(
        stiction.Model.from_string(scene(FLOOR + BOX + top)), backend="cpu", solver="canal"
    )
    assert np.abs(batch.derivatives(method="analytic")[0][0, 12:, 12:]).max() < 3e-3


@pytest.mark.parametrize("precision", ["single", "double"])
def test_nearly_redundant_constraints_do_not_blow_up(precision):
    """The Ant often stands on four feet with its ankles at their limits."""
    ant = stiction.Model.load(Path(gymnasium.__file__).parent / "envs/mujoco/assets/ant.xml")
    batch = stiction.Batch(ant, 128, backend="cpu", precision=precision)
    for ctrl in np.random.default_rng(0).uniform(-0.3, 0.3, (40, 128, ant.nu)):
        batch.ctrl = ctrl
        batch.step(5)
        assert np.abs(batch.derivatives(method="analytic")[0]).max() < 1e3 / ant.timestep


def test_smoothing_gives_a_slope_to_stuck_friction_and_to_an_open_contact():
    batch = box_on_floor(2, vary="geom_friction")
    batch.qpos[1, 2] += 0.001
    exact, smooth = (batch.derivatives(method="analytic", smoothing=s)[0] for s in (0, 0.1))
    assert abs(exact[0, 6, 6]) < 1e-6 < 0.05 < smooth[0, 6, 6] < 1
    assert exact[1, 8, 2] == 0
    assert -1 / 0.004 < smooth[1, 8, 2] < -1
    faint = batch.derivatives(method="analytic", smoothing=1e-7)[0]
    np.testing.assert_allclose(faint, exact, atol=1e-2)


def test_several_steps_multiply_their_jacobians(model, wiggle):
    batch = walking(model, wiggle, 4, precision="double")
    found, before = batch.derivatives(method="analytic", steps=3), batch.get_state()
    by_state, by_ctrl = np.eye(2 * model.nv), np.zeros((2 * model.nv, model.nu))
    for _ in range(3):
        a, b = batch.derivatives(method="analytic")
        by_state, by_ctrl = a @ by_state, a @ by_ctrl + b
        batch.step()
    assert (
        relative_errors(np.concatenate(found, 2), np.concatenate([by_state, by_ctrl], 2)).max()
        < 1e-7
    )
    batch.set_state(before)
    out = batch.rollout(batch.ctrl[:, None], hold=3, differentiable=True)
    gradient = batch.backward(out, **of_last_frame(out, "qvel", 7))
    assert relative_errors(gradient.ctrl[:, 0], by_ctrl[:, model.nv + 7]).max() < 1e-7


def test_a_long_rollout_is_the_chain_of_its_parts(model, wiggle):
    """The two have their checkpoints at different steps."""
    batch = stiction.Batch(
        model, 2, backend="cpu", keyframe="stand", precision="double", vary="body_mass"
    )
    ctrl = 0.9 * model.key_ctrl[0] + 0.1 * wiggle(2, 60)
    whole = batch.rollout(ctrl, hold=7, differentiable=True)
    expected = batch.backward(whole, **of_last_frame(whole, "qvel", 2))
    batch.reset()
    first, second = (
        batch.rollout(part, hold=7, differentiable=True) for part in np.split(ctrl, [59], 1)
    )
    later = batch.backward(second, **of_last_frame(second, "qvel", 2))
    by_qpos, by_qvel = np.zeros_like(first.qpos), np.zeros_like(first.qvel)
    by_qvel[:, -1] = later.qvel
    for index in range(model.nq):
        moved = [first.qpos[:, -1] + size * np.eye(model.nq)[index] for size in (-1e-5, 1e-5)]
        by_qpos[:, -1, index] = np.sum(later.qpos * model.differentiate_pos(*moved, 2e-5), 1)
    earlier = batch.backward(first, qpos=by_qpos, qvel=by_qvel)
    assert (
        relative_errors(np.concatenate([earlier.ctrl, later.ctrl], 1), expected.ctrl).max() < 1e-6
    )
    masses = earlier.params["body_mass"] + later.params["body_mass"]
    assert relative_errors(masses, expected.params["body_mass"]).max() < 1e-6


def test_derivatives_change_neither_the_batch_nor_its_rollout(model, wiggle):
    batch, twin = walking(model, wiggle, 5), walking(model, wiggle, 5)
    out, plain = (
        batch.rollout(wiggle(5, 9), hold=4, differentiable=True),
        twin.rollout(wiggle(5, 9), hold=4),
    )
    assert batch.statistics().bytes == twin.statistics().bytes
    batch.backward(out, qvel=out.qvel)
    batch.derivatives(method="analytic")
    np.testing.assert_array_equal(out.qpos, plain.qpos)
    np.testing.assert_array_equal(batch.get_state(), twin.get_state())
    assert batch.statistics().world_steps == twin.statistics().world_steps


def test_a_backward_pass_uses_what_the_rollout_had(model, wiggle):
    batch = walking(model, wiggle, 3, vary="body_mass", contact_capacity=4)
    out = batch.rollout(wiggle(3, 8), hold=2, differentiable=True)
    expected = batch.backward(out, qpos=out.qpos)
    batch.params.body_mass *= 3
    batch.reset(qpos=np.r_[0, 0, 0.06, model.key_qpos[0, 3:]])
    batch.xfrc_applied[:, 1] = 50
    batch.step(50)
    again = batch.backward(out, qpos=out.qpos)
    np.testing.assert_array_equal(again.ctrl, expected.ctrl)
    np.testing.assert_array_equal(again.params["body_mass"], expected.params["body_mass"])


def test_a_step_that_needs_more_contacts_grows_the_batch(model):
    small, large = (
        stiction.Batch(model, backend="cpu", keyframe="stand", contact_capacity=n) for n in (1, 64)
    )
    np.testing.assert_array_equal(
        *(jacobian(each, method="analytic", steps=9) for each in (small, large))
    )


@pytest.mark.parametrize(
    "name", ["weld", "hull against hull", "capsule on terrain", "tendon limits"]
)
def test_a_worlds_derivatives_do_not_depend_on_its_pack(name):
    state = moving(name).get_state()
    together = stiction.Batch(moving(name, 1).model, 16, backend="cpu")
    alone = stiction.Batch(together.model, backend="cpu", simd=together.options["simd"])
    together.set_state(state)
    for world, expected in enumerate(jacobian(together, method="analytic")):
        alone.set_state(state[world])
        np.testing.assert_array_equal(jacobian(alone, method="analytic")[0], expected)


def test_a_flagged_world_gives_nan_and_harms_no_other(model, wiggle):
    def gradient(ctrl):
        batch = walking(model, wiggle, 4, vary="body_mass")
        out = batch.rollout(ctrl, hold=2, differentiable=True)
        found = batch.backward(out, qvel=np.ones_like(out.qvel))
        return (
            found.ctrl,
            found.qpos,
            found.params["body_mass"],
            *batch.derivatives(method="analytic"),
        )

    ctrl = wiggle(4, 12)
    expected = gradient(ctrl)
    ctrl[2, 9, 0] = np.nan
    for found, clean in zip(gradient(ctrl), expected, strict=True):
        assert np.isnan(found[2]).all()
        np.testing.assert_array_equal(found[[0, 1, 3]], clean[[0, 1, 3]])


def test_a_mask_selects_the_worlds_that_are_filled(model, wiggle):
    batch, mask = walking(model, wiggle, 40), np.arange(40) == 21
    expected = batch.derivatives(method="analytic")
    out = [np.full_like(each, 7) for each in expected]
    batch.derivatives(mask, method="analytic", out=out)
    for kept, new, whole in zip(
        out, batch.derivatives(mask, method="analytic"), expected, strict=True
    ):
        np.testing.assert_array_equal(kept, np.where(mask[:, None, None], whole, 7))
        np.testing.assert_array_equal(new, np.where(mask[:, None, None], whole, np.nan))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("soft_ball", {}, "flex '.+' is a soft body"),
        ("cable", {}, "body '.+' is part of a rod"),
        ("nut", {}, "geom '.+' collides as a non-convex shape"),
        (
            scene(
                FLOOR + BOX, '<custom><numeric name="stiction/restitution/box" data=".5"/></custom>'
            ),
            {},
            "geom 'box' has restitution",
        ),
        ("quadruped", {"backend": "reference"}, 'backend "reference"'),
        ("quadruped", {"solver": "apgd", "cone": "convex"}, 'cone "convex"'),
        ("quadruped", {"recovery": "position"}, 'recovery "position"'),
        ("quadruped", {"solver": "newton", "integrator": "midpoint"}, 'integrator "midpoint"'),
    ],
)
def test_what_has_no_derivative_is_refused_by_name(source, options, message):
    model = stiction.Model.from_string(source) if "<" in source else stiction.Model.load(source)
    batch = stiction.Batch(model, **({"backend": "cpu"} | options))
    with pytest.raises(ArgumentError, match=message):
        batch.derivatives(method="analytic")
    with pytest.raises(ArgumentError, match=message):
        batch.rollout(np.zeros((1, model.nu)), differentiable=True)
    assert batch.time[0] == 0


def test_misuse_is_named(model, wiggle):
    batch, ctrl = walking(model, wiggle, 2, vary="body_pos"), wiggle(2, 3)
    out = batch.rollout(ctrl, differentiable=True)
    found = batch.backward(out)
    for name, message in (
        ("body_pos", "no analytic derivative"),
        ("body_mass", "names it in vary"),
    ):
        with pytest.raises(KeyError, match=message):
            found.params[name]
    for plain in (batch.rollout(ctrl), copy.copy(out), pickle.loads(pickle.dumps(out))):
        with pytest.raises(ValueError, match="differentiable=True"):
            batch.backward(plain)
    with pytest.raises(ValueError, match=r"qpos must have the shape \(2, 3, 19\)"):
        batch.backward(out, qpos=out.qvel)
    with pytest.raises(ArgumentError, match="smoothing"):
        batch.backward(out, smoothing=-1)
    with pytest.raises(ArgumentError, match="another batch"):
        walking(model, wiggle, 2, vary="body_pos").backward(out)
    with pytest.raises(ValueError, match="takes no smoothing"):
        batch.derivatives(smoothing=0.1)
    with pytest.raises(ValueError, match="analytic"):
        batch.derivatives(method="analytical")
    batch.add_vary("body_mass")
    with pytest.raises(ArgumentError, match="varies more parameters"):
        batch.backward(out)
