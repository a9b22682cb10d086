"""tools/layers, on small source trees."""

import subprocess
import sys

import pytest

ALLOWED = {
    "kernels/math/vec3.h": "#include <math.h>\n",
    "kernels/geometry/box.h": '#include "kernels/math/vec3.h"\n',
    "kernels/geometry/convex/gjk.h": '#include "kernels/geometry/box.h"\n',
    "kernels/geometry/convex/epa.h": '#include "kernels/geometry/convex/gjk.h"\n',
    "host/support/error.h": '#include <stiction/base.h>\n#include "kernels/math/vec3.h"\n',
}


@pytest.fixture
def check_layers(project, tmp_path):
    def check(files):
        for name, text in files.items():
            path = tmp_path / "src" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        command = [sys.executable, project / "tools/layers", tmp_path / "src"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return check


def test_includes_of_the_same_layer_and_of_lower_ones_pass(check_layers):
    done = check_layers(ALLOWED)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "directive"),
    [
        ("kernels/math/bad.h", '#include "kernels/geometry/box.h"'),
        ("kernels/math/bad.cu", "#  include <kernels/geometry/box.h>"),
        ("kernels/math/bad.c", '#include "../geometry/box.h"'),
        ("kernels/geometry/bad.h", '#include "kernels/geometry/convex/gjk.h"'),
        ("kernels/targets/cuda/bad.cu", '#include "host/support/error.h"'),
    ],
)
def test_an_upward_include_is_reported_with_its_line(check_layers, name, directive):
    done = check_layers(ALLOWED | {name: f"#pragma once\n\n{directive}\n"})
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert message.startswith(f"src/{name}:3: ")
    assert "may not include" in message


@pytest.mark.parametrize(
    "name", ["loose.h", "kernels/loose.h", "host/loose.c", "kernels/math/unlisted/a.h"]
)
def test_a_file_outside_every_layer_is_reported(check_layers, name):
    done = check_layers(ALLOWED | {name: ""})
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert message.startswith(f"src/{name}:1: ")
    assert "is not a layer" in message


def test_a_tree_without_sources_is_an_error(check_layers):
    assert check_layers({}).returncode == 2
