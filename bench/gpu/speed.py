#!/usr/bin/env python3
"""Times the installed package on a model, and prints the figures as one JSON object."""

import argparse
import functools
import itertools
import json
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import stiction

Controls = NDArray[np.float32]
NOISE, NOISE_MEMORY = 0.01, 0.1  # MuJoCo Warp's: a fraction of each half range, and seconds
WARM_UP_STEPS = 50
ACTION_STEPS = 4
ACTION_RANGE = 0.1  # of each control's range
RESET_FRACTION, RESET_NOISE = 1 / 64, 0.05  # of the worlds before each action; rad on each hinge
HINGE = 3
SIDE, IMAGE_CALLS = 64, 9  # pixels


class Workload:
    """Worlds start at the model's first keyframe, or at the first frame of a recording."""

    def __init__(self, path: Path, recording: Path | None) -> None:
        self.model = model = stiction.Model.load(path)
        self.qpos = model.key_qpos[0] if model.nkey else model.qpos0
        self.qvel = model.key_qvel[0] if model.nkey else np.zeros(model.nv)
        limited = model.actuator_ctrllimited.astype(bool)[:, None]
        self.bounds = np.where(limited, model.actuator_ctrlrange, [-np.inf, np.inf]).T
        ranges = np.where(limited, model.actuator_ctrlrange, [-1, 1])
        self.half_range = (ranges[:, 1] - ranges[:, 0]) / 2
        self.centres = model.key_ctrl[:1] if model.nkey else ranges.mean(axis=1)[None]
        if recording:
            frames = np.load(recording)
            self.qpos, self.qvel = frames["qpos"][0], frames["qvel"][0]
            holds = np.rint(np.diff(frames["times"]) / model.timestep).astype(int)
            self.centres = np.repeat(frames["ctrl"], holds, axis=0)

    def start(self, worlds: int, backend: str) -> stiction.Batch:
        options: dict[str, Any] = {"backend": backend}
        batch = stiction.Batch(self.model, worlds, **options)
        batch.reset(qpos=self.qpos, qvel=self.qvel)
        return batch

    def noisy_controls(self, worlds: int) -> Iterator[Controls]:
        """Follows the recording or the keyframe with Ornstein-Uhlenbeck noise, as Warp does."""
        random = np.random.default_rng(0)
        memory = math.exp(-self.model.timestep / NOISE_MEMORY)
        scale = (NOISE * math.sqrt(1 - memory**2) * self.half_range).astype(np.float32)
        low, high = self.bounds.astype(np.float32)
        ctrl = np.tile(self.centres[0], (worlds, 1)).astype(np.float32)
        for centre in itertools.cycle(self.centres.astype(np.float32)):
            noise = 2 * random.random(ctrl.shape, np.float32) - 1
            ctrl = np.clip(memory * ctrl + (1 - memory) * centre + scale * noise, low, high)
            yield ctrl

    def random_controls(self, worlds: int) -> Iterator[Controls]:
        random = np.random.default_rng(0)
        while True:
            noise = random.uniform(-ACTION_RANGE, ACTION_RANGE, (worlds, self.model.nu))
            yield np.clip(self.centres[0] + noise * self.half_range, *self.bounds).astype("f")


def summarize(batch: stiction.Batch, seconds: list[float], steps_each: int) -> dict[str, float]:
    totals = batch.statistics()
    return {
        "steps_per_second": batch.worlds * steps_each * len(seconds) / sum(seconds),
        "median_call_seconds": float(np.median(seconds)),
        "longest_call_seconds": max(seconds),
        "iterations_mean": totals.iterations_mean,
        "unconverged_fraction": totals.unconverged_steps / max(totals.world_steps, 1),
        "failed_worlds": totals.failed_worlds,
    }


def time_warp_workload(work: Workload, worlds: int, steps: int, backend: str) -> dict[str, float]:
    """Each call takes one step, fills the sensors and waits. Writing the controls is not timed."""
    work.start(worlds, backend).step(min(steps, WARM_UP_STEPS))
    batch, seconds = work.start(worlds, backend), []
    for ctrl in itertools.islice(work.noisy_controls(worlds), steps):
        batch.ctrl[:] = ctrl
        began = time.perf_counter()
        batch.step()
        seconds.append(time.perf_counter() - began)
    return summarize(batch, seconds, 1)


def time_training(
    work: Workload, worlds: int, steps: int, backend: str, resets: bool
) -> dict[str, float]:
    """Times the later half of the actions, each with the resets before it."""
    model, random = work.model, np.random.default_rng(1)
    hinges = model.jnt_qposadr[model.jnt_type == HINGE]
    qpos = np.tile(work.qpos, (worlds, 1))
    qpos[:, hinges] += random.uniform(-RESET_NOISE, RESET_NOISE, (worlds, len(hinges)))
    # A second batch keeps the starts on the device, where a training loop would have them.
    starts, batch, seconds = work.start(worlds, backend), work.start(worlds, backend), []
    starts.qpos = qpos
    for ctrl in itertools.islice(work.random_controls(worlds), max(steps // ACTION_STEPS, 1)):
        batch.ctrl[:] = ctrl
        chosen = random.random(worlds) < RESET_FRACTION
        began = time.perf_counter()
        if resets:
            batch.reset(chosen, qpos=starts.qpos)
        batch.step(ACTION_STEPS)
        seconds.append(time.perf_counter() - began)
    return summarize(batch, seconds[len(seconds) // 2 :], ACTION_STEPS)


def time_sizes(work: Workload, worlds: int, steps: int, backend: str) -> dict[str, float]:
    """Gives the steps a second of the training loop, for batches of 1, 4, 16, ... worlds."""
    sizes = itertools.takewhile(lambda size: size <= worlds, (4**k for k in itertools.count()))
    return {
        str(size): time_training(work, size, steps, backend, False)["steps_per_second"]
        for size in sizes
    }


def time_images(work: Workload, worlds: int, steps: int, backend: str) -> dict[str, float]:
    """Gives the pixels a second of a camera that follows the robot. Its images stay on the GPU."""
    import torch

    batch, rates = work.start(worlds, backend), {}
    batch.ctrl[:] = next(work.random_controls(worlds))
    batch.step(min(steps, WARM_UP_STEPS))
    size = float(np.ptp(np.asarray(batch.xpos)[0, 1:], axis=0).max())
    camera, shape = stiction.FreeCamera(distance=1.5 * size, track=1), (worlds, SIDE, SIDE)
    out = stiction.Images(
        torch.empty(shape, device=backend),
        rgb=torch.empty((*shape, 3), dtype=torch.uint8, device=backend),
    )
    for name, kind in (("depth", "depth"), ("rgb", "rgb"), ("shadows", "rgb")):
        seconds = []
        for _ in range(IMAGE_CALLS):
            began = time.perf_counter()
            batch.render(
                camera, SIDE, SIDE, kind, groups=range(4), shadows=name == "shadows", out=out
            )
            seconds.append(time.perf_counter() - began)
        rates[name] = math.prod(shape) / float(np.median(seconds))
    return rates


WORKLOADS: dict[str, Callable[[Workload, int, int, str], dict[str, float]]] = {
    "warp": time_warp_workload,
    "training": functools.partial(time_training, resets=False),
    "resets": functools.partial(time_training, resets=True),
    "sizes": time_sizes,
    "images": time_images,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("workloads", nargs="+", choices=WORKLOADS)
    parser.add_argument("--recording", type=Path, help="arrays ctrl, qpos, qvel and times")
    parser.add_argument("--worlds", type=int, default=8192)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--backend", default="cuda")
    given = parser.parse_args()
    workload = Workload(given.model, given.recording)
    arguments = (workload, given.worlds, given.steps, given.backend)
    print(json.dumps({name: WORKLOADS[name](*arguments) for name in given.workloads}))
