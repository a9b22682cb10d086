#!/usr/bin/env python3
"""Teaches a goalkeeper to stop balls that it knows of only from its depth camera, on a CPU.

The policy sees one image and the keeper's own position and speed. It learns with PPO (Schulman et
al., 2017), from a reward of 1 for each ball that stays out of the goal.
"""

import argparse
import time
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

import stiction

SCENE = """
<mujoco model="goalkeeper">
  <option timestep="0.01"/>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body name="keeper" pos="0 0 0.09">
      <joint name="rail" type="slide" axis="1 0 0" range="-0.8 0.8"/>
      <geom type="box" size="0.08 0.03 0.08" mass="2"/>
      <camera name="eye" pos="0 -0.1 0.25" xyaxes="1 0 0 0 0.45 1" fovy="60"/>
    </body>
    <body name="ball" pos="0 1.2 0.07">
      <freejoint/>
      <geom size="0.07" mass="0.1"/>
    </body>
  </worldbody>
  <actuator>
    <velocity joint="rail" kv="60" ctrlrange="-2 2"/>
  </actuator>
</mujoco>"""
WIDTH, HEIGHT, FAR = 32, 16, 2.0
ACTIONS, HOLD, TOP_SPEED = 20, 5, 2.0
EPOCHS, MINIBATCHES, GAE_LAMBDA, CLIP, SPREAD = 3, 8, 0.9, 0.2, 0.5


class Agent(nn.Module):
    def __init__(self, background: Tensor) -> None:
        """Subtracting the mean image leaves the ball, which covers only a few pixels."""
        super().__init__()
        self.background = background
        self.encoder = nn.Sequential(nn.Flatten(), nn.Linear(WIDTH * HEIGHT, 64), nn.ELU())
        self.head = nn.Sequential(nn.Linear(64 + 2, 64), nn.ELU(), nn.Linear(64, 2))

    def forward(self, depth: Tensor, joint: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the mean action and the value."""
        features = self.encoder(5 * (self.background - depth))
        mean, value = self.head(torch.cat([features, joint], dim=1)).unbind(dim=1)
        return mean, value


class Experience(NamedTuple):
    depth: Tensor
    joint: Tensor
    actions: Tensor
    means: Tensor
    advantages: Tensor
    returns: Tensor


def shoot(batch: stiction.Batch, random: np.random.Generator) -> None:
    """Rolls each ball from a random place towards a random point of the goal line."""
    start, aim = random.uniform(-0.7, 0.7, (2, batch.worlds))
    forward = random.uniform(1.5, 1.9, batch.worlds)
    qpos = np.tile(batch.model.qpos0, (batch.worlds, 1))
    qvel = np.zeros((batch.worlds, batch.model.nv))
    distance, radius = batch.model.qpos0[2:4]
    qpos[:, 1], qvel[:, 1], qvel[:, 2] = start, (aim - start) * forward / distance, -forward
    qvel[:, 4], qvel[:, 5] = forward / radius, qvel[:, 1] / radius
    batch.reset(qpos=qpos, qvel=qvel)


def observe(batch: stiction.Batch) -> tuple[Tensor, Tensor]:
    depth = torch.from_numpy(batch.render("eye", WIDTH, HEIGHT, "depth").depth)
    joint = torch.from_numpy(np.column_stack([batch.qpos[:, 0], batch.qvel[:, 0] / TOP_SPEED]))
    # A pixel that sees nothing has the depth 0.
    return torch.where(depth > 0, depth.clamp(max=FAR), FAR), joint


@torch.no_grad()
def play(
    batch: stiction.Batch, agent: Agent, seed: int, spread: float = 0.0, blank: bool = False
) -> tuple[Experience, float]:
    """Plays one shot in each world, and returns the experience and the fraction of saves."""
    shoot(batch, np.random.default_rng(seed))
    steps = []
    for _ in range(ACTIONS):
        depth, joint = observe(batch)
        mean, value = agent(agent.background.expand_as(depth) if blank else depth, joint)
        actions = mean + spread * torch.randn_like(mean)
        batch.ctrl[:, 0] = TOP_SPEED * actions.numpy()
        batch.step(HOLD)
        steps.append((depth, joint, actions, mean, value))
    saved = torch.from_numpy(batch.qpos[:, 2] > 0).float()
    depth, joint, actions, means, values = map(torch.stack, zip(*steps, strict=True))
    advantages = torch.cat([values[1:], saved[None]]) - values
    for step in reversed(range(ACTIONS - 1)):
        advantages[step] += GAE_LAMBDA * advantages[step + 1]
    normalized = (advantages - advantages.mean()) / advantages.std()
    columns = (depth, joint, actions, means, normalized, advantages + values)
    return Experience(*(column.flatten(0, 1) for column in columns)), float(saved.mean())


def improve(agent: Agent, optimizer: torch.optim.Optimizer, experience: Experience) -> None:
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(experience.actions)).chunk(MINIBATCHES):
            part = Experience(*(column[rows] for column in experience))
            mean, value = agent(part.depth, part.joint)
            before, now = (part.actions - part.means).square(), (part.actions - mean).square()
            ratio = ((before - now) / (2 * SPREAD**2)).exp()
            surrogate = torch.min(
                ratio * part.advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * part.advantages
            )
            optimizer.zero_grad()
            torch.autograd.backward((value - part.returns).square().mean() - surrogate.mean())
            nn.utils.clip_grad_norm_(agent.parameters(), 1.0)
            optimizer.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=512)
    parser.add_argument("--updates", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    model = stiction.Model.from_string(SCENE)
    batch = stiction.Batch(model, arguments.worlds, backend="cpu", threads=torch.get_num_threads())
    # The policy is scored on shots that it never trains on.
    test, *seeds = np.random.SeedSequence(arguments.seed).generate_state(1 + arguments.updates)
    shoot(batch, np.random.default_rng(arguments.seed))
    agent = Agent(observe(batch)[0].mean(dim=0))
    untrained = play(batch, agent, test)[1]
    optimizer = torch.optim.Adam(agent.parameters(), 2e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.1, arguments.updates)
    start = time.perf_counter()
    for update, seed in enumerate(seeds):
        experience, saves = play(batch, agent, seed, SPREAD)
        improve(agent, optimizer, experience)
        schedule.step()
        if update % 5 == 0 or update + 1 == arguments.updates:
            print(f"{time.perf_counter() - start:5.0f} s: saves {saves:.0%}", flush=True)
    print(f"untrained: {untrained:.1%}")
    print(f"trained: {play(batch, agent, test)[1]:.1%}")
    print(f"trained, with blank images: {play(batch, agent, test, blank=True)[1]:.1%}")


if __name__ == "__main__":
    main()
