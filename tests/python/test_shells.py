"""Tests shells against the theory of plates and beams, and in contact."""

import mujoco
import numpy as np
import pytest
from soft_scenes import CLOTH, FLOOR, LIMP, grid, nodes_after, scene, start

import stiction

G = 9.81
ALONE = '<contact contype="0" conaffinity="0"/>'


def plate(young, thickness, poisson=0.0):
    return (
        f'<elasticity young="{young}" poisson="{poisson}" thickness="{thickness}" '
        f'elastic2d="both" damping=".02"/>{ALONE}'
    )


def rigidity(young, thickness, poisson=0.0):
    return young * thickness**3 / (12 * (1 - poisson**2))


@pytest.mark.parametrize("solver", ["cond", "newton"])
def test_a_cantilever_strip_sags_as_a_beam(solver):
    """Two pinned rows clamp the strip between them."""
    inner = plate(2e7, 0.01) + '<pin gridrange="0 0 1 2"/>'
    strip = grid("strip", (17, 3), 0.01, inner, mass=1000 * 0.16 * 0.02 * 0.01)
    batch = start(strip, dt=0.01, solver=solver, precision="double")
    sag = -nodes_after(batch, 0.8)[-3:, 2].mean()
    assert sag == pytest.approx(10 * G * 0.155**4 / (8 * rigidity(2e7, 0.01)), rel=0.03)


@pytest.mark.parametrize("poisson", [0, 0.3])
def test_a_supported_plate_sags_as_navier_found(poisson):
    pins = '<pin gridrange="0 0 0 12  12 0 12 12  0 0 12 0  0 12 12 12"/>'
    sheet = grid("plate", (13, 13), 0.02, plate(2e7, 0.01, poisson) + pins, mass=10 * 0.24**2)
    sag = -nodes_after(start(sheet, dt=0.01), 0.6)[:, 2].min()
    assert sag == pytest.approx(0.00406 * 10 * G * 0.24**4 / rigidity(2e7, 0.01, poisson), rel=0.04)


@pytest.mark.parametrize("options", [{}, {"solver": "newton"}, {"backend": "reference"}])
def test_a_hanging_sheet_stretches_by_its_weight(options):
    inner = plate(1e5, 0.002) + '<pin gridrange="0 0 0 2"/>'
    sheet = grid("sheet", (11, 3), 0.02, inner, mass=1000 * 0.2 * 0.04 * 0.002, euler="0 90 0")
    stretch = -0.1 - nodes_after(start(sheet, dt=0.01, **options), 0.6)[-3:, 2].mean()
    assert stretch == pytest.approx(1000 * G * 0.2**2 / 2e5, rel=0.01)


def test_a_neo_hookean_sheet_narrows_as_rubber_does():
    """At a stretch of s, rubber bears mu (s - 1 / s^2) and narrows by the root of s."""
    sheet = grid("sheet", (5, 3), 0.02, plate(3e4, 0.002, 0.499), mass=0.01)
    custom = '<option gravity="0 0 0"/>'
    custom += '<custom><numeric name="stiction/neohookean/sheet" data="1"/></custom>'
    batch = start(sheet, custom, dt=0.005, precision="double")
    pull = 1e4 * (2 - 1 / 4) * 0.04 * 0.002 * np.array([0.25, 0.5, 0.25])
    batch.qfrc_applied[0, 0:9:3], batch.qfrc_applied[0, -9::3] = -pull, pull
    assert np.ptp(nodes_after(batch, 1), axis=0)[:2] == pytest.approx(
        [0.16, 0.04 / 2**0.5], rel=0.01
    )


def test_a_curved_shell_is_at_rest_and_keeps_its_momentum():
    points = "1 0 0  -1 0 0  0 1 0  0 -1 0  0 0 1  0 0 -1"
    faces = (
        "0 2 4  2 1 4  1 3 4  3 0 4  2 0 5  1 2 5  3 1 5  3 0 5"  # The last is wound the other way.
    )
    mesh = f'point="{points}" element="{faces}" scale=".1 .1 .1"'
    shell = f'<flexcomp name="s" type="direct" {mesh}>{CLOTH}</flexcomp>'
    batch = start(shell, '<option gravity="0 0 0"/>')
    batch.qvel[0, ::3] = 1
    nodes_after(batch, 0.2)
    assert batch.qpos.reshape(-1, 3) == pytest.approx(np.tile([0.2, 0, 0], (6, 1)), abs=1e-5)


def distance_to_triangles(batch, nodes, point):
    weights = np.random.default_rng(0).dirichlet(np.ones(3), 200)
    return np.linalg.norm(
        np.einsum("wk,tkx->twx", weights, nodes[batch.model.flex_face]) - point, axis=2
    ).min()


@pytest.mark.parametrize("material", [CLOTH, '<edge equality="true"/>'])
def test_a_cloth_drapes_on_a_ball(material):
    cloth = grid("cloth", (11, 11), 0.03, material, pos="0 0 .26", mass=0.03, radius=0.002)
    batch = start(f'{FLOOR}<geom size=".05" pos=".004 .007 .2"/>{cloth}')
    nodes = nodes_after(batch, 1.5)
    assert distance_to_triangles(batch, nodes, [0.004, 0.007, 0.2]) == pytest.approx(
        0.052, abs=1e-4
    )
    assert nodes[[0, 10, -11, -1], 2].max() < 0.16
    assert np.linalg.norm(nodes[60] - [0, 0, 0.25]) < 0.01


def test_a_cloth_hangs_on_a_knife_between_its_nodes():
    cloth = grid("cloth", (10, 4), 0.03, CLOTH, pos="0 0 .21", mass=0.01, radius=0.001)
    nodes = nodes_after(start(f'<geom type="box" size=".0002 .2 .1" pos="0 0 .1"/>{cloth}'), 1.5)
    assert nodes[16:24, 2].mean() == pytest.approx(0.201, abs=2e-4)
    assert nodes[:, 2].min() < 0.12


def test_a_cloth_does_not_creep_on_a_slope():
    cloth = grid(
        "cloth",
        (6, 6),
        0.03,
        CLOTH + '<contact friction=".5"/>',
        pos="0 0 .001",
        mass=0.01,
        radius=0.001,
    )
    batch = start(
        f'<geom type="box" size=".3 .3 .1" pos="0 0 -.1" friction=".5"/>{cloth}',
        '<option gravity="3 0 -9"/>',
    )
    assert np.abs(nodes_after(batch, 0.2) - nodes_after(batch, 2)).max() < 1e-6


def crossings(batch, nodes):
    """Counts the edges that pierce a triangle."""
    faces = batch.model.flex_face
    edges = np.unique(np.sort(np.stack([faces, np.roll(faces, 1, 1)], 2).reshape(-1, 2)), axis=0)
    a, b, c = (nodes[faces[:, k]][None] for k in range(3))
    p, q = (nodes[edges[:, k]][:, None] for k in range(2))

    def volume(w, x, y, z):
        return (np.cross(x - w, y - w) * (z - w)).sum(-1)

    sides = np.array([volume(p, q, a, b), volume(p, q, b, c), volume(p, q, c, a)])
    is_apart = (faces[None, :, :, None] != edges[:, None, None, :]).all((2, 3))
    spans = volume(a, b, c, p) * volume(a, b, c, q) < -1e-24
    return int((is_apart & spans & ((sides > 0).all(0) | (sides < 0).all(0))).sum())


def test_a_falling_ribbon_piles_up_without_crossing_itself():
    ribbon = grid("r", (30, 4), 0.02, CLOTH, pos="0 0 .31", euler="3 88 0", mass=0.01, radius=0.002)
    batch = start(FLOOR + ribbon, dt=0.002)
    for _ in range(10):
        assert crossings(batch, nodes := nodes_after(batch, 0.1)) == 0
    assert 0.005 < nodes[:, 2].max() < 0.15


def test_a_marble_and_a_second_cloth_land_on_a_sheet():
    pins = '<pin id="0 6 42 48"/>'
    lower = grid("a", (7, 7), 0.04, CLOTH + pins, mass=0.02, radius=0.002)
    upper = grid(
        "b", (4, 4), 0.035, CLOTH, pos=".005 0 .03", euler="0 0 25", mass=0.004, radius=0.002
    )
    batch = start(
        f'{lower}{upper}<body pos=".01 .012 .3"><freejoint/><geom size=".005" mass=".01"/></body>'
    )
    nodes = nodes_after(batch, 1)
    assert crossings(batch, nodes) == 0
    assert batch.qpos[0, -5] > nodes[49:, 2].min() > nodes[:49, 2].min()


def test_an_obj_file_keeps_the_order_of_its_vertices(tmp_path):
    (tmp_path / "sheet.obj").write_text("v .1 .1 0\nv 0 0 0\nv 0 .1 0\nv .1 0 0\nf 2 4 1 3\n")
    file = tmp_path / "sheet.obj"
    sheet = f'<flexcomp name="s" type="mesh" file="{file}">{CLOTH}<pin id="0 2"/></flexcomp>'
    nodes = nodes_after(start(sheet), 0.1)
    assert nodes[[0, 2]] == pytest.approx(np.array([[0.1, 0.1, 0], [0, 0.1, 0]]))
    assert nodes[[1, 3], 2].max() < -0.02


SQUARE = 'point="0 0 0  1 0 0  1 1 0  0 1 0"'
CORNER = 'dim="3" point="0 0 0  1 0 0  0 1 0  0 0 1"'


@pytest.mark.parametrize(
    ("attributes", "inner", "message"),
    [
        (
            f'{SQUARE} element="0 1 2  0 2 3  2 1 0"',
            CLOTH,
            "element 2 of flexcomp 'f' repeats element 0",
        ),
        (
            f'{CORNER} element="0 1 2 3  1 2 0 3"',
            CLOTH,
            "element 1 of flexcomp 'f' repeats element 0",
        ),
        (
            f'{SQUARE} element="0 1 2  0 3 3"',
            CLOTH,
            "element 1 of flexcomp 'f', with points 0 3 3, has no area",
        ),
        (f'{SQUARE} element="0 1 2"', CLOTH, "point 3 of flexcomp 'f' is in no element"),
        (
            f'{SQUARE} element="0 1 2  0 2 3"',
            '<elasticity young="1e5"/>',
            "elastic2d that stretches",
        ),
        (
            f'{SQUARE} element="0 1 2  0 2 3"',
            '<elasticity young="1" elastic2d="both"/>',
            "positive thickness",
        ),
        ('dim="1" point="0 0 0  1 0 0  1 0 0"', "", "segment 1 of the rod 'f' has no length"),
        (f'dim="1" {SQUARE} element="0 1  1 2  1 2"', "", "once each and in order"),
    ],
)
def test_a_bad_element_is_named(attributes, inner, message):
    with pytest.raises(stiction.errors.Error, match=message):
        stiction.Model.from_string(
            scene(f'<flexcomp name="f" type="direct" {attributes}>{inner}</flexcomp>')
        )


def test_a_polygon_may_have_corners_in_a_line(tmp_path):
    corners = ["0 0", ".1 0", ".2 0", ".3 0", ".3 .2", "0 .2", "0 .1"]
    file = tmp_path / "sheet.obj"
    file.write_text("".join(f"v {corner} 0\n" for corner in corners) + "f 1 2 3 4 5 6 7\n")
    batch = start(f'<flexcomp name="s" type="mesh" file="{file}">{CLOTH}</flexcomp>')
    a, b, c = nodes_after(batch, 0.004)[batch.model.flex_face.T]
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert areas.min() > 0.004
    assert areas.sum() == pytest.approx(0.06)


@pytest.mark.parametrize(
    "bodies",
    [
        FLOOR + grid("c", (12, 12), 0.03, LIMP, pos="0 0 .5", euler="80 20 0", mass=0.03),
        grid(
            "c", (12, 8), 0.05, CLOTH + '<pin id="0 7"/>', euler="80 0 0", mass=0.05, radius=0.002
        ),
    ],
    ids=["crumpled", "swung on to its pins"],
)
def test_a_cloth_does_not_cross_itself(bodies):
    batch = start(bodies, dt=0.002)
    assert [crossings(batch, nodes_after(batch, 0.3)) for _ in range(5)] == [0] * 5


def test_a_thin_ellipsoid_does_not_cut_through_a_cloth():
    pins = '<pin gridrange="0 0 0 8 8 0 8 8 0 0 8 0 0 8 8 8"/>'
    cloth = grid("c", (9, 9), 0.05, CLOTH + pins, mass=0.03, radius=0.001)
    geom = '<geom type="ellipsoid" size=".01 .003 .001" density="7800"/>'
    for x, y, z in np.random.default_rng(0).uniform(0, 90, (5, 3)):
        body = f'<body pos=".013 .021 .05" euler="{x} {y} {z}"><freejoint/>{geom}</body>'
        batch = start(cloth + body, dt=0.002)
        batch.qvel[0, -4] = -5
        batch.step(25)
        assert batch.qpos[0, -5] > -0.05


def test_wind_carries_a_sheet_as_in_mujoco():
    sheet = grid("c", (3, 3), 0.05, LIMP, mass=0.02, inertiabox=0.01)
    air = '<option wind="0 0 30" density="1.2" viscosity="2e-5"/>'
    batch, theirs = (
        start(sheet, air, dt=0.001),
        mujoco.MjModel.from_xml_string(scene(sheet, air, 0.001)),
    )
    data = mujoco.MjData(theirs)
    mujoco.mj_step(theirs, data)
    batch.step()
    momentum = batch.model.body_mass[1:] @ batch.qvel[0, 2::3]
    assert momentum == pytest.approx(theirs.body_mass[1:] @ data.qvel[2::3], rel=1e-3)
    assert momentum > 0
