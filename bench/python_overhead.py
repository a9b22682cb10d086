#!/usr/bin/env python3
"""Times a Python loop of `batch.step(4)` against the C program, on the same worlds and threads."""

import argparse
import json
import statistics
import subprocess
import sys
import time

import stiction

WORLDS, STEPS, HOLD, ROUNDS = 1024, 400, 4, 15


def python_seconds(model: stiction.Model, threads: int) -> float:
    batch = stiction.Batch(model, WORLDS, backend="cpu", threads=threads)
    start = time.perf_counter()
    for _ in range(STEPS // HOLD):
        batch.step(HOLD)
    return time.perf_counter() - start


def program_seconds(path: str, threads: int, *more: str) -> float:
    words = [f"--worlds={WORLDS}", f"--steps={STEPS}", f"--threads={threads}", *more]
    command = [sys.executable, "-m", "stiction", "run", path, "--backend=cpu", "--json", *words]
    return float(json.loads(subprocess.check_output(command))["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="quadruped")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    model, path, threads = stiction.Model.load(arguments.model), arguments.model, arguments.threads
    # Noise too small to move a control makes the program stop every HOLD steps, as Python does.
    in_step = (f"--hold={HOLD}", "--ctrl-noise=1e-300")
    rounds = [
        (
            python_seconds(model, threads),
            program_seconds(path, threads, *in_step),
            program_seconds(path, threads),
        )
        for _ in range(ROUNDS)
    ]
    print(
        json.dumps(
            {
                "python_over_program": statistics.median(
                    python / held for python, held, _ in rounds
                ),
                "python_over_program_with_long_calls": statistics.median(
                    python / free for python, _, free in rounds
                ),
            },
            indent=2,
        )
    )


if __name__ == "__main__":
    main()
