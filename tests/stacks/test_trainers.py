"""Trains a policy with each trainer until it balances the inverted pendulum."""

import sys
import types

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics
from rsl_rl.runners import OnPolicyRunner
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecVideoRecorder

import stiction.rsl_rl
import stiction.sb3

PENDULUM, STEPS = "stiction/InvertedPendulum-v5", 200


def test_stable_baselines3_learns_to_balance():
    env = stiction.sb3.make_vec_env(
        "InvertedPendulum-v5", 64, 0, env_kwargs={"max_episode_steps": STEPS}
    )
    agent = PPO(
        "MlpPolicy", env, n_steps=32, batch_size=256, learning_rate=1e-3, seed=0, device="cpu"
    )
    assert evaluate_policy(agent, env, 64)[0] < 0.3 * STEPS
    assert evaluate_policy(agent.learn(60_000), env, 64)[0] > 0.9 * STEPS


def test_rsl_rl_learns_to_balance():
    torch.manual_seed(0)
    env = stiction.rsl_rl.BatchVecEnv(
        gymnasium.make_vec(PENDULUM, 256, max_episode_steps=STEPS), seed=0
    )
    network = {"class_name": "MLPModel", "hidden_dims": [32, 32], "obs_normalization": True}
    config = {
        "num_steps_per_env": 24,
        "save_interval": 1000,
        "obs_groups": {"actor": ["policy"], "critic": ["policy"]},
        "algorithm": {"class_name": "PPO"},
        "actor": network | {"distribution_cfg": {"class_name": "GaussianDistribution"}},
        "critic": dict(network),
    }
    runner = OnPolicyRunner(env, config)

    def falls():
        policy, count = runner.get_inference_policy(), 0
        with torch.inference_mode():
            for _ in range(STEPS):
                _, _, ended, extras = env.step(policy(env.get_observations()))
                count += int((ended.bool() & ~extras["time_outs"]).sum())
        return count

    assert falls() > 256
    runner.learn(40, init_at_random_ep_len=True)
    assert falls() < 26


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_time_limit_gives_the_last_observation_and_restarts_at_once(mode):
    plain, wrapped = (
        gymnasium.make_vec(PENDULUM, 2, max_episode_steps=1, autoreset_mode=each)
        for each in ("Disabled", mode)
    )
    env, actions = stiction.sb3.BatchVecEnv(wrapped), np.full((2, 1), 0.5)
    env.seed(3)
    np.testing.assert_array_equal(env.reset(), plain.reset(seed=3)[0])
    observations, rewards, ended, infos = env.step(actions)
    np.testing.assert_array_equal(infos[1]["terminal_observation"], plain.step(actions)[0][1])
    np.testing.assert_array_equal(observations, plain.reset()[0])
    assert (rewards[1], ended[1], infos[1]["TimeLimit.truncated"]) == (1, True, True)
    assert infos[1]["reward_survive"] == 1


def test_a_wrappers_info_arrives_and_one_that_cannot_restart_a_world_fails_at_once():
    env = gymnasium.make_vec(PENDULUM, 2, max_episode_steps=2)
    adapted = stiction.sb3.BatchVecEnv(RecordEpisodeStatistics(env))
    adapted.reset()
    infos = [adapted.step(np.zeros((2, 1)))[3][1] for _ in range(4)]
    assert [info.get("episode", {}).get("l") for info in infos] == [None, 2, None, 2]
    with pytest.raises(ValueError, match="partial resets"):
        stiction.rsl_rl.BatchVecEnv(NormalizeObservation(env))


def test_the_monitor_writes_its_log(tmp_path):
    env = stiction.sb3.make_vec_env("Reacher-v5", 3, monitor_dir=str(tmp_path / "log"))
    env.reset()
    for _ in range(50):
        env.step(np.zeros((3, 2)))
    env.close()
    assert len((tmp_path / "log/0.monitor.csv").read_text().splitlines()) == 2 + 3


def test_stable_baselines3_tiles_the_first_worlds(monkeypatch, tmp_path):
    env = stiction.sb3.make_vec_env("Hopper-v5", 1000, env_kwargs={"width": 32, "height": 24})
    # The recorder needs MoviePy only to write its file.
    monkeypatch.setitem(sys.modules, "moviepy", types.ModuleType("moviepy"))
    recorder = VecVideoRecorder(env, str(tmp_path), lambda step: step == 0)
    recorder.reset()
    images, (frame,) = env.get_images(), recorder.recorded_frames
    assert (len(images), frame.shape, recorder.frames_per_sec) == (1000, (96, 128, 3), 125)
    np.testing.assert_array_equal(frame[24:48, :32], images[4])
    recorder.recorded_frames.clear()
