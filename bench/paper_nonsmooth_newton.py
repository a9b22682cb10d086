"""Macklin et al., "Non-Smooth Newton Methods for Deformable Multi-Body Dynamics"."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import stiction
from figures import Figure, Setup, edited, model_of, open_scene, seconds_of
from workload import HOLD, Workload

FEW: dict[str, Any] = {"solver": "newton", "iterations": 6}


def standing(scene: str, settling_steps: int) -> float:
    """Returns the largest drift of any body in a further 500 steps."""
    leader = open_scene(scene)
    leader.step(settling_steps)
    batch = open_scene(scene, **FEW)
    batch.set_state(leader.get_state())
    batch.step(500)
    return float(np.abs(batch.qpos - leader.qpos).reshape(-1, 7)[:, :3].max())


def beam_sag() -> float:
    """Returns the sag over that of an Euler-Bernoulli beam clamped at its first link's middle."""
    model = model_of(
        '<composite type="cable" curve="s" count="17 1 1" size=".8" initial="none">'
        '<plugin plugin="mujoco.elasticity.cable"><config key="bend" value="1e10"/>'
        '<config key="twist" value="4e9"/></plugin><geom type="cylinder" size=".01"/></composite>'
    )
    batch = open_scene(model, dt=0.01, **FEW)
    sag = -batch.rollout(np.zeros((1, 0)), "node_pos", hold=300)["node_pos"][0, -1, -1, 2]
    length, at, load_over_rigidity = 0.775, 0.75, 1000 * 9.81 * 4 / (1e10 * 0.01**2)
    return float(
        sag / (load_over_rigidity * at**2 * (6 * length**2 - 4 * length * at + at**2) / 24)
    )


def motion(what: str, metres: Any) -> Figure:
    return Figure(what, {"Motion (mm)": 1e3 * metres}, "What should stay still")


def grasps() -> Iterator[Figure]:
    qpos = play("grasp", "lift", 2500, 2, solver="newton")["qpos"][0]
    yield motion("A stone in a hand, for 5 s", np.ptp(qpos[1:, 7] - qpos[1:, 2]))
    batch, angles = open_scene("drawer", 16, solver="newton"), np.linspace(0.1, 0.6, 16)
    batch.ctrl = np.outer(angles, [1, -2, 1, 0, 0]) + np.array([0, 0, 0, 0.04, 0.04])
    batch.step(2500)
    lag = 0.87 - batch.qpos[:, 0] - 0.6 * (np.cos(0.5) - np.cos(0.5 + angles))
    yield motion("The handles of 16 drawers, in the grippers that open them", np.abs(lag).max())
    ball = edited("soft_ball", ("11 11 12", "6 6 6"), ("0.008 0.008 0.00727", "0.016 0.016 0.016"))
    run = play(ball, "lift", 100, 3, solver="newton", iterations=6)
    in_hand = run["node_pos"][0, 2:, :, 2].mean(axis=1) - run["qpos"][0, 2:, 0]
    yield motion("A soft ball of 216 nodes in a gripper, for 1 s", np.ptp(in_hand))


def pressure_gripper(name: str, options: dict[str, Any]) -> Figure:
    start = time.perf_counter()
    nodes = play("pressure_gripper", "close", 5, 40, threads=2, **options)["node_pos"][0]
    seconds = time.perf_counter() - start
    reach = np.linalg.norm(nodes[:, :, :2], axis=2).min(axis=1)
    closing = 1e3 * (reach[0] - reach[-10:])
    cells = {
        "Closing (mm)": closing.mean(),
        "Swing (mm)": np.ptp(closing),
        "Step (ms)": 1e3 * seconds / 200,
    }
    return Figure(name, cells, "Solver of the pressure gripper")


def play(scene: str | stiction.Model, key: str, hold: int, frames: int, **options: Any) -> Any:
    """Returns the positions at the start and at the end of each frame."""
    batch = open_scene(scene, keyframe=key, **options)
    start = {name: batch.array(name) for name in ("qpos", "node_pos")}
    batch.forward()
    start = {name: array[:, None].copy() for name, array in start.items()}
    run = batch.rollout(np.tile(batch.ctrl[0], (frames, 1)), "node_pos", hold=hold)
    assert not batch.status.any(), "a flagged world is frozen, and would seem to stand still"
    return {name: np.concatenate([start[name], run[name]], axis=1) for name in start}


def volume_after_stretch(*changes: tuple[str, str]) -> float:
    model = edited("stretched_bar", *changes)
    nodes = play(model, "pull", 250, 1, solver="newton")["node_pos"][0].reshape(2, 13, 4, 4, 3)
    edges = [
        sliding_window_view(
            np.diff(nodes, axis=k + 1), tuple(2 - np.eye(3, dtype=int)[k]), (1, 2, 3)
        )
        for k in range(3)
    ]
    frames = np.stack([edge.mean(axis=(5, 6, 7)) for edge in edges], axis=-1)
    before, after = np.linalg.det(frames).sum(axis=(1, 2, 3))
    return float(after / before)


def sheet_width(*changes: tuple[str, str]) -> float:
    nodes = play(edited("stretched_sheet", *changes), "pull", 250, 1, solver="newton")["node_pos"]
    before, after = np.ptp(nodes[0].reshape(2, 13, 7, 3)[:, 6, :, 1], axis=1)
    return float(after / before)


def stretching() -> Iterator[Figure]:
    for material, data in (("Neo-Hookean", 1), ("Co-rotational", 0)):
        change = ('data="1"', f'data="{data}"')
        cells = {
            "Volume of the bar (ratio)": volume_after_stretch(change),
            "Waist of the sheet (ratio)": sheet_width(change),
        }
        yield Figure(material, cells, "Stretched to twice its length")


def chain_shaking(relinearize: str) -> float:
    """Returns the top speed after 1 s, in m/s, of ten hanging beads with a 100 kg last one."""
    beads = "".join(
        f'<body name="b{k}" pos="0 0 {-0.1 * k - 0.05}"><freejoint/>'
        f'<geom size=".03" contype="0" mass="{100 if k == 9 else 1}"/></body>'
        for k in range(10)
    )
    pins = "".join(
        f'<connect body1="b{k}" body2="{f"b{k - 1}" if k else "world"}" anchor="0 0 .05"/>'
        for k in range(10)
    )
    batch = open_scene(
        model_of(beads, f"<equality>{pins}</equality>"), dt=0.01, relinearize=relinearize
    )
    batch.qvel[0, 30] = 0.01
    batch.step(100)
    return float(np.abs(batch.qvel.reshape(10, 6)[:, :3]).max())


def linear_solvers() -> Iterator[Figure]:
    """Solves a settled pile from no impulses. A sweep costs about one iteration of PCR."""
    settled = open_scene("table_pile")
    settled.step(1000)
    for count in (10, 25, 50, 80):
        cells = {}
        for name, options in (
            ("Newton with PCR", {**FEW, "linear_iterations": count}),
            ("PGS", {"solver": "pgs", "iterations": FEW["iterations"] * count}),
            ("PGJ", {"solver": "pgj", "iterations": FEW["iterations"] * count}),
        ):
            batch = open_scene(settled.model, precision="double", tolerance=0, **options)
            batch.qpos = settled.qpos
            batch.step()
            cells[f"Residual of {name} (m/s)"] = batch.residual[0]
        yield Figure(f"6 of {count}", cells, "Iterations on the pile")


def crowd(setup: Setup) -> Iterator[Figure]:
    work = Workload(*setup.robots[0])
    for name, options, paper in (("newton, 6 iterations", FEW, 9.7), ("default", {}, "")):
        batch = open_scene(stiction.Model.load(work.path), 400, threads=2, **options)
        batch.qpos = work.qpos
        frames = work.controls(400, 200).swapaxes(0, 1)
        seconds = sum(seconds_of(batch.step, HOLD) for batch.ctrl in frames) / 200
        cells = {
            "Robot": work.name,
            "Step on two threads (ms)": 1e3 * seconds,
            "On the paper's GPU (ms)": paper,
        }
        yield Figure(name, cells, "Solver of 400 worlds")


def measure(setup: Setup) -> Iterator[Figure]:
    for scene, settling_steps in (("arch", 100), ("table_pile", 1500)):
        yield motion(f"`{scene}`, for 500 steps of 6 iterations", standing(scene, settling_steps))
    yield from grasps()
    yield Figure("16", {"Sag (times that of theory)": beam_sag()}, "Links of a beam")
    yield pressure_gripper("newton, 6 iterations", FEW)
    yield pressure_gripper("cond", {})
    yield from stretching()
    for name, rows in (("with", "equalities"), ("without", "none")):
        yield Figure(
            name, {"Speed of a nudged chain (m/s)": chain_shaking(rows)}, "Geometric stiffness"
        )
    yield from linear_solvers()
    yield from crowd(setup)
