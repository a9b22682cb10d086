"""Soft bodies and cables: their constitutive laws, their files, and their scenes."""

import struct

import numpy as np
import pytest
from marks import full_run
from numpy.lib.stride_tricks import sliding_window_view

POINTS = np.array([[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0], [0, 0, 0.1]])
MU, LAMBDA = 1e4 / 2.6, 1e4 * 0.3 / (1.3 * 0.4)
ELASTIC = '<elasticity young="1e4" poisson="0.3"/>'
NEO_HOOKEAN = '<numeric name="stiction/neohookean/f" data="1"/>'


def scene(program, bodies, rest=""):
    return program.write("scene.xml", f"<mujoco><worldbody>{bodies}</worldbody>{rest}</mujoco>")


def flex(attributes, children=ELASTIC):
    return f'<flexcomp name="f" dim="3" radius="0" {attributes}>{children}</flexcomp>'


def tetrahedron(points=POINTS, element="0 1 2 3", children=ELASTIC):
    words = " ".join(map(str, points.ravel()))
    return flex(f'type="direct" point="{words}" element="{element}"', children)


def energy(displacements, custom):
    f = np.eye(3) + (displacements[1:] - displacements[0]).T / 0.1
    s = np.linalg.svd(f, compute_uv=False) * [1, 1, np.sign(np.linalg.det(f))]
    if custom:
        density = MU * (s @ s - 3) + (LAMBDA + MU) * (s.prod() - 1 - MU / (LAMBDA + MU)) ** 2
    else:
        density = 2 * MU * (s - 1) @ (s - 1) + LAMBDA * (s.sum() - 3) ** 2
    return density / 2 * 0.1**3 / 6


@pytest.mark.parametrize("solver", ["cond", "newton"])
@pytest.mark.parametrize("custom", ["", NEO_HOOKEAN])
@pytest.mark.parametrize("lift", [0.03, -0.15])
def test_forces_are_the_energy_gradient_even_for_inverted_elements(program, solver, custom, lift):
    path = scene(program, tetrahedron(), f'<option gravity="0 0 0"/><custom>{custom}</custom>')
    moved = np.random.default_rng(0).uniform(-0.02, 0.02, (4, 3))
    moved[3, 2] += lift
    words = f"--solver={solver} --precision=double --dt=1e-6 --steps=1 --tolerance=1e-12"
    qvel = program.run(path, *words.split(), qpos=moved.reshape(1, 12))["qvel"][0, 1]
    nudges = 1e-7 * np.eye(12).reshape(12, 4, 3)
    slope = [(energy(moved + n, custom) - energy(moved - n, custom)) / 2e-7 for n in nudges]
    assert 0.25 * qvel / 1e-6 == pytest.approx(-np.array(slope), rel=1e-4, abs=1e-4)


def test_the_midpoint_rule_keeps_a_vibration_going(program):
    path = scene(program, tetrahedron(), '<option gravity="0 0 0" timestep="0.005"/>')
    start = np.zeros((4, 3))
    start[3, 2] = 1e-3
    kept = {}
    for rule in ("euler", "midpoint"):
        words = f"--integrator={rule} --precision=double --steps=400 --tolerance=1e-10".split()
        run = program.run(path, *words, qpos=start.reshape(1, 12))
        qpos, qvel = run["qpos"][0, -1], run["qvel"][0, -1]
        kept[rule] = (energy(qpos.reshape(4, 3), "") + 0.125 * qvel @ qvel) / energy(start, "")
    assert kept["midpoint"] == pytest.approx(1, abs=0.01)
    assert kept["euler"] < 0.1


def gmsh(version, binary):
    tags = [7, 9, 3, 5, 4]
    points = [*POINTS[:2].tolist(), [9, 9, 9], *POINTS[2:].tolist()]

    def put(layout, *values):
        return (
            struct.pack("=" + layout, *values)
            if binary
            else f"{' '.join(map(str, values))}\n".encode()
        )

    head = f"$MeshFormat\n{version} {int(binary)} 8\n".encode() + (put("i", 1) if binary else b"")
    if version == "2.2":
        nodes = b"5\n" + b"".join(put("i3d", t, *p) for t, p in zip(tags, points, strict=True))
        kinds = [(2, 1, 0, 1), (4, 1, 0, 2)] if binary else [(1, 2, 0), (2, 4, 0)]
        elements = b"2\n" + put("7i", *kinds[0], 7, 9, 5) + put("8i", *kinds[1], 7, 9, 5, 4)
    else:
        nodes = put("4Q3iQ5Q15d", 1, 5, 3, 9, 3, 1, 0, 5, *tags, *np.ravel(points).tolist())
        elements = put(
            "4Q3iQ4Q3iQ5Q", 2, 2, 1, 2, 2, 1, 2, 1, 1, 7, 9, 5, 3, 1, 4, 1, 2, 7, 9, 5, 4
        )
    ends = b"\n$EndMeshFormat\n$Nodes\n", b"\n$EndNodes\n$Elements\n", b"\n$EndElements\n"
    return head + ends[0] + nodes + ends[1] + elements + ends[2]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("version", ["2.2", "4.1"])
def test_gmsh_files_whole_and_truncated(program, version, binary):
    path, content = scene(program, flex('type="gmsh" file="a.msh"')), gmsh(version, binary)
    program.write("a.msh", content)
    nodes = program.run(path, "--steps=1", "--record=node_pos")["node_pos"][0, 0]
    assert nodes == pytest.approx(POINTS)
    for end in range(5, len(content) - 16, 23):
        program.write("a.msh", content[:end])
        assert "a.msh" in program.call("info", path, status=1).stderr


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            tetrahedron(element="0 2 1 3"),
            "element 0 of flexcomp 'f', with points 0 2 1 3, is inverted",
        ),
        (
            tetrahedron(POINTS * [1, 1, 0]),
            "element 0 of flexcomp 'f', with points 0 1 2 3, is flat",
        ),
        (tetrahedron(element="0 1 2 4"), "not a whole number from 0 to 3"),
        (tetrahedron(children='<elasticity young="1" poisson=".5"/>'), "Poisson ratio of 0.5"),
        (tetrahedron(children=ELASTIC + '<pin grid="0 0 0"/>'), "outside the grid"),
        (tetrahedron(children=ELASTIC + '<pin range="2 1"/>'), "ends before it starts"),
        (flex('type="ellipsoid"'), "not supported"),
    ],
)
def test_refusals(program, body, words):
    assert words in program.call("info", scene(program, body), status=1).stderr


@pytest.mark.long
@pytest.mark.parametrize(
    "ground",
    [
        'type="box" size=".2 .2 .1" pos="0 0 -.1"',
        'type="cylinder" size=".2 .1" pos="0 0 -.1"',
        'type="sphere" size="9" pos="0 0 -9"',
        'type="capsule" size="9 1" pos="0 0 -9" euler="90 0 0"',
        'type="ellipsoid" size="3 3 .1" pos="0 0 -.1"',
        'type="mesh" mesh="slab"',
        'type="sdf" mesh="slab"',
        'type="hfield" hfield="flat"',
    ],
)
def test_a_block_lands_on_every_shape(program, ground):
    assets = (
        '<option timestep=".005"/><asset><hfield name="flat" nrow="3" ncol="3" size=".3 .3 .1 .1"/>'
        '<mesh name="slab" vertex="-.3 -.3 0  .3 -.3 0  0 .4 0  0 0 -.3" '
        'face="0 1 2  0 3 1  1 3 2  2 3 0"/></asset>'
    )
    block = flex('type="grid" count="3 3 3" pos=".01 .01 .04" mass=".064"')
    path = scene(program, f"<geom {ground}/>{block}", assets)
    heights = program.run(path, "--steps=200", "--record=node_pos")["node_pos"][0, :, :, 2]
    assert heights[-1].min() == pytest.approx(0, abs=2e-4)
    assert heights.min() > -1e-3


def test_a_hanging_cable_stretches_by_its_weight(program):
    cable = (
        '<composite type="cable" curve="0 0 s" count="21 1 1" size="-1" initial="none">'
        '<plugin plugin="mujoco.elasticity.cable"><config key="bend" value="1e7"/></plugin>'
        '<geom type="cylinder" size=".005"/></composite>'
    )
    words = "--steps=300", "--every=300", "--dt=0.01", "--record=node_pos"
    first, last = program.run(scene(program, cable), *words)["node_pos"][0, :, -1, 2]
    assert first - last == pytest.approx(1000 * 9.81 * 0.95 / (2 * 1e7), rel=0.01)


@pytest.mark.long
def test_the_gripper_lifts_the_soft_ball_without_slip(program):
    run = program.run(
        "soft_ball", "--keyframe=lift", "--steps=300", "--every=100", "--record=node_pos"
    )
    in_hand = run["node_pos"][0, :, :, 2].mean(axis=1) - run["qpos"][0, :, 0]
    assert run["node_pos"][0, -1, :, 2].min() > 0.06
    assert in_hand[3] == pytest.approx(in_hand[2], abs=2e-5)


@pytest.mark.long
def test_pressure_curls_the_fingers_inwards(program):
    words = "--keyframe=close", "--steps=150", "--every=150", "--record=node_pos"
    nodes = program.run("pressure_gripper", *words)["node_pos"][0]
    radii = np.linalg.norm(nodes[:, :, :2], axis=2).min(axis=1)
    assert radii[0] - radii[1] > 0.003


@pytest.mark.long
@pytest.mark.parametrize(("young", "spin"), [(1e6, 10), (1e9, 0)])
def test_a_thrown_body_conserves_both_momenta_and_gains_no_energy(program, young, spin):
    block = flex('type="grid" count="3 3 3"', f'<elasticity young="{young}" poisson=".3"/>')
    path = scene(program, block.replace('radius="0"', 'mass=".064"'), '<option timestep=".01"/>')
    rows, columns = np.tril_indices(81)
    mass = np.array(program.json("info", path)["mass_matrix"])[rows == columns][::3, None]
    start = program.run(path, "--steps=1", "--record=node_pos")["node_pos"][0, 0]
    qvel = np.cross([0, 0, spin], start).reshape(1, -1)
    run = program.run(path, "--steps=100", "--every=100", "--record=node_pos", qvel=qvel)
    speeds, points = run["qvel"][0].reshape(2, 27, 3), run["node_pos"][0]
    drift = (mass * speeds).sum(axis=1, keepdims=True) / 0.064
    arms = points - (mass * points).sum(axis=1, keepdims=True) / 0.064
    spins = (mass * np.cross(arms, speeds - drift)).sum(axis=1)[:, 2]
    energies = (mass * (speeds - drift) ** 2).sum(axis=(1, 2))
    assert drift[1, 0] == pytest.approx([0, 0, -9.81], abs=1e-3)
    assert spins[1] == pytest.approx(spins[0], rel=1e-3, abs=1e-8)
    assert energies[1] < 1.02 * energies[0] + 1e-9


@pytest.mark.long
def test_a_flat_cable_sags_as_a_beam_of_its_section(program):
    cable = (
        '<composite type="cable" curve="s" count="41 1 1" size=".2" initial="none">'
        '<plugin instance="steel"/><geom type="box" size="1 .01 .002"/></composite>'
    )
    moduli = '<config key="bend" value="1e9"/><config key="twist" value="4e8"/>'
    plugin = f'<plugin plugin="mujoco.elasticity.cable"><instance name="steel">{moduli}</instance>'
    path = scene(program, cable, f"<extension>{plugin}</plugin></extension>")
    words = "--steps=200", "--every=200", "--dt=0.01", "--record=node_pos", "--precision=double"
    sag = -program.run(path, *words)["node_pos"][0, -1, -1, 2]
    load, rigidity = 1000 * 9.81 * 0.02 * 0.004, 1e9 * 0.02 * 0.004**3 / 12
    free, at = 0.2 - 0.0025, 0.2 - 0.005  # Both start at the middle of the fixed segment.
    exact = load * at**2 * (6 * free**2 - 4 * free * at + at**2) / (24 * rigidity)
    assert sag == pytest.approx(exact, rel=0.01)


@pytest.mark.long
def test_the_mat_folds_onto_itself_without_passing_through(program):
    words = "--keyframe=fold", "--steps=400", "--every=400", "--record=node_pos"
    nodes = program.run("mat", *words)["node_pos"][0, -1].reshape(31, 24, 2, 3)
    assert nodes[30, :, :, 0].max() < 0
    assert nodes[26:, :, :, 2].min() > 0.0095  # the lower half is 10 mm thick


@pytest.mark.long
@full_run
def test_the_stretched_bar_keeps_its_volume(program):
    words = "--keyframe=pull", "--steps=250", "--every=250", "--record=node_pos"
    nodes = program.run("stretched_bar", *words)["node_pos"][0].reshape(2, 13, 4, 4, 3)
    edges = [np.diff(nodes, axis=axis) for axis in (1, 2, 3)]
    cells = [
        sliding_window_view(e, 2 - k, axis=(1, 2, 3))
        for e, k in zip(edges, np.eye(3, dtype=int), strict=True)
    ]
    frames = np.stack([cell.mean(axis=(5, 6, 7)) for cell in cells], axis=-1)
    volume, length = (
        np.linalg.det(frames).sum(axis=(1, 2, 3)),
        np.ptp(nodes[..., 0], axis=(1, 2, 3)),
    )
    assert length[1] > 1.9 * length[0]
    assert volume[1] == pytest.approx(volume[0], rel=0.05)


@pytest.mark.long
def test_a_chamber_settles_under_newton_where_it_does_under_cond(program):
    finger = """<flexcomp name="finger" type="grid" dim="3" count="4 4 6" spacing=".005 .005 .012"
      mass=".015" radius="0"><elasticity young="1e5" poisson=".3"/><contact selfcollide="none"/>
      <pin gridrange="0 0 5 3 3 5"/></flexcomp>
      <site name="s" type="box" size=".0025 .0025 .018"/>"""
    rest = """<option timestep=".01" gravity="5 0 0"/><actuator><general name="air" site="s"
      dyntype="filterexact" dynprm=".05"/></actuator>
      <custom><numeric name="stiction/pressure/air" data="1"/></custom>"""
    path = scene(program, finger, rest)
    runs = [
        program.run(path, "--steps=120", "--every=10", f"--solver={solver}", ctrl=[[[6e4]]])
        for solver in ("cond", "newton")
    ]
    assert np.abs(runs[1]["qpos"][0, -3:] - runs[0]["qpos"][0, -1]).max() < 2e-5
