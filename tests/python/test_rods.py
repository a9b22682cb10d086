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
    batch.step(1250)  # With far shorter steps too, the rope slides for about two seconds.
    before = points[0, 1:].copy()
    batch.step(50)
    assert batch.status[0] == 0
    assert points[0, 1:, 2].max() < 0.03
    assert np.abs(points[0, 1:] - before).max() < 0.001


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


def bend_in_flight(speed):
    inner = LIMP + '<elasticity young="1e6"/>'
    batch = start(grid("r", (21,), 0.02, inner, mass=0.03, radius=0.004), precision="double")
    batch.qvel[0, [2, 34, 37]] = speed, 3, 3
    batch.step(50)
    return batch.qpos[0, 7:].copy()


def test_a_rod_in_fast_flight_bends_as_one_at_rest():
    at_rest = bend_in_flight(0)
    assert np.abs(at_rest[2::4]).max() > 0.01
    np.testing.assert_allclose(bend_in_flight(-20), at_rest, atol=1e-6)


@pytest.mark.parametrize(("spacing", "dt"), [(0.01, 0.005), (0.005, 0.01)])
def test_a_rope_hangs_still_though_its_waves_cross_a_segment_in_a_step(spacing, dt):
    hung = grid("r", (100,), spacing, LIMP + '<pin id="0"/>', radius=0.001, euler="0 89.9 0")
    batch = start(hung, dt=dt)
    points = batch.xpos
    batch.step(round(5 / dt))
    assert batch.status[0] == 0
    assert np.abs(points[0, 1:, 0] - points[0, 1, 0]).max() < 0.005


@pytest.mark.parametrize(("tilt", "dt"), [(-68, 0.005), (51, 0.002), (81, 0.002)])
def test_a_long_thin_rope_gains_no_energy_as_it_lands(tilt, dt):
    placed = {"pos": "0 0 .35", "euler": f"0 {tilt} 10"}
    batch = start(FLOOR + grid("r", (100,), 0.005, LIMP, mass=0.03, radius=0.0015, **placed), dt=dt)
    points = batch.xpos
    batch.step()
    for _ in range(round(1.5 / dt)):
        before = points[0, 1:].copy()
        batch.step()
        kinetic = 0.5 * np.square((points[0, 1:] - before) / dt).sum(axis=1).mean()
        assert kinetic + G * before[:, 2].mean() < 1.1 * G * 0.35
    assert batch.status[0] == 0
