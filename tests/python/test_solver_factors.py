"""Tests the relaxation factors of PGS and PGJ, and the limit on Newton's linear iterations."""

import numpy as np
import pytest
from soft_scenes import FLOOR, start

import stiction

BALL = FLOOR + '<body pos="0 0 .05"><freejoint/><geom size=".05" condim="1" priority="1"/></body>'
TOWER = FLOOR + "".join(
    f'<body pos="0 0 {0.05 + 0.1 * k}"><freejoint/><geom type="box" size=".05 .05 .05"/></body>'
    for k in range(4)
)


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("solver", ["pgs", "pgj"])
@pytest.mark.parametrize(("omega", "fraction"), [(0.2, 1), (1, 0.5), (1.5, 0.4)])
def test_each_sweep_removes_the_factors_share_of_the_error(backend, solver, omega, fraction):
    factors = {"overrelaxation": omega, "underrelaxation": fraction}
    batch = start(BALL, backend=backend, solver=solver, iterations=3, tolerance=0, **factors)
    batch.step()
    assert batch.qvel[0, 2] == pytest.approx(-9.81 * 0.004 * (1 - omega * fraction) ** 3, rel=1e-4)


def test_more_linear_iterations_give_a_better_newton_step():
    speeds = []
    for limit in (1, 200):
        batch = start(TOWER, linear_iterations=limit, iterations=20, precision="double")
        batch.step()
        assert batch.options["solver"] == "newton"
        speeds.append(np.abs(batch.qvel).max())
    assert speeds[1] < 0.01 * speeds[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"overrelaxation": 2}, "overrelaxation must be"),
        ({"overrelaxation": float("nan")}, "overrelaxation"),
        ({"underrelaxation": 0}, "underrelaxation must be"),
        ({"linear_iterations": 0}, "linear_iterations must be"),
        ({"overrelaxation": 1, "solver": "canal"}, "overrelaxation"),
        ({"linear_iterations": 5, "solver": "pgs"}, "linear_iterations"),
    ],
)
def test_a_factor_that_cannot_work_is_refused(options, message):
    with pytest.raises(stiction.errors.Error, match=message):
        start(BALL, **options)
