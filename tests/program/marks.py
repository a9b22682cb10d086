"""The tests of the program and of the package share these marks."""

import os

import pytest

full_run = pytest.mark.skipif(
    os.environ.get("STICTION_FULL_TESTS") != "1",
    reason="this slow test needs STICTION_FULL_TESTS=1",
)
