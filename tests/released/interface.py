"""Lists what a program may rely on, one fact to a line.

At a release, `python tests/released/interface.py > tests/released/VERSION/interface.txt`.
"""

import enum
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import stiction
import stiction.distributed
import stiction.errors
import stiction.gym
import stiction.viewer

PROJECT = Path(__file__).resolve().parents[2]
MODULES = [stiction, stiction.errors, stiction.gym, stiction.distributed, stiction.viewer]
SIZES = "nq nv na nu nbody nmocap njnt ngeom nsite npair ntendon neq nsensor nsensordata nkey"
NAMED_OPTIONS = (
    "backend precision simd pipeline integrator cone recovery solver penalty complementarity "
    "relinearize step_rule"
)
# Their constructors are no part of the promise, so that they can gain fields.
MADE_FOR_USERS = {
    "Device",
    "DeviceArray",
    "History",
    "Model",
    "Solution",
    "SparseMatrix",
    "Statistics",
}


def c_facts():
    text = "".join(path.read_text() for path in sorted(PROJECT.glob("include/stiction/*.h")))
    text = " ".join(re.sub(r"/\*.*?\*/|^#[^\n]*", "", text, flags=re.S | re.M).split())
    for prototype in re.findall(r"(?:STX_API|static inline) ([^;{]*\))", text):
        yield f"C {prototype}"
    for constant in re.findall(r"STX_\w+ = -?\d+", text):
        yield f"C {constant}"
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text):
        members = [member.strip() for member in body.split(";")[:-1]]
        yield from (f"C {name} {place}: {member}" for place, member in enumerate(members))
        if members[0] != "size_t size":
            yield f"C {name} has {len(members)} declarations, and cannot grow"


def signature_facts(name, function):
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    yield f"Python {name}({', '.join(p.name for p in named if p.default is p.empty)})"
    for place, p in enumerate(named):
        if p.default is not p.empty:
            by = "keyword" if p.kind == p.KEYWORD_ONLY else place
            yield f"Python {name} {by}: {p.name}={p.default!r}"


def is_public(kind):
    return "._" not in kind.__module__ or any(kind in vars(module).values() for module in MODULES)


def class_facts(name, kind):
    if issubclass(kind, enum.Enum):
        yield from (f"Python {name}.{member.name} = {member.value}" for member in kind)
        return
    yield f"Python {name}"
    bases = [base for base in kind.__bases__ if base is not object and is_public(base)]
    yield from (f"Python {name} is a {base.__name__}" for base in bases)
    own = [base for base in kind.__mro__ if base.__module__.startswith("stiction")]
    for member in sorted(
        {key for base in own for key in (*vars(base), *inspect.get_annotations(base))}
    ):
        value = getattr(kind, member, None)
        if member.startswith("_") and (member != "__init__" or kind.__name__ in MADE_FOR_USERS):
            continue
        if inspect.isfunction(value) or inspect.ismethod(value):
            yield from signature_facts(f"{name}.{member}", value)
        else:
            yield f"Python {name}.{member}"


def known_names(function, *arguments, **options):
    """Those that its refusal of an unknown one lists."""
    try:
        function(*arguments, **options)
    except ValueError as error:
        return str(error).split("known: ")[1].split(", ")
    return []


def keys_of(value, path):
    if isinstance(value, list) and value:
        yield from keys_of(value[0], path)
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield f"{path} {key}"
        yield from keys_of(inner, f"{path} {key}")


def python_facts():
    for module in MODULES:
        for member in getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"]):
            name, value = f"{module.__name__}.{member}", getattr(module, member)
            yield from (class_facts if inspect.isclass(value) else signature_facts)(name, value)
    model = stiction.Model.load("quadruped")
    batch = stiction.Batch(model, backend="cpu")
    yield from (f"Array of a model {name}" for name in model._core.array_names())
    yield from (f"Size of a model {name}" for name in SIZES.split() if hasattr(model, name))
    for option in NAMED_OPTIONS.split():
        names = known_names(stiction.Batch, model, **{option: "?"})
        yield from (f"Value of {option} {name}" for name in names)
    yield from (f"Parameter {name}" for name in known_names(stiction.Batch, model, vary="?"))
    yield from (f"Array of a batch {name}" for name in known_names(batch.array, "?"))
    custom = '<mujoco><custom><numeric name="stiction/?"/></custom></mujoco>'
    yield from (f"Custom entry {name}" for name in known_names(stiction.Model.from_string, custom))
    yield from (f"Option of a batch {name}" for name in batch.options)
    yield from (f"Scene {name}" for name in sorted(stiction.scenes()))


def output_of(*words):
    command = [sys.executable, "-m", "stiction", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def program_facts():
    for command in ("info", "run", "compare", "solve", "devices", "view"):
        flags = re.findall(r"^ +(?:-h, )?(--[a-z-]+)", output_of(command, "--help"), re.M)
        yield from (f"Flag of {command} {flag}" for flag in flags)
    stepping = ["quadruped", "--steps=1", "--backend=cpu"]
    problem = str(PROJECT / "tests/released/1.0/problem.hdf5")
    for words in (
        ["info", "quadruped"],
        ["run", *stepping],
        ["compare", *stepping],
        ["solve", problem],
        ["devices"],
    ):
        keys = keys_of(json.loads(output_of(*words, "--json")), f"JSON of {words[0]}")
        yield from (key for key in keys if not key.endswith("cuda_unavailable"))


def facts():
    return [*c_facts(), *python_facts(), *program_facts()]


if __name__ == "__main__":
    print("\n".join(facts()))
