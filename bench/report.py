#!/usr/bin/env python3
"""Stiction's benchmark. It prints each section's tables, and writes results.json and plots.

It needs the installed package, a build, and bench/requirements.txt. The whole of it takes about
an hour on two cores. Published robots are given by path; without any, the bundled
quadruped stands in for them.
"""

import argparse
import importlib
import json
import math
import os
import sys
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import stiction
from figures import PROJECT, Setup, open_scene
from tables import Row, markdown

SECTIONS = (
    *("throughput", "tasks", "environments", "scaling", "accuracy", "true_error", "ablation"),
    "friction",
    "cameras",
    "gradients",
    "problems",
    *("paper_canal_subadmm", "paper_proximal_kkt", "paper_cone_complementarity", "paper_cond"),
    "paper_nonsmooth_newton",
)


def plain(value: Any) -> Any:
    """Converts NumPy's numbers to ones that JSON can hold."""
    if isinstance(value, str):
        return value
    number = np.asarray(value).item()
    return int(number) if isinstance(number, int) else number if math.isfinite(number) else None


def run_section(name: str, setup: Setup) -> dict[str, list[Row]]:
    """Returns the section's tables, by the headings of their first columns."""
    print(f"\n## {name}", flush=True)
    tables: dict[str, list[Row]] = {}
    for figure in importlib.import_module(name).measure(setup):
        print(f"{figure.table}: {figure.what}", file=sys.stderr, flush=True)
        cells = {column: plain(value) for column, value in figure.cells.items()}
        tables.setdefault(figure.table, []).append({figure.table: figure.what, **cells})
    for rows in tables.values():
        print(f"\n{markdown(rows)}", end="", flush=True)
    return tables


def robot(word: str) -> tuple[Path, float]:
    path, _, fraction = word.partition("@")
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {path}")
    return Path(path), float(fraction or 0.1)


def parse_arguments() -> tuple[list[str], Setup]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "robots",
        nargs="*",
        type=robot,
        metavar="MJCF[@FRACTION]",
        help="a robot, and the fraction of each control range to use (0.1)",
    )
    add(
        "--only",
        nargs="+",
        choices=SECTIONS,
        default=SECTIONS,
        metavar="SECTION",
        help=", ".join(SECTIONS),
    )
    add(
        "--unseen",
        nargs="+",
        type=robot,
        metavar="MJCF[@FRACTION]",
        help="the robots of the ablation, if they differ from the others",
    )
    add("--tasks", nargs="+", type=Path, default=[], metavar="JSON", help="further training tasks")
    add("--held", nargs="+", default=[], metavar="FILE:LINK,...", help="links to hold in place")
    add("--loops", nargs="+", type=Path, default=[], metavar="MJCF", help="robots with equalities")
    add("--fclib", type=Path, metavar="FOLDER", help="problems on which to time Siconos too")
    add("--build", type=Path, default=PROJECT / "build")
    add("--out", type=Path, default=PROJECT / "build/report", metavar="FOLDER")
    given = parser.parse_args()
    if not (given.build / "stiction").exists():
        parser.error(f"there is no build in {given.build}; tools/test makes one")
    if given.fclib and not any(given.fclib.glob("*.hdf5")):
        parser.error(f"{given.fclib} has no .hdf5 files")
    robots = given.robots or [(PROJECT / "scenes/quadruped.xml", 0.1)]
    return given.only, Setup(
        robots,
        given.unseen or robots,
        given.tasks,
        given.held,
        given.loops,
        given.fclib,
        given.build.resolve(),
        given.out,
    )


def main() -> None:
    sections, setup = parse_arguments()
    warnings.simplefilter("ignore", stiction.errors.ModelWarning)
    setup.out.mkdir(parents=True, exist_ok=True)
    probe = open_scene("quadruped", 256)
    machine = {
        "processor": probe.device_name,
        "cores": len(os.sched_getaffinity(0)),
        "simd": probe.options["simd"],
        "stiction": stiction.__version__,
        "mujoco": version("mujoco"),
    }
    print(machine)
    path = setup.out / "results.json"
    results = json.loads(path.read_text()) if path.exists() else {}
    for name in sections:
        results[name] = {"machine": machine, "tables": run_section(name, setup)}
        path.write_text(json.dumps(results, ensure_ascii=False))


if __name__ == "__main__":
    main()
