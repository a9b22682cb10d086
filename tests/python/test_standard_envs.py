"""Compares the standard environments with Gymnasium's own."""

import gymnasium
import numpy as np
import pytest

import stiction.gym  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:.*settotalmass")
NAMES = [
    "Ant",
    "HalfCheetah",
    "Hopper",
    "Humanoid",
    "HumanoidStandup",
    "InvertedDoublePendulum",
    "InvertedPendulum",
    "Pusher",
    "Reacher",
    "Swimmer",
    "Walker2d",
]
ARGUMENTS = {
    "Ant": {
        "include_cfrc_ext_in_observation": False,
        "healthy_z_range": (0.2, 0.7),
        "main_body": 2,
    },
    "Hopper": {"exclude_current_positions_from_observation": False, "ctrl_cost_weight": 1},
    "Humanoid": {"include_cvel_in_observation": False, "healthy_reward": 1, "frame_skip": 2},
    "Pusher": {"reward_near_weight": 3, "default_camera_config": {}},
    "Walker2d": {"healthy_z_range": (2, 3), "terminate_when_unhealthy": False},
}


@pytest.mark.parametrize(("name", "arguments"), [*((n, {}) for n in NAMES), *ARGUMENTS.items()])
def test_a_short_step_gives_gymnasiums_results(name, arguments, tmp_path):
    """Short steps leave out the difference between the integrators."""
    spec = gymnasium.spec(f"{name}-v5")
    usual = gymnasium.make(spec, **arguments).unwrapped
    text = open(usual.fullpath).read()  # noqa: SIM115
    short = text.replace(f'timestep="{usual.model.opt.timestep:g}"', 'timestep="2e-5"')
    # The humanoid that stands up starts 3 cm deep in the floor, where the friction laws differ.
    (tmp_path / "short.xml").write_text(
        short.replace('condim="3"', 'condim="1"').replace("PGS", "Newton")
    )
    arguments = arguments | {"xml_file": str(tmp_path / "short.xml")}
    theirs = gymnasium.make(spec, **arguments).unwrapped
    ours = gymnasium.make_vec(
        f"stiction/{name}-v5", 2, precision="double", solver="canal", **arguments
    )
    assert ours.single_observation_space == usual.observation_space
    assert ours.single_action_space == usual.action_space
    for part, size in getattr(usual, "observation_structure", {}).items():
        assert ours.observation_structure.get(part, 0) == size
    assert ours.episode_steps == spec.max_episode_steps
    assert ours.dt == pytest.approx(theirs.dt)

    observations, info = ours.reset(seed=0)
    assert {key for key in info if key[0] != "_"} == set(theirs.reset(seed=0)[1])
    theirs.set_state(ours.batch.qpos[1], ours.batch.qvel[1])
    np.testing.assert_allclose(observations[1], theirs._get_obs(), atol=1e-9)
    ours.action_space.seed(0)
    actions = 1.2 * ours.action_space.sample()
    *found, info = ours.step(actions)

    *expected, their_info = theirs.step(actions[1])
    assert {key for key in info if key[0] != "_"} == set(their_info)
    for key, value in their_info.items():
        np.testing.assert_allclose(info[key][1], value, rtol=0.02, atol=0.01, err_msg=key)
    if name == "HumanoidStandup":
        forces = np.s_[-ours.batch.cfrc_ext[1, 1:].size :]
        assert abs(found[0][1, forces] - expected[0][forces]).max() < 0.01 * expected[0].max()
        found[0][1, forces] = expected[0][forces]
    for own, value in zip(found, expected, strict=True):
        np.testing.assert_allclose(own[1], value, rtol=0.02, atol=0.01)


@pytest.mark.parametrize("name", NAMES)
def test_episodes_start_as_gymnasiums_do(name):
    ours, theirs = gymnasium.make_vec(f"stiction/{name}-v5", 500), gymnasium.make(f"{name}-v5")
    found = ours.reset(seed=0)[0]
    expected = np.array([theirs.reset(seed=seed)[0] for seed in range(500)])
    spread = expected.std(axis=0)
    assert (abs(found.mean(axis=0) - expected.mean(axis=0)) <= 0.3 * spread + 1e-5).all()
    np.testing.assert_allclose(found.std(axis=0), spread, rtol=0.3, atol=1e-5)


def test_the_info_of_a_restarted_world_has_no_reward():
    env = gymnasium.make_vec("stiction/Hopper-v5", 2, max_episode_steps=2)
    env.reset(seed=[1, 2])
    env.step(np.zeros((2, 3)))
    env.reset(options={"reset_mask": np.array([True, False])})
    assert env.step(np.zeros((2, 3)))[3].tolist() == [False, True]
    info = env.step(np.zeros((2, 3)))[4]
    assert info["_reward_forward"].tolist() == [True, False]
    assert info["_x_position"].all()


def test_a_misspelt_argument_is_told_the_right_one():
    with pytest.raises(TypeError, match="ctrl_cost_weight"):
        gymnasium.make_vec("stiction/Ant-v5", 2, ctrl_cost_wieght=1)
