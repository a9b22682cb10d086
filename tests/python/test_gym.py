import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from stiction.gym import QuadrupedWalk


def play(env, seed, steps):
    env.action_space.seed(seed)
    return [env.reset(seed=seed), *(env.step(env.action_space.sample()) for _ in range(steps))]


def test_episodes_end_and_restart_as_gymnasium_counts_them():
    env = RecordEpisodeStatistics(
        gymnasium.make_vec("stiction/QuadrupedWalk-v0", 3, max_episode_steps=4)
    )
    steps = play(env, 0, 9)[1:]
    assert [bool(truncated.all()) for *_, truncated, _ in steps] == [i in (3, 8) for i in range(9)]
    assert not steps[4][1].any()
    assert steps[8][4]["episode"]["l"].tolist() == [4, 4, 4]
    assert all(step[0] in env.observation_space for step in steps)


def test_a_seed_fixes_the_episodes_and_each_has_its_own_parameters():
    env = QuadrupedWalk(4)
    first, again, other = (play(env, seed, 5)[-1][0] for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()
    assert (
        len(set(env.batch.params.body_mass[:, 1]))
        == len(set(env.batch.params.geom_friction[:, 0, 0]))
        == 4
    )


def test_a_failed_world_ends_its_episode_within_the_step():
    env = QuadrupedWalk(2, autoreset_mode="SameStep")
    env.reset(seed=0)
    observations, rewards, terminated, _, info = env.step(np.array([[0.0] * 12, [np.nan] * 12]))
    assert terminated.tolist() == info["_final_obs"].tolist() == [False, True]
    assert rewards[1] == 0
    assert np.isfinite(observations).all()
    assert not env.batch.status.any()


def test_the_render_mode_is_none_or_rgb_array():
    assert gymnasium.make_vec("stiction/QuadrupedWalk-v0", 2, render_mode=None).render_mode is None
    with pytest.raises(ValueError, match="Viewer"):
        QuadrupedWalk(render_mode="human")
