"""Tests tools/reference on a copy of the sources."""

import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def reference(project, tmp_path):
    for folder in ("tools", "include", "python", "docs"):
        shutil.copytree(project / folder, tmp_path / folder)

    def run(*arguments):
        command = [sys.executable, tmp_path / "tools/reference", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run


def insert_before(path, marker, text):
    assert marker in path.read_text()
    path.write_text(path.read_text().replace(marker, text + marker, 1))


def test_the_reference_is_current(reference):
    done = reference("--check")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_new_array_makes_the_pages_and_the_stub_stale_until_they_are_written(reference, tmp_path):
    row = " * | `qacc` | [nv] | step | The accelerations. |\n"
    insert_before(tmp_path / "include/stiction/batch.h", " * | `status`", row)
    done = reference("--check")
    assert (done.returncode, done.stderr.count("is stale")) == (1, 3)
    assert reference().returncode == reference("--check").returncode == 0
    assert "qacc: Any" in (tmp_path / "python/stiction/_array_types.pyi").read_text()


@pytest.mark.parametrize(
    ("path", "marker", "text"),
    [
        ("include/stiction/device.h", "#endif", "STX_API int stx_novel(void);\n"),
        ("include/stiction/device.h", "} stx_device;", "    int novel;\n"),
        ("include/stiction/base.h", "    /* A GPU is missing", "    STX_novel = 8,\n"),
        ("python/stiction/_batch.py", "    def step(", "    def novel(self): ...\n"),
        ("python/stiction/_options.py", "    backend:", "    novel: int\n"),
        ("python/stiction/errors.py", "class FileError", "class novel: ...\n"),
    ],
)
def test_a_public_name_needs_a_description(reference, tmp_path, path, marker, text):
    insert_before(tmp_path / path, marker, text)
    done = reference()
    assert done.returncode == 1
    (problem,) = done.stderr.splitlines()
    assert "novel" in problem
    assert problem.endswith("has no description")


def test_the_published_figures_are_those_of_the_result_file(project):
    command = [sys.executable, project / "bench/publish.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
