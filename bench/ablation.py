"""Turns off each rule of the default solver in turn, and measures what is lost.

The library has no switches for its rules, so each row builds a copy of it with one edit. The robots
are those of --unseen, which should be ones that the constants were not tuned on. Four small scenes
with known answers cover what robots do not.
"""

import json
import os
import shutil
import subprocess
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import stiction
from figures import PROJECT, Figure, Setup, model_of, open_scene
from true_error import errors_of
from workload import Workload

AUTO, PENALTIES = "solvers/admm/auto.h", "solvers/admm/penalties.h"
# Each rule has a file of src/kernels, a text in it, and the text that turns the rule off.
RULES = {
    "penalty updates": (AUTO, "AUTO_FIRST_UPDATE 5", "AUTO_FIRST_UPDATE 1000"),
    "the high penalty of a joint limit": (AUTO, "AUTO_JOINT_LIMIT 50.0", "AUTO_JOINT_LIMIT 5.0"),
    "the wait before the first test": (AUTO, "AUTO_FIRST_TEST 14", "AUTO_FIRST_TEST 6"),
    "the second pass": (AUTO, "AUTO_NEWTON_STEPS 8", "AUTO_NEWTON_STEPS 0"),
    "shared penalties of inactive contacts": (PENALTIES, "= rmax(count, ONE)", "= ONE"),
    "penalties for heavy loads": (PENALTIES, "factor * load_factor(p, contact)", "factor"),
    "errors in series": (
        "constraints/error_weights.h",
        "*tree_value(p, c->link[0], TREE_FREE_TREES)",
        "ONE",
    ),
    "the slop": ("model/constants.h", "PENETRATION_SLOP 1e-5", "PENETRATION_SLOP 0"),
    "geometric stiffness": ("model/constants.h", "STIFFNESS_LIMIT 0.25", "STIFFNESS_LIMIT 1e9"),
}
FLOOR = '<geom type="plane" size="0 0 1"/>'
TIME = "Robots' time (ratio)"


def box(x: float, z: float, size: str, mass: float) -> str:
    return (
        f'<body pos="{x} 0 {z}"><freejoint/><geom type="box" size="{size}" mass="{mass}"/></body>'
    )


def largest_motion(batch: stiction.Batch, words: slice) -> float:
    """Returns the most that some of qpos move in 3 s, in mm."""
    start, largest = batch.qpos[0, words].copy(), 0.0
    for _ in range(150):
        batch.step(10)
        largest = max(largest, float(np.abs(batch.qpos[0, words] - start).max()))
    return 1e3 * largest


def tower_sway() -> float:
    slabs = "".join(box(0, 0.025 + 0.05 * k, ".2 .2 .025", 8) for k in range(60))
    batch = open_scene(model_of(FLOOR + slabs))
    batch.qvel[0, -6] = 0.01
    return largest_motion(batch, slice(-7, -5))


def tonne_drift() -> float:
    cubes = [
        box(0.01 * (k == 3), 0.05 + 0.1 * k, ".05 .05 .05", 1000 ** (k == 3)) for k in range(4)
    ]
    return largest_motion(open_scene(model_of(FLOOR + "".join(cubes))), slice(-7, -4))


def sliding_fall_error() -> float:
    """Returns the error of a body of 36 boxes on a slide, 2 mm above the floor, in % of g."""
    boxes = """<replicate count="6" offset=".02 0 0"><replicate count="6" offset="0 .02 0">
      <geom type="box" size=".01 .01 .01"/></replicate></replicate>"""
    batch = open_scene(model_of(f'{FLOOR}<body pos="0 0 .012"><joint type="slide"/>{boxes}</body>'))
    batch.step()
    return 100 * abs(1 + float(batch.qvel[0, 0] / (9.81 * batch.options["dt"])))


def chain_sway() -> float:
    """Returns the sway of 10 kg on a chain of light beads, which a nudge should swing by 3 mm."""
    beads = "".join(
        f'<body name="b{k}" pos="0 0 {-0.05 - 0.1 * k}"><freejoint/>'
        f'<geom size=".01" mass="{10 if k == 9 else 0.1}" contype="0"/></body>'
        for k in range(10)
    )
    connects = "".join(
        f'<connect body1="b{k}" body2="{f"b{k - 1}" if k else "world"}" anchor="0 0 .05"/>'
        for k in range(10)
    )
    batch = open_scene(model_of(beads, f"<equality>{connects}</equality>"))
    batch.qvel[0, -6] = 0.01
    return largest_motion(batch, slice(-7, -4))


def measure_library(robots: list[tuple[str, float]]) -> dict[str, float]:
    runs = [errors_of(Workload(Path(path), fraction)) for path, fraction in robots]
    errors = [np.percentile(run.true, 90) for run in runs]
    return {
        TIME: float(np.exp(np.mean([np.log(run.seconds) for run in runs]))),
        "Robots' error (mm/s)": 1e3 * float(np.exp(np.mean(np.log(errors)))),
        "Their missed steps (%)": 100 * float(np.mean([run.missed for run in runs])),
        "Tower (mm)": tower_sway(),
        "Tonne (mm)": tonne_drift(),
        "Fall (% of g)": sliding_fall_error(),
        "Chain (mm)": chain_sway(),
    }


def run_variant(copy: Path, setup: Setup) -> dict[str, float]:
    """Builds the copy, and runs this file in a process that loads the copy's library."""
    subprocess.run(["ninja", "--quiet", "-C", copy / "build", "stiction"], check=True, stdout=2)
    robots = json.dumps([(str(path), fraction) for path, fraction in setup.unseen])
    environment = {**os.environ, "LD_PRELOAD": str(copy / "build/libstiction.so")}
    output = subprocess.check_output([sys.executable, __file__, robots], env=environment)
    return dict(json.loads(output))


def measure(setup: Setup) -> Iterator[Figure]:
    copy, simd = setup.out.resolve() / "ablation", open_scene("quadruped", 256).options["simd"]
    shutil.copytree(
        PROJECT,
        copy,
        ignore=shutil.ignore_patterns("build", "build-*", ".*", "ablation"),
        copy_function=shutil.copy,
        dirs_exist_ok=True,
    )
    options = ["-DSTICTION_CUDA=OFF", f"-DSTICTION_SIMD={simd}", "--log-level=WARNING"]
    subprocess.run(["cmake", "--preset", "release", *options], cwd=copy, check=True, stdout=2)
    whole = run_variant(copy, setup)
    yield Figure("nothing", {**whole, TIME: 1.0}, table="Without")
    for rule, (name, old, new) in RULES.items():
        path = copy / "src/kernels" / name
        text = path.read_text()
        if text.count(old) != 1:
            raise SystemExit(f"{name} no longer has '{old}' exactly once")
        path.write_text(text.replace(old, new))
        figures = run_variant(copy, setup)
        path.write_text(text)
        yield Figure(rule, {**figures, TIME: figures[TIME] / whole[TIME]}, table="Without")


if __name__ == "__main__":
    warnings.simplefilter("ignore", stiction.errors.ModelWarning)
    print(json.dumps(measure_library(json.loads(sys.argv[1]))))
