#!/usr/bin/env python3
"""Teaches the bundled quadruped to walk by the gradient of its rewards through short rollouts.

The PPO of train_walking.py then gets the same time. Both are scored in the same environment, and
their curves go to gradients.png. It needs PyTorch and Matplotlib.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from matplotlib import pyplot
from torch import Tensor, nn
from train_walking import HORIZON, Agent, collect, improve, network

import stiction.torch
from stiction.gym import QuadrupedWalk

WORLDS, ACTIONS = 64, 32
SMOOTHING = 0.1  # m/s
NOISE, HEIGHT = 0.1, 0.31
Policy = Callable[[Tensor], Tensor]
Trainer = Iterator[tuple[Policy, int]]


def in_trunk_frame(qpos: Tensor, vector: Tensor) -> Tensor:
    twice = 2 * torch.linalg.cross(vector, qpos[:, 4:7])
    rotated: Tensor = vector + qpos[:, 3:4] * twice + torch.linalg.cross(twice, qpos[:, 4:7])
    return rotated


def observe(qpos: Tensor, qvel: Tensor, actions: Tensor, stance: Tensor) -> Tensor:
    """Returns the observations of QuadrupedWalk, as functions that autograd can follow."""
    up = in_trunk_frame(qpos, torch.tensor([[0.0, 0, 1]]))
    trunk = [up, in_trunk_frame(qpos, qvel[:, :3]), qvel[:, 3:6] / 4]
    return torch.cat([*trunk, qpos[:, 7:] - stance, qvel[:, 6:] / 20, actions], 1)


def cost(observed: Tensor, height: Tensor, last_actions: Tensor) -> Tensor:
    """Has the terms of that environment's reward, without the exponentials that flatten them.

    A short rollout does not see a fall coming, so the posture has a cost too.
    """
    velocity_error = (observed[:, 3:6] - torch.tensor([QuadrupedWalk.SPEED, 0, 0])).square().sum(1)
    spin = (4 * observed[:, 6:9]).square() @ torch.tensor([0.02, 0.02, 0.3])
    action_rate = (observed[:, -12:] - last_actions).square().mean(1)
    posture = 50 * (1 - observed[:, 2]) + 300 * (height - HEIGHT).square()
    return (
        2 * velocity_error
        + spin
        + 0.1 * action_rate
        + posture
        + 3 * observed[:, 9:21].square().mean(1)
    )


def by_gradients(seed: int) -> Trainer:
    """Yields the policy, and the number of actions that it has taken, after each update."""
    env = QuadrupedWalk(WORLDS)
    env.reset(seed=seed)
    batch, stance = env.batch, torch.tensor(env.stance)
    actor = network(env.observe().shape[1], env.model.nu)
    optimizer = torch.optim.Adam(actor.parameters(), 3e-3, betas=(0.7, 0.95))
    actions = torch.zeros(WORLDS, env.model.nu)
    for update in range(1, 1 << 30):
        qpos, qvel, total = torch.tensor(batch.qpos), torch.tensor(batch.qvel), torch.zeros(())
        observed = observe(qpos, qvel, actions, stance)
        for _ in range(ACTIONS):
            last, actions = actions, torch.tanh(actor(observed) + NOISE * torch.randn_like(actions))
            targets = (stance + env.REACH * actions)[:, None]
            out = stiction.torch.rollout(
                batch, qpos, qvel, targets, hold=env.HOLD, smoothing=SMOOTHING
            )
            qpos, qvel = out.qpos[:, 0], out.qvel[:, 0]
            observed = observe(qpos, qvel, actions, stance)
            total = total + cost(observed, qpos[:, 2], last).mean()
        optimizer.zero_grad()
        torch.autograd.backward(total / ACTIONS)
        if nn.utils.clip_grad_norm_(actor.parameters(), 1.0).isfinite():
            optimizer.step()
        ended = env.judge()[1] | (batch.status != 0) | (env.np_random.uniform(size=WORLDS) < 0.05)
        env.start(ended)
        actions = actions.detach() * torch.from_numpy(~ended)[:, None]
        yield (lambda observed: torch.tanh(actor(observed))), update * ACTIONS * WORLDS


def by_ppo(seed: int) -> Trainer:
    env = QuadrupedWalk(1024, autoreset_mode="SameStep")
    env.reset(seed=seed)
    agent = Agent(env)
    optimizer = torch.optim.Adam(agent.parameters(), 2e-3)
    for update in range(1, 1 << 30):
        improve(agent, optimizer, collect(env, agent)[0])
        yield agent.actor, update * HORIZON * env.num_envs


@torch.no_grad()
def score(policy: Policy) -> tuple[float, float]:
    """Returns the mean reward and forward speed over 4 s, both of which are zero after a fall."""
    env = QuadrupedWalk(64, autoreset_mode="Disabled")
    observed, standing, sums = env.reset(seed=1000)[0], np.ones(64, bool), np.zeros(2)
    for _ in range(200):
        observed, rewards, fell, *_ = env.step(policy(torch.from_numpy(observed)).numpy())
        standing &= ~fell
        sums += np.mean(standing * rewards), np.mean(standing * observed[:, 3])
    return sums[0] / 200, sums[1] / 200


def learning_curve(name: str, trainer: Trainer, seconds: float) -> list[dict[str, float]]:
    """Scores the policy ten times. The time that this takes is not counted."""
    curve, spent = [], 0.0
    for mark in np.linspace(0, seconds, 11)[1:]:
        while spent < mark:
            start = time.perf_counter()
            policy, actions = next(trainer)
            spent += time.perf_counter() - start
        reward, speed = score(policy)
        curve.append({"seconds": spent, "actions": actions, "reward": reward, "speed": speed})
        progress = f"{name:9} {spent:3.0f} s, {actions:8} actions"
        print(f"{progress}: reward {reward:.2f}, speed {speed:.2f} m/s", flush=True)
    return curve


def plot_curves(curves: dict[str, list[dict[str, float]]], path: Path) -> None:
    figure, plots = pyplot.subplots(1, 2, figsize=(8, 2.8), sharey=True, layout="constrained")
    for axes, key in zip(plots, ("seconds", "actions"), strict=True):
        for name, curve in curves.items():
            axes.plot([at[key] for at in curve], [at["reward"] for at in curve], ".-", label=name)
        axes.set(xlabel=key, xlim=0, ylim=0)
    plots[0].set_ylabel("reward of a step")
    plots[0].legend(frameon=False)
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="for each method")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("."), help="a folder")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(arguments.seed)
    trainers = {"gradients": by_gradients, "PPO": by_ppo}
    curves = {
        name: learning_curve(name, make(arguments.seed), arguments.seconds)
        for name, make in trainers.items()
    }
    plot_curves(curves, arguments.out / "gradients.png")


if __name__ == "__main__":
    main()
