"""The tests here run the built program as a user would."""

import json
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

PROJECT = Path(__file__).resolve().parents[2]


def pytest_addoption(parser):
    parser.addoption("--program", default=PROJECT / "build/stiction", help="the program to test")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: too many steps for a build with sanitizers")


class Program:
    def __init__(self, path, folder):
        self.path, self.folder = Path(path).resolve(), folder

    def call(self, *words, status=0):
        done = subprocess.run(
            [self.path, *map(str, words)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *words, status=0):
        return json.loads(self.call(*words, "--json", status=status).stdout)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def write_arrays(self, name, **arrays):
        with h5py.File(self.folder / name, "w") as file:
            file.update(arrays)
        return name

    def run(self, model, *words, status=0, **inputs):
        """Returns the arrays that a run on the CPU records."""
        if inputs:
            words = (*words, "--input", self.write_arrays("in.h5", **inputs))
        self.call("run", model, "--backend=cpu", "--out=out.h5", *words, status=status)
        with h5py.File(self.folder / "out.h5") as file:
            return {name: np.asarray(array) for name, array in file.items()}


@pytest.fixture(autouse=True)
def _outside_the_checkout(monkeypatch, tmp_path):
    """MuJoCo logs its warnings to a file in the working directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def program(pytestconfig, tmp_path):
    return Program(pytestconfig.invocation_params.dir / pytestconfig.option.program, tmp_path)


@pytest.fixture
def project():
    return PROJECT
