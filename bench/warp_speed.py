#!/usr/bin/env python3
"""Prints MuJoCo Warp's world-steps a second at each batch size, for bench/gpu-report."""

import argparse
import time
from pathlib import Path

import mujoco
import mujoco_warp
import numpy as np
import warp

from workload import HOLD, Workload


def speed(work: Workload, worlds: int, steps: int) -> float:
    """On a GPU a step is a captured graph. Compiling is not timed."""
    start = mujoco.MjData(work.theirs)
    start.qpos = work.qpos
    mujoco.mj_forward(work.theirs, start)
    model = mujoco_warp.put_model(work.theirs)
    data = mujoco_warp.put_data(work.theirs, start, nworld=worlds, nconmax=48, njmax=192)
    frames = [
        warp.array(rows, dtype=float)
        for rows in work.controls(worlds, steps).swapaxes(0, 1).astype(np.float32)
    ]
    mujoco_warp.step(model, data)
    graph = None
    if warp.get_device().is_cuda:
        with warp.ScopedCapture() as capture:
            mujoco_warp.step(model, data)
        graph = capture.graph
    warp.synchronize()
    began = time.perf_counter()
    for rows in frames:
        warp.copy(data.ctrl, rows)
        for _ in range(HOLD):
            warp.capture_launch(graph) if graph else mujoco_warp.step(model, data)
    warp.synchronize()
    return worlds * len(frames) * HOLD / (time.perf_counter() - began)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("steps", type=int)
    parser.add_argument("worlds", type=int, nargs="+")
    given = parser.parse_args()
    warp.config.log_level = warp.LOG_WARNING
    for count in given.worlds:
        print(f"{count:8} {speed(Workload(given.model, 0.2), count, max(given.steps, HOLD)):16.0f}")
    print(f"Measured on {warp.get_device().name}.")
