"""The sonames and exported symbols of the shared libraries."""

import re
import subprocess
from pathlib import Path

import pytest


def readelf(option, path):
    return subprocess.check_output(["readelf", "--wide", option, path], text=True)


@pytest.mark.parametrize("name", ["libstiction.so", "libstiction_io.so"])
def test_the_soname_has_the_major_version(program, name):
    assert f"soname: [{name}.1]" in readelf("--dynamic", program.path.parent / name)


def test_the_libraries_export_the_public_functions_and_nothing_else(program, project):
    headers = "".join(path.read_text() for path in project.glob("include/stiction/*.h"))
    exported = set()
    paths = [program.path.parent / f"libstiction{part}.so" for part in ("", "_io", "_cuda")]
    for path in filter(Path.exists, paths):
        defined = r"(?:GLOBAL|WEAK|UNIQUE) +DEFAULT +\d+ (\w+)"
        exported |= set(re.findall(defined, readelf("--dyn-syms", path)))
    declared = set(re.findall(r"^STX_API [^(]*?(stx_\w+)\(", headers, re.M))
    assert exported - {"stx_cuda_api"} == declared
