#!/usr/bin/env python3
"""Walks the bundled quadruped to a goal with no training, by model-predictive path integral control
(Williams et al., 2017): try many plans from the present state, and blend the best."""

import argparse
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

import stiction

SAMPLES, FRAMES, HOLD = 256, 20, 5
KNOTS, NOISE, TEMPERATURE = 5, 0.2, 0.1
SPEED, HEIGHT = 0.6, 0.31


def cost(out: stiction.Trajectory, goal: NDArray[Any]) -> NDArray[Any]:
    to_go = goal - out.qpos[..., :2]
    wanted = SPEED * to_go / np.maximum(np.linalg.norm(to_go, axis=-1, keepdims=True), 0.3)
    velocity_error = np.square(out.qvel[..., :2] - wanted).sum(-1)
    tilt = np.square(out.qpos[..., 4:7]).sum(-1)
    height_error = np.square(out.qpos[..., 2] - HEIGHT)
    total: NDArray[Any] = (
        velocity_error + 30 * tilt + 100 * height_error + 1e3 * (out.status != 0)
    ).mean(1)
    return total


class Planner:
    def __init__(self, model: stiction.Model, goal: NDArray[Any]) -> None:
        self.batch, self.goal = stiction.Batch(model, SAMPLES, backend="cpu"), goal
        self.stance = model.key_ctrl[model.find("keyframe", "stand")]
        self.plan = np.tile(self.stance, (FRAMES, 1))
        self.random = np.random.default_rng(0)
        self.out: stiction.Trajectory | None = None
        # Noise is drawn at a few knots, with straight lines between them.
        places = np.linspace(0, KNOTS - 1, FRAMES)
        self.blend = np.maximum(1 - abs(places[:, None] - np.arange(KNOTS)), 0)

    def control(self, state: NDArray[Any]) -> NDArray[Any]:
        plans = self.plan + self.blend @ self.random.normal(
            0, NOISE, (SAMPLES, KNOTS, len(self.stance))
        )
        plans[0] = self.plan
        self.batch.set_state(state)
        self.out = self.batch.rollout(plans, out=self.out, hold=HOLD)
        costs = cost(self.out, self.goal) + 0.5 * np.square(plans - self.stance).mean((1, 2))
        weights = np.exp((costs.min() - costs) / (TEMPERATURE * costs.std()))
        best: NDArray[Any] = np.average(plans, axis=0, weights=weights)
        self.plan = np.vstack([best[1:], (best[-1] + self.stance) / 2])
        return best[:1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--goal", type=float, nargs=2, default=[2.0, 0.5], metavar=("X", "Y"))
    parser.add_argument("--seconds", type=float, default=8)
    parser.add_argument("--view", action="store_true", help="watch it in the browser")
    arguments = parser.parse_args()
    model = stiction.Model.load("quadruped")
    robot = stiction.Batch(model, backend="cpu", keyframe="stand")
    planner, viewer = Planner(model, np.array(arguments.goal)), None
    if arguments.view:
        from stiction.viewer import Viewer

        viewer = Viewer(robot)
    start = time.perf_counter()
    while robot.time[0] < arguments.seconds:
        robot.ctrl = planner.control(robot.get_state())
        robot.step(HOLD)
        if viewer:
            viewer.sync()
    distance = np.linalg.norm(robot.qpos[0, :2] - planner.goal)
    print(f"{distance:.2f} m from the goal, at a height of {robot.qpos[0, 2]:.2f} m")
    print(f"planning took {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
