"""Tests what `python -m stiction view` does before it needs a browser."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "stiction"]


def test_a_file_of_another_model_is_refused(project, tmp_path):
    subprocess.run(
        [*COMMAND, "run", "quadruped", "--steps=1", "--out=a.h5"], cwd=tmp_path, check=True
    )
    words = ["view", "a.h5", "--model", project / "tests/data/zoo.xml"]
    done = subprocess.run(
        [*COMMAND, *words], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1
    assert "a.h5 is of another model" in done.stderr
