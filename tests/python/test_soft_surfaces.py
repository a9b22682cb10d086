"""Soft bodies touch with their faces and edges, and rays hit them."""

import mujoco
import numpy as np
import pytest
from soft_scenes import CLOTH, FLOOR, grid, nodes_after, scene, start

import stiction

RUBBER = '<elasticity young="2e5" poisson=".3" damping=".004"/><contact selfcollide="none"/>'
TETRAHEDRON = "0 0 0  .004 0 .008  -.002 .0035 .008  -.002 -.0035 .008"
TOP = 0.04


def pad(name="pad", count=(4, 4, 2), pos="0 0 .02", inner="", **attributes):
    return grid(
        name, count, 0.04, RUBBER + inner, pos=pos, **{"mass": 0.3, "radius": 0, **attributes}
    )


def lowest_allowed(bodies, rest="", **options):
    batch = start(FLOOR + pad() + bodies, rest, **options)
    nodes_after(batch, 0.4)
    return float(batch.qpos[0, -5])


# Each is far smaller or thinner than a cell. The number is the height of its centre at rest.
SHAPES = {
    "marble": ('size=".004"', 0.004),
    "die": ('type="box" size=".004 .004 .004"', 0.004),
    "coin": ('type="cylinder" size=".006 .001"', 0.001),
    "lentil": ('type="ellipsoid" size=".005 .005 .002"', 0.002),
    "wire": ('type="capsule" size=".0005" fromto="-.1 0 0 .1 0 0"', 0.0005),
    "slat": ('type="box" size=".1 .003 .001"', 0.001),
}


@pytest.mark.parametrize("solver", ["cond", "newton"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_small_shape_rests_between_the_nodes(shape, solver):
    geom, height = SHAPES[shape]
    body = f'<body pos=".004 -.003 .06"><freejoint/><geom {geom}/></body>'
    assert lowest_allowed(body, solver=solver) == pytest.approx(TOP + height, abs=3e-4)


@pytest.mark.parametrize("kind", ["mesh", "sdf"])
def test_a_spike_presses_on_a_face(kind):
    body = (
        '<body pos=".004 -.009 .05"><joint type="slide"/>'
        f'<geom type="{kind}" mesh="spike" mass=".02"/></body>'
    )
    batch = start(
        FLOOR + pad() + body, f'<asset><mesh name="spike" vertex="{TETRAHEDRON}"/></asset>'
    )
    nodes_after(batch, 0.4)
    assert batch.qpos[0, -1] == pytest.approx(TOP - 0.05, abs=3e-4)


def test_a_fixed_blade_carries_a_pad_by_its_edges():
    blades = "".join(
        f'<geom type="box" size=".0002 .2 .02" pos="{x} 0 .08"/>' for x in (-0.04, 0.04)
    )
    batch = start(FLOOR + blades + pad(pos="0 0 .125"))
    forces = batch.contact_force
    assert nodes_after(batch, 0.6)[:, 2].min() == pytest.approx(0.1, abs=5e-4)
    assert np.abs(forces[0, :, 2]).sum() == pytest.approx(0.3 * 9.81, rel=0.02)


def test_a_pad_rests_on_the_peaks_of_terrain():
    heights = np.zeros((9, 9))
    heights[[3, 3, 5, 5], [3, 5, 3, 5]] = 1
    elevation = " ".join(map(str, heights.ravel()))
    field = '<asset><hfield name="h" nrow="9" ncol="9" size=".14 .13 .02 .01" '
    field += f'elevation="{elevation}"/></asset>'
    batch = start('<geom type="hfield" hfield="h"/>' + pad(pos="0 0 .045"), field)
    assert nodes_after(batch, 0.6)[:, 2].min() == pytest.approx(0.02, abs=7e-4)


@pytest.mark.parametrize("options", [{}, {"solver": "newton"}, {"backend": "reference"}])
def test_crossed_bars_touch_edge_on_edge(options):
    """Neither bar has a node over the other."""
    lower = grid("lower", (2, 2, 2), (0.2, 0.02, 0.02), RUBBER, pos="0 0 .01", mass=0.1, radius=0)
    upper = grid("upper", (2, 2, 2), (0.02, 0.2, 0.02), RUBBER, pos="0 0 .035", mass=0.02, radius=0)
    nodes = nodes_after(start(FLOOR + lower + upper, **options), 0.3)
    assert nodes[8:, 2].min() == pytest.approx(0.02, abs=3e-4)


def test_a_marble_rolls_over_a_flat_mesh_without_bumps():
    held = pad(count=(9, 4, 2), inner='<pin gridrange="0 0 0 8 3 1"/>')
    batch = start(held + '<body pos="-.14 .003 .045"><freejoint/><geom size=".005"/></body>')
    batch.qvel[0, [0, 4]] = 0.5, 100
    heights = batch.rollout(np.zeros((120, 0)))["qpos"][0, :, 2]
    assert np.abs(heights - 0.045).max() < 1e-5
    assert batch.qvel[0, 0] == pytest.approx(0.5, rel=1e-3)


def test_a_rod_lies_across_a_coarse_pad():
    rod = grid(
        "rod", (9,), 0.012, '<edge equality="true"/>', pos="0 .003 .05", radius=0.001, mass=0.002
    )
    nodes = nodes_after(start(FLOOR + pad() + rod), 0.3)
    assert nodes[32:, 2] == pytest.approx(TOP + 0.001, abs=3e-4)


def test_a_driven_finger_does_not_outrun_its_contacts():
    """The finger starts at rest 4 mm away, and could move 8 mm in the first step."""
    finger = (
        '<body pos=".074 0 .025"><joint name="x" type="slide" axis="-1 0 0"/>'
        '<geom type="box" size=".01 .03 .01" mass=".1"/></body>'
    )
    batch = start(FLOOR + pad() + finger, '<actuator><motor joint="x"/></actuator>', dt=0.01)
    gaps, batch.ctrl[:] = batch.contact_dist, 8
    for _ in range(5):
        batch.step()
        assert gaps.min() > -2e-5


@pytest.mark.parametrize("radius", [0, 0.003])
def test_rays_hit_the_rounded_surface(radius):
    batch = start(pad(radius=radius, group=2))
    origins = np.array(
        [[0.003, 0.011, 1], [1, 0.007, 0.013], [0.06 + radius / 2, 0.01, 1], [0.07, 0, 1]]
    )
    directions = np.array([[0, 0, -2.0], [-1, 0, 0], [0, 0, -1], [0, 0, -1]])
    geoms, normals = np.zeros((1, 4), np.int32), np.zeros((1, 4, 3), np.float32)
    found = batch.raycast(origins[None], directions[None], geoms=geoms, normals=normals)[0]
    corner = 0.96 - radius * np.sqrt(0.75)
    assert found == pytest.approx([(0.96 - radius) / 2, 0.94 - radius, corner, -1], abs=2e-5)
    assert normals[0, :2] == pytest.approx(np.eye(3)[[2, 0]], abs=1e-3)
    assert (batch.model.geom_flexid[geoms[0, :3]] == 0).all()
    assert (batch.raycast(origins[None], directions[None], groups=[0]) == -1).all()


def test_rays_on_a_sheet_agree_with_mujoco():
    text = scene(grid("sheet", (5, 4), 0.05, CLOTH, radius=0.004, euler="20 10 0"))
    theirs = mujoco.MjModel.from_xml_string(text)
    data, batch = mujoco.MjData(theirs), stiction.Batch(stiction.Model.from_string(text), 1)
    mujoco.mj_forward(theirs, data)
    origins = np.random.default_rng(0).uniform(-0.05, 0.05, (20, 3)) + np.array([0, 0, 0.5])
    down = np.array([0, 0, -1.0])
    expected = [
        mujoco.mj_rayFlex(theirs, data, 0, False, False, True, False, 0, at, down, None)
        for at in origins
    ]
    # MuJoCo's ray ends at the middle of the sheet, and ours at its surface.
    surface = np.array(expected) - 0.004 / (np.cos(np.radians(20)) * np.cos(np.radians(10)))
    assert batch.raycast(origins[None], np.tile(down, (1, 20, 1)))[0] == pytest.approx(
        surface, abs=1e-5
    )
