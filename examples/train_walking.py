#!/usr/bin/env python3
"""Teaches the bundled quadruped to walk, with PPO (Schulman et al., 2017), in minutes on a CPU.

It writes policy.pt and curve.json. `python examples/replay_walking.py` then evaluates the policy.
"""

import argparse
import json
import time
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from stiction.gym import QuadrupedWalk

HORIZON, EPOCHS, MINIBATCHES = 24, 4, 4
DISCOUNT, GAE_LAMBDA, CLIP = 0.97, 0.95, 0.2


def network(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, 96), nn.ELU(), nn.Linear(96, 64), nn.ELU(), nn.Linear(64, outputs)
    )


class Agent(nn.Module):
    def __init__(self, env: QuadrupedWalk) -> None:
        super().__init__()
        observations, actions = env.observe().shape[1], env.model.nu
        self.actor, self.critic = network(observations, actions), network(observations, 1)
        self.log_spread = nn.Parameter(torch.full([actions], -0.7))

    def policy(self, observations: Tensor) -> torch.distributions.Normal:
        return torch.distributions.Normal(
            self.actor(observations), self.log_spread.exp(), validate_args=False
        )

    def value(self, observations: Tensor) -> Tensor:
        value: Tensor = self.critic(observations)[..., 0]
        return value / (1 - DISCOUNT)


class Experience(NamedTuple):
    observations: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor


def log_prob_of(policy: torch.distributions.Normal, actions: Tensor) -> Tensor:
    log_probs: Tensor = policy.log_prob(actions)  # type: ignore[no-untyped-call]
    return log_probs.sum(-1)


@torch.no_grad()
def collect(env: QuadrupedWalk, agent: Agent) -> tuple[Experience, float]:
    """Runs the policy for HORIZON actions, and returns the experience and the mean reward."""
    steps, total, observed = [], 0.0, torch.from_numpy(env.observe())
    for _ in range(HORIZON):
        policy, value = agent.policy(observed), agent.value(observed)
        actions = torch.normal(policy.loc, policy.scale)
        after, rewards, fell, timed_out, info = env.step(actions.numpy())
        next_value = agent.value(torch.from_numpy(info.get("final_obs", after))) * torch.from_numpy(
            ~fell
        )
        td_error = torch.from_numpy(rewards).float() + DISCOUNT * next_value - value
        steps.append(
            (
                observed,
                actions,
                log_prob_of(policy, actions),
                td_error,
                value,
                torch.from_numpy(~(fell | timed_out)),
            )
        )
        total, observed = total + rewards.mean(), torch.from_numpy(after)
    observations, actions, log_probs, advantages, values, continues = map(
        torch.stack, zip(*steps, strict=True)
    )
    for step in reversed(range(HORIZON - 1)):
        advantages[step] += DISCOUNT * GAE_LAMBDA * continues[step] * advantages[step + 1]
    normalized = (advantages - advantages.mean()) / advantages.std()
    columns = (observations, actions, log_probs, normalized, advantages + values)
    return Experience(*(column.flatten(0, 1) for column in columns)), total / HORIZON


def improve(agent: Agent, optimizer: torch.optim.Optimizer, experience: Experience) -> None:
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(experience.actions)).chunk(MINIBATCHES):
            part = Experience(*(column[rows] for column in experience))
            ratio = (
                log_prob_of(agent.policy(part.observations), part.actions) - part.log_probs
            ).exp()
            surrogate = torch.min(
                ratio * part.advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * part.advantages
            )
            value_error = (agent.value(part.observations) - part.returns) * (1 - DISCOUNT)
            optimizer.zero_grad()
            torch.autograd.backward(10 * value_error.square().mean() - surrogate.mean())
            nn.utils.clip_grad_norm_(agent.parameters(), 1.0)
            optimizer.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=1024)
    parser.add_argument("--updates", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("."), help="a folder")
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    env = QuadrupedWalk(arguments.worlds, autoreset_mode="SameStep")
    env.reset(seed=arguments.seed)
    agent = Agent(env)
    optimizer = torch.optim.Adam(agent.parameters(), 2e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.1, arguments.updates)
    curve, start = [], time.perf_counter()
    for update in range(arguments.updates):
        experience, reward = collect(env, agent)
        improve(agent, optimizer, experience)
        schedule.step()
        speed = float(env.observe()[:, 3].mean())
        curve.append({"seconds": time.perf_counter() - start, "reward": reward, "speed": speed})
        if update % 10 == 0 or update + 1 == arguments.updates:
            print(
                "{seconds:5.0f} s: reward {reward:.2f}, speed {speed:.2f} m/s".format(**curve[-1]),
                flush=True,
            )
    torch.save(agent.state_dict(), arguments.out / "policy.pt")
    (arguments.out / "curve.json").write_text(json.dumps(curve))


if __name__ == "__main__":
    main()
