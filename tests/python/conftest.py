"""These tests run against the installed package."""

import os
import signal

import numpy as np
import pytest

import stiction

# A shell starts its background jobs with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Ray reads these on import. The first keeps Ray on loopback, instead of an outward address.
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")


@pytest.fixture(autouse=True)
def _outside_the_checkout(monkeypatch, tmp_path):
    """MuJoCo logs its warnings to a file in the working directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def model():
    return stiction.Model.load("quadruped")


@pytest.fixture(scope="session")
def project(pytestconfig):
    return pytestconfig.rootpath


@pytest.fixture
def wiggle(model):
    """Makes controls [worlds, frames, nu] around the quadruped's stance."""

    def make(worlds, frames):
        noise = np.random.default_rng(0).uniform(-0.3, 0.3, (worlds, frames, model.nu))
        return (model.key_ctrl[0] + noise).astype(np.float32)

    return make
