#!/usr/bin/env python3
"""Fits a box's mass and friction to a noisy record of its slide, by gradient descent.

A known force pushes the box until it slides, and then lets it go. Each world starts from its own
guess, and one backward pass gives the gradients of them all.
"""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

import stiction

MASS, FRICTION = 1.7, 0.35
NOISE = 0.001  # m
GUESSES, FRAMES, HOLD, ITERATIONS = 16, 150, 5, 300
SCENE = """<mujoco><worldbody><geom type="plane" size="0 0 1" friction="0"/>
  <body name="box" pos="0 0 .04"><freejoint/><site name="handle" pos="0 0 -.01"/>
    <geom name="box" type="box" size=".1 .08 .04" mass="1"/></body></worldbody>
  <actuator><motor site="handle" gear="1 0 0 0 0 0"/></actuator></mujoco>"""

model = stiction.Model.from_string(SCENE)
body, geom = model.find("body", "box"), model.find("geom", "box")
push = np.interp(np.arange(FRAMES), [0, 40, 70, 72], [0, 14, 14, 0])[:, None]


def slide(batch: stiction.Batch, mass: NDArray[Any], friction: NDArray[Any]) -> stiction.Trajectory:
    batch.params.body_mass[:, body] = mass
    batch.params.geom_friction[:, geom, 0] = friction
    batch.reset()
    return batch.rollout(push, hold=HOLD, differentiable=True)


def main() -> None:
    random, start = np.random.default_rng(0), time.perf_counter()
    batch = stiction.Batch(model, GUESSES, backend="cpu", vary=["body_mass", "geom_friction"])
    record = slide(batch, np.array(MASS), np.array(FRICTION)).qpos[0, :, 0]
    record = record + random.normal(0, NOISE, FRAMES)

    # Adam works on the logarithms, which keeps both numbers positive.
    logs = np.log(random.uniform([0.7, 0.15], [2.5, 0.5], (GUESSES, 2)))
    mean, spread = np.zeros_like(logs), np.zeros_like(logs)
    for iteration in range(1, ITERATIONS + 1):
        values = np.exp(logs)
        out = slide(batch, *values.T)
        by_qpos = np.zeros_like(out.qpos)
        by_qpos[..., 0] = errors = out.qpos[..., 0] - record
        found = batch.backward(out, qpos=by_qpos).params
        gradient = values * np.stack(
            [found["body_mass"][:, body], found["geom_friction"][:, geom, 0]], 1
        )
        mean, spread = 0.9 * mean + 0.1 * gradient, 0.95 * spread + 0.05 * gradient**2
        logs -= 0.06 * (1 - iteration / ITERATIONS) * mean / np.sqrt(spread + 1e-20)

    misses = np.abs(values / (MASS, FRICTION) - 1).max(1)
    mass, friction = values[np.argmin(np.square(errors).sum(1))]
    print(f"mass {mass:.4f} kg (true {MASS}), friction {friction:.4f} (true {FRICTION})")
    close, seconds = np.sum(misses < 0.01), time.perf_counter() - start
    print(f"{close} of {GUESSES} guesses end within 1 %, after {seconds:.1f} s")


if __name__ == "__main__":
    main()
