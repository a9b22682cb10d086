"""Measures how well a policy for one of mjlab's velocity tasks tracks its commands.

The policy acts without exploration, in the task as it was trained, with its noise and pushes.
"""

import argparse
from dataclasses import asdict

import mjlab.tasks  # noqa: F401
import torch
from mjlab.envs import ManagerBasedRlEnv
from mjlab.rl import RslRlVecEnvWrapper
from mjlab.tasks.registry import load_env_cfg, load_rl_cfg, load_runner_cls

import stiction.mjlab

SETTLING_STEPS, MEASURED_STEPS = 50, 450


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task")
    parser.add_argument("checkpoints", nargs="+")
    parser.add_argument("--worlds", type=int, default=256)
    parser.add_argument("--warp", action="store_true", help="simulate with MuJoCo Warp")
    given = parser.parse_args()
    if not given.warp:
        stiction.mjlab.install()
    config = load_env_cfg(given.task)
    config.scene.num_envs, config.seed = given.worlds, 0
    task = ManagerBasedRlEnv(config, "cpu")
    env, robot = RslRlVecEnvWrapper(task), task.scene["robot"].data
    runner = load_runner_cls(given.task)(env, asdict(load_rl_cfg(given.task)), device="cpu")
    for checkpoint in given.checkpoints:
        runner.load(checkpoint)
        policy, rows, falls = runner.get_inference_policy(), [], 0
        with torch.no_grad():
            observations = env.reset()[0]
            for _ in range(SETTLING_STEPS + MEASURED_STEPS):
                observations = env.step(policy(observations))[0]
                command = task.command_manager.get_command("twist")
                linear = (command[:, :2] - robot.root_link_lin_vel_b[:, :2]).norm(dim=1)
                turning = (command[:, 2] - robot.root_link_ang_vel_b[:, 2]).abs()
                rows.append(
                    torch.stack([linear, command[:, :2].norm(dim=1), turning, command[:, 2].abs()])
                )
                falls += int(task.termination_manager.terminated.sum())
        means = torch.stack(rows[SETTLING_STEPS:]).mean(dim=(0, 2)).tolist()
        errors = "off by {:.2f} of {:.2f} m/s, and by {:.2f} of {:.2f} rad/s".format(*means)
        print(f"{checkpoint}: {errors}; {falls} falls")


if __name__ == "__main__":
    main()
