#!/usr/bin/env python3
"""Stiction's benchmark. It prints the tables of each section, and writes them as JSON, with plots.

It needs the installed package, a build, and bench/requirements.txt. The whole of it takes about
half an hour on two cores. Published robots are given by path; without any, the bundled
quadruped stands in for them.
"""

import argparse
import importlib
import json
import math
import os
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import stiction
from figures import PROJECT, Figure, Setup, open_scene

SECTIONS = (
    *("throughput", "tasks", "environments", "scaling", "accuracy", "true_error", "ablation"),
    "problems",
    *("paper_canal_subadmm", "paper_proximal_kkt", "paper_cone_complementarity", "paper_cond"),
    "paper_nonsmooth_newton",
)


def shown(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return "none"
    rounded = float(f"{value:.3g}")
    if isinstance(value, int) or abs(rounded) >= 1000:
        return f"{value if isinstance(value, int) else rounded:,.0f}"
    return f"{value:.0e}" if 0 < abs(value) < 1e-3 else f"{rounded:g}"


def plain(value: Any) -> Any:
    """Converts NumPy's numbers to ones that JSON can hold."""
    if isinstance(value, dict):
        return {column: plain(part) for column, part in value.items()}
    if isinstance(value, str):
        return value
    number = np.asarray(value).item()
    return int(number) if isinstance(number, int) else number if math.isfinite(number) else None


def cells_of(figure: Figure) -> dict[str, Any]:
    ours = figure.ours if isinstance(figure.ours, dict) else {"Measured": figure.ours}
    paper = {"Paper": figure.paper} if isinstance(figure.paper, str) else figure.paper
    return {figure.table: figure.what, **ours, **(paper if figure.paper else {})}


def print_table(figures: list[Figure]) -> None:
    rows = [cells_of(figure) for figure in figures]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    print("\n|", " | ".join(columns), "|")
    print("|---" * len(columns) + "|")
    for row in rows:
        print("|", " | ".join(shown(row.get(column, "")) for column in columns), "|", flush=True)


def run_section(name: str, setup: Setup) -> list[dict[str, Any]]:
    print(f"\n## {name}", flush=True)
    measured = importlib.import_module(name).measure(setup)
    figures = [figure._replace(ours=plain(figure.ours)) for figure in measured]
    for table in dict.fromkeys(figure.table for figure in figures):
        print_table([figure for figure in figures if figure.table == table])
    return [figure._asdict() for figure in figures]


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
    report: dict[str, Any] = {
        "machine": {
            "processor": probe.device_name,
            "simd": probe.options["simd"],
            "cores": len(os.sched_getaffinity(0)),
            **{package: version(package) for package in ("stiction", "mujoco")},
        }
    }
    print(report["machine"])
    for name in sections:
        report[name] = run_section(name, setup)
        (setup.out / "report.json").write_text(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
