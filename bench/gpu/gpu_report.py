#!/usr/bin/env python3
"""Times Stiction on this machine's GPU, then tests it, and writes one JSON report.

This is the command of the archive that tools/bundle builds. It installs nothing outside its own
folder. A part that fails or runs out of time is reported, and the next one still runs.
"""

import argparse
import csv
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SITE = HERE / "site"
PROGRAM = SITE / "stiction/bin/stiction"
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
JOBS = min(len(os.sched_getaffinity(0)), 8)
KEPT_OUTPUT = 6000  # characters

Result = dict[str, Any]
# These scenes take the paths that robots do not: SDFs, a large world, and soft bodies.
SCENES = {"nut": 256, "dishes": 256, "pebble_bed": 1, "soft_ball": 16}


def install() -> None:
    """Unpacks the wheels, and lets them find NVIDIA's libraries in pip's folder or a toolkit."""
    if not PROGRAM.exists():
        for wheel in (HERE / "wheels").glob("*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(SITE)
        PROGRAM.chmod(0o755)
    from_pip = importlib.util.find_spec("nvidia")
    roots = from_pip.submodule_search_locations or [] if from_pip else []
    folders = [str(folder) for root in roots for folder in Path(root).glob("*/lib")]
    folders += [str(TOOLKIT / "lib64"), str(SITE / "stiction/lib")]
    for name, added in (
        ("LD_LIBRARY_PATH", folders),
        ("PYTHONPATH", [str(SITE)]),
        ("PATH", [str(TOOLKIT / "bin")]),
    ):
        os.environ[name] = os.pathsep.join(filter(None, [*added, os.environ.get(name)]))


class Part:
    """A part runs commands, which share its time limit."""

    def __init__(self, options: argparse.Namespace, seconds: float) -> None:
        self.options, self.deadline = options, time.monotonic() + seconds

    def run(self, *command: object, parse: Callable[[str], Any] | None = None) -> Result:
        began = time.monotonic()
        if not shutil.which(str(command[0])):
            return {"outcome": "skipped", "output": f"{command[0]} was not found"}
        with subprocess.Popen(
            [str(word) for word in command],
            cwd=HERE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        ) as child:
            try:
                printed, messages = child.communicate(timeout=self.deadline - began)
                outcome = "failed" if child.returncode else "passed"
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                (printed, messages), outcome = child.communicate(), "out of time"
        result: Result = {"outcome": outcome, "seconds": round(time.monotonic() - began, 1)}
        if parse and outcome == "passed":
            return result | {"figures": parse(printed)}
        return result | {"output": (printed + messages)[-KEPT_OUTPUT:]}

    def run_together(self, commands: dict[str, Sequence[object]]) -> Result:
        with ThreadPoolExecutor(JOBS) as pool:
            results = pool.map(lambda command: self.run(*command), commands.values())
            return dict(zip(commands, results, strict=True))

    def time(self, *arguments: object) -> Result:
        return self.run(sys.executable, "speed.py", *arguments, parse=json.loads)


def list_models() -> dict[str, Path]:
    named = sorted(HERE.glob("models/*/.model"))
    given = {path.parent.name: path.with_name(path.read_text().strip()) for path in named}
    return given | {"quadruped": HERE / "scenes/quadruped.xml"}


def stepping(model: object, worlds: int, steps: int, *more: object) -> list[object]:
    return [PROGRAM, "run", model, "--backend=cuda", "--worlds", worlds, "--steps", steps, *more]


def describe_machine(part: Part) -> Result:
    query = "--query-gpu=name,driver_version,memory.total,clocks.max.sm"
    return {
        "version": part.run(PROGRAM, "--version"),
        "devices": part.run(PROGRAM, "devices"),
        "driver": part.run("nvidia-smi", query, "--format=csv"),
    }


def time_models(part: Part) -> Result:
    worlds, steps, results = part.options.worlds, part.options.steps, {}
    images = ["images"] if importlib.util.find_spec("torch") else []
    for name, model in list_models().items():
        recording = model.with_name(".recording.npz")
        replay = ["--recording", recording] if recording.exists() else []
        size = ["--worlds", worlds, "--steps", steps]
        results[name] = part.time(model, "warp", "training", "resets", *images, *size, *replay)
    return results


def time_sizes(part: Part) -> Result:
    size = ["--worlds", 8 * part.options.worlds, "--steps", part.options.steps // 10]
    return {
        backend: part.time("scenes/quadruped.xml", "sizes", *size, "--backend", backend)
        for backend in ("cuda", "cpu")
    }


def time_scenes(part: Part) -> Result:
    steps = max(part.options.steps // 20, 1)
    return {
        name: part.run(
            *stepping(name, min(worlds, part.options.worlds), steps, "--json"), parse=json.loads
        )
        for name, worlds in SCENES.items()
    }


def test_parity(part: Part) -> Result:
    return {"tests": part.run(HERE / "lib/stiction_gpu_tests", "--jobs", JOBS)}


def test_python(part: Part) -> Result:
    pytest = [sys.executable, "-m", "pytest", "-q", "-rs", "--tb=short"]
    results = {"cuda": part.run(*pytest, "tests/python/test_cuda.py")}
    if not importlib.util.find_spec("torch"):
        return results | {"torch": {"outcome": "skipped", "output": "PyTorch was not found"}}
    return results | {"torch": part.run(*pytest, "tests/python/test_torch.py")}


def sanitize(part: Part) -> Result:
    runs = {
        name: stepping(path, 40, 10, "--ctrl-noise=0.5") for name, path in list_models().items()
    }
    runs |= {"zoo": stepping("tests/data/zoo.xml", 40, 10)}
    checked = {("racecheck", name): command for name, command in runs.items()}
    runs |= {name: stepping(name, min(worlds, 2), 2) for name, worlds in SCENES.items()}
    checked |= {(tool, name): runs[name] for tool in ("memcheck", "synccheck") for name in runs}
    launcher = ["compute-sanitizer", "--error-exitcode=1", "--print-limit=4"]
    drawing = [HERE / "lib/stiction_gpu_tests", "--filter", "runtime_cameras/*"]
    checked["memcheck", "cameras"] = ["--target-processes=all", *drawing]
    return part.run_together(
        {f"{t} {name}": [*launcher, "--tool", t, *run] for (t, name), run in checked.items()}
    )


def read_metrics(printed: str) -> dict[str, str]:
    rows = csv.DictReader(line for line in printed.splitlines() if line.startswith('"'))
    return {
        row["Metric Name"]: f"{row['Metric Value']} {row['Metric Unit']}".strip()
        for row in rows
        if row["Metric Name"]
    }


def profile(part: Part) -> Result:
    """Profiles one step of each model, once its worlds have left their common start."""
    launcher = ["ncu", "--clock-control=none", "--csv", "--set=detailed", "--launch-count=1"]
    launcher += ["--kernel-name=step_kernel", "--launch-skip=100"]
    moving = ["--ctrl-noise=0.1", "--hold=1"]
    return {
        name: part.run(
            *launcher, *stepping(path, part.options.worlds, 110, *moving), parse=read_metrics
        )
        for name, path in list_models().items()
    }


# Each part has a limit in seconds. Together they stay under 8 minutes.
PARTS: dict[str, tuple[Callable[[Part], Result], float]] = {
    "machine": (describe_machine, 15),
    "models": (time_models, 120),
    "sizes": (time_sizes, 30),
    "scenes": (time_scenes, 40),
    "parity": (test_parity, 110),
    "python": (test_python, 45),
    "sanitizer": (sanitize, 65),
    "profile": (profile, 40),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--out", type=Path, default=Path("report.json"))
    parser.add_argument("--worlds", type=int, default=8192)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--patience", type=float, default=1, help="a factor on the time limits")
    options = parser.parse_args()
    install()
    report: dict[str, Result] = {}
    for name in options.only:
        function, seconds = PARTS[name]
        report[name] = function(Part(options, seconds * options.patience))
        options.out.write_text(json.dumps(report, indent=1) + "\n")
        for item, result in report[name].items():
            print(f"{name}, {item}: {result['outcome']}", flush=True)
    outcomes = {result["outcome"] for part in report.values() for result in part.values()}
    return int(not outcomes <= {"passed", "skipped"})


if __name__ == "__main__":
    sys.exit(main())
