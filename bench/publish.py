#!/usr/bin/env python3
"""Fills the tables of docs/benchmarks.md and the README's figures from bench/results.json.

A comment names each table, as in <!-- tasks: Task -->: a section, and its first column. Given the
results.json of a run, its sections first replace those that are committed.
"""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

from tables import Row, markdown, shown

PROJECT = Path(__file__).resolve().parents[1]
RESULTS = PROJECT / "bench/results.json"
MARKED_TABLE = re.compile(r"^(<!-- (\w+): (.+) -->\n)(?:\|.*\n)*", re.MULTILINE)
Results = dict[str, Any]


def machines(results: Results) -> list[Row]:
    sections: dict[tuple[str, ...], list[str]] = {}
    for name, section in results.items():
        key = tuple(str(section["machine"][part]) for part in ("processor", "stiction", "mujoco"))
        sections.setdefault(key, []).append(f"`{name}`")
    columns = ("Sections", "Processor", "Stiction's version", "MuJoCo's version")
    return [
        dict(zip(columns, (", ".join(names), *key), strict=True)) for key, names in sections.items()
    ]


def headlines(results: Results) -> list[Row]:
    def column(section: str, table: str, name: str, row: str = "") -> list[float]:
        return [own[name] for own in results[section]["tables"][table] if row in ("", own[table])]

    def span(values: list[float]) -> str:
        return f"{min(values):.2g} to {max(values):.2g}"

    def creep(engine: str) -> str:
        return shown(column("friction", "Engine", "Creep on a slope (mm)", engine)[0])

    tasks = span(column("tasks", "Task", "AVX-512 (times MuJoCo)"))
    robots = span(column("throughput", "Robot", "Speed (times MuJoCo)"))
    environments = span(column("environments", "Environment", "Speed (times Gymnasium)"))
    mat = column("paper_cond", "Engine on the mat", "Time (times ours)")
    launch = column("throughput", "Robot", "Launch to first step (s)", "G1")[0]
    memory = column("throughput", "Robot", "Resident memory (kB/world)", "G1")[0]
    rows = {
        "Training tasks on one core, at default options": f"{tasks} times MuJoCo with AVX-512: "
        "least for hands that grasp, most for legged robots",
        "Robots under random controls, likewise": f"{robots} times MuJoCo",
        "Gymnasium's eleven MuJoCo environments, likewise": f"{environments} times Gymnasium",
        "A soft mat that folds, likewise": f"{min(mat[1:]):.2g} times MuJoCo at its best settings",
        "Creep on a slope in 10 s": f"{creep('Stiction')} mm. MuJoCo: {creep('MuJoCo')} mm, or "
        f"{creep('MuJoCo, noslip')} mm with `noslip`",
        "4,096 G1 humanoids": f"first step {launch:.2f} s after launch, {shown(memory)} kB a world",
    }
    return [{"Measure": measure, "Result": result} for measure, result in rows.items()]


def fill(text: str, results: Results) -> str:
    def table(found: re.Match[str]) -> str:
        if found[2] == "summary":
            return found[1] + markdown(
                {"machines": machines, "headlines": headlines}[found[3]](results)
            )
        return found[1] + markdown(results[found[2]]["tables"][found[3]])

    return MARKED_TABLE.sub(table, text)


def serialized(results: Results) -> str:
    """Puts each row on a line of its own, so that a change reads well."""
    text = json.dumps(results, indent=1, ensure_ascii=False)
    return re.sub(r"\{[^{}]*\}", lambda row: " ".join(row[0].split()), text) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", type=Path, help="the results.json of bench/report.py")
    parser.add_argument("--check", action="store_true", help="only fail if a page is out of date")
    given = parser.parse_args()
    results = json.loads(RESULTS.read_text())
    if given.run:
        results |= json.loads(given.run.read_text())
    pages = [PROJECT / "README.md", PROJECT / "docs/benchmarks.md"]
    wanted = {
        RESULTS: serialized(results),
        **{page: fill(page.read_text(), results) for page in pages},
    }
    for path, text in wanted.items():
        if not given.check:
            path.write_text(text)
        elif text != path.read_text():
            sys.exit(f"{path.relative_to(PROJECT)} is out of date; run bench/publish.py")


if __name__ == "__main__":
    main()
