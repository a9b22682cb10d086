"""Tests rods from flexcomp against beam theory and mechanics."""

import numpy as np
import pytest
from soft_scenes import FLOOR, LIMP, grid, nodes_after, start

G = 9.81
ROD = '<edge equality="true"/><elasticity young="1e9" damping=".01"/>'
ROD += '<contact contype="0" conaffinity="0"/>'


def rod_tip(pins, body="rod_20", inner=ROD, section=np.pi * 0.005**2):
    batch = start(
        grid("rod", (21,), 0.02, inner + pins, radius=0.005, mass=1000 * 0.4 * section), dt=0.01
    )
    positions = batch.xpos
    nodes_after(batch, 1.5)
    return -positions[0, batch.model.find("body", body), 2]


def test_a_clamped_rod_sags_as_a_beam():
    assert rod_tip('<pin id="0 1"/>') == pytest.approx(
        1000 * G * 0.39**4 / (2e9 * 0.005**2), rel=0.02
    )
    assert rod_tip('<pin id="19 20"/>', "rod_0") == pytest.approx(
        rod_tip('<pin id="0 1"/>'), rel=0.02
    )


def test_a_rod_of_box_section_bends_about_its_axes():
    box = ROD.replace("young", 'section="box" sectionsize=".01 .005" young')
    sag = rod_tip('<pin id="0 1"/>', inner=box, section=4 * 0.01 * 0.005)
    assert sag == pytest.approx(1.5 * 1000 * G * 0.39**4 / (1e9 * 0.01**2), rel=0.02)


@pytest.mark.parametrize(("tilt", "height"), [(30, 0.3), (85, 0.3), (60, 1.5)])
def test_a_limp_rope_lands_and_lies_still(tilt, height):
    placed = {"pos": f"0 0 {height}", "euler": f"0 {tilt} 10"}
    batch = start(FLOOR + grid("r", (41,), 0.01, LIMP, mass=0.03, radius=0.003, **placed), dt=0.002)
    points = batch.xpos
    batch.step(700)
    before = points[0, 1:].copy()
    batch.step(50)
    assert batch.status[0] == 0
    assert points[0, 1:, 2].max() < 0.03
    assert np.abs(points[0, 1:] - before).max() < 0.005


def test_a_limp_rope_keeps_swinging_with_a_hanging_chains_period():
    pin = '<pin id="0"/>'
    batch = start(
        grid("r", (41,), 0.01, LIMP + pin, mass=0.03, radius=0.002, euler="0 80 0"), dt=0.002
    )
    points, tips = batch.xpos, []
    for _ in range(1100):
        batch.step()
        tips.append(points[0, -1, 0] - points[0, 1, 0])
    crossed = np.flatnonzero(np.diff(np.sign(tips)))
    period = 4 * np.pi / 2.4048 * np.sqrt(0.4 / 9.81)  # The constant is the first zero of J0.
    assert 0.002 * (crossed[2] - crossed[0]) == pytest.approx(period, rel=0.05)
    assert max(tips[800:]) > 0.9 * tips[0]
