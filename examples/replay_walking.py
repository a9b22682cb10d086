#!/usr/bin/env python3
"""Runs the policy from train_walking.py for 10 s in Stiction and in MuJoCo, from the same starts
and with the same random masses and friction. With --plot it also draws the learning curve."""

import argparse
import copy
import json
from collections.abc import Callable
from pathlib import Path

import mujoco
import numpy as np
import torch
from train_walking import Agent

import stiction
from stiction.gym import Array, QuadrupedWalk

WORLDS, ACTIONS = 64, 500

Engine = Callable[[Array], tuple[Array, Array]]
"""An engine applies controls for the length of one action, and returns qpos and qvel."""


def in_stiction(env: QuadrupedWalk) -> Engine:
    def advance(ctrl: Array) -> tuple[Array, Array]:
        env.batch.ctrl = ctrl
        env.batch.step(env.HOLD)
        return env.batch.qpos, env.batch.qvel

    return advance


def in_mujoco(env: QuadrupedWalk) -> Engine:
    plain, worlds = mujoco.MjModel.from_xml_path(str(stiction.scenes()["quadruped"])), []
    plain.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for world in range(env.num_envs):
        model = copy.copy(plain)
        for name in env.batch.vary:
            getattr(model, name)[:] = getattr(env.batch.params, name)[world]
        data = mujoco.MjData(model)
        mujoco.mj_setConst(model, data)
        data.qpos, data.qvel = env.batch.qpos[world], env.batch.qvel[world]
        worlds.append((model, data))

    def advance(ctrl: Array) -> tuple[Array, Array]:
        for (model, data), row in zip(worlds, ctrl, strict=True):
            data.ctrl = row
            mujoco.mj_step(model, data, env.HOLD)
        return np.array([d.qpos for _, d in worlds]), np.array([d.qvel for _, d in worlds])

    return advance


@torch.no_grad()
def evaluate(agent: Agent, env: QuadrupedWalk, engine: Callable[[QuadrupedWalk], Engine]) -> str:
    observed, advance = env.reset(seed=1)[0], engine(env)
    fallen, speeds = np.zeros(WORLDS, bool), []
    for _ in range(ACTIONS):
        actions = agent.actor(torch.from_numpy(observed)).clamp(-1, 1).numpy()
        observed = env.observation(*advance(env.targets(actions)), actions)
        fallen |= observed[:, 2] < 0.5
        speeds.append(observed[:, 3])
    mean = np.mean(speeds, axis=0)
    return f"{mean.mean():.2f} ± {mean.std():.2f} m/s, and {fallen.sum()} of {WORLDS} fell"


def plot_curve(curve: list[dict[str, float]], path: Path) -> None:
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(6, 2.8), layout="constrained")
    for key, label in (("reward", "reward of a step"), ("speed", "speed ahead (m/s)")):
        axes.plot(
            [point["seconds"] for point in curve], [point[key] for point in curve], label=label
        )
    axes.set_xlabel("seconds of training")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("."), help="with policy.pt")
    parser.add_argument("--plot", type=Path, help="an image to write")
    arguments = parser.parse_args()
    env = QuadrupedWalk(WORLDS)
    agent = Agent(env)
    agent.load_state_dict(torch.load(arguments.folder / "policy.pt"))
    print("Stiction:", evaluate(agent, env, in_stiction))
    print("MuJoCo:  ", evaluate(agent, env, in_mujoco))
    if arguments.plot:
        plot_curve(json.loads((arguments.folder / "curve.json").read_text()), arguments.plot)


if __name__ == "__main__":
    main()
