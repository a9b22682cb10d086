"""Macklin et al., "Non-Smooth Newton Methods for Deformable Multi-Body Dynamics". Its ablations of
the linear solver and the preconditioner run in NumPy, on a problem of the product's."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.linalg
from numpy.lib.stride_tricks import sliding_window_view

import stiction
from figures import Figure, Floats, Setup, edited, model_of, open_scene, seconds_of
from workload import HOLD, Workload

FEW: dict[str, Any] = {"solver": "newton", "iterations": 6}
LINEAR_ITERATIONS, NEWTON_ITERATIONS = 25, 20


def standing(scene: str, settling_steps: int) -> float:
    """Returns the largest drift of any body in a further 500 steps, in mm."""
    leader = open_scene(scene)
    leader.step(settling_steps)
    batch = open_scene(scene, **FEW)
    batch.set_state(leader.get_state())
    batch.step(500)
    return 1e3 * float(np.abs(batch.qpos - leader.qpos).reshape(-1, 7)[:, :3].max())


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


def grasps() -> Iterator[Figure]:
    qpos = play("grasp", "lift", 2500, 2, solver="newton")["qpos"][0]
    yield Figure(
        "Slip of a stone in a hand, in 5 s (mm)", 1e3 * np.ptp(qpos[1:, 7] - qpos[1:, 2]), "stable"
    )
    batch, angles = open_scene("drawer", 16, solver="newton"), np.linspace(0.1, 0.6, 16)
    batch.ctrl = np.outer(angles, [1, -2, 1, 0, 0]) + np.array([0, 0, 0, 0.04, 0.04])
    batch.step(2500)
    lag = 0.87 - batch.qpos[:, 0] - 0.6 * (np.cos(0.5) - np.cos(0.5 + angles))
    yield Figure(
        "Worst error of 16 arms that open drawers to different goals (mm)",
        1e3 * np.abs(lag).max(),
        "stable",
    )
    run = play("soft_ball", "lift", 100, 3, solver="newton", threads=2, iterations=6)
    in_hand = run["node_pos"][0, 2:, :, 2].mean(axis=1) - run["qpos"][0, 2:, 0]
    yield Figure("Slip of a soft ball in a gripper, in 1 s (mm)", 1e3 * np.ptp(in_hand), "stable")
    nodes = play("pressure_gripper", "close", 100, 2, threads=2, **FEW)["node_pos"][0]
    reach = np.linalg.norm(nodes[:, :, :2], axis=2).min(axis=1)
    for second, travel in enumerate(-1e3 * np.diff(reach), 1):
        yield Figure(f"Closing of the pressure gripper in second {second} (mm)", travel, "stable")


def play(scene: str | stiction.Model, key: str, hold: int, frames: int, **options: Any) -> Any:
    """Returns the positions at the start and at the end of each frame."""
    batch = open_scene(scene, keyframe=key, **options)
    start = {name: batch.array(name) for name in ("qpos", "node_pos")}
    batch.forward()
    start = {name: array[:, None].copy() for name, array in start.items()}
    run = batch.rollout(np.tile(batch.ctrl[0], (frames, 1)), "node_pos", hold=hold)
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


def stretching() -> Iterator[Figure]:
    corotational = ('<numeric name="stiction/neohookean/bar" data="1"/>', "")
    sheet = ('spacing="0.0133 0.0133 0.0133"', 'spacing="0.0133 0.03 0.008"')
    for name, shape in (("Bar", ()), ("Flat bar, in place of the sheet", (sheet,))):
        figures = {
            "Neo-Hookean volume (ratio)": volume_after_stretch(*shape),
            "Co-rotational volume (ratio)": volume_after_stretch(*shape, corotational),
        }
        yield Figure(name, figures, "Neo-Hookean keeps it", "Stretched to twice its length")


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


def normal_rows(scene: str) -> tuple[Floats, Floats]:
    batch = open_scene(scene)
    batch.step(1000)
    problem = batch.problem()
    J = problem.J.toarray()[::3]
    response = np.linalg.solve(problem.A.toarray(), J.T)
    return J @ response, response.T @ np.array(problem.b) + np.array(problem.e)[::3]


def linear_residuals(S: Floats, b: Floats, method: str) -> Floats:
    """Returns the relative residual after each iteration on S x = b. S has a unit diagonal."""
    x, r, p, last, norms = np.zeros_like(b), b, np.zeros_like(b), np.inf, []
    for _ in range(LINEAR_ITERATIONS):
        if method in ("PCR", "PCG"):
            energy = float(r @ S @ r if method == "PCR" else r @ r)
            p, last = r + energy / last * p, energy
            x = x + energy / ((S @ p) @ (S @ p if method == "PCR" else p)) * p
        elif method == "Jacobi":
            x = x + r / np.abs(S).sum(axis=1)
        else:
            x = x + scipy.linalg.solve_triangular(S, r, lower=True)
        r = b - S @ x
        norms.append(np.linalg.norm(r) / np.linalg.norm(b))
    return np.array(norms)


def newton_residual(G: Floats, q: Floats, r: Floats) -> float:
    """Returns the residual left by Fischer-Burmeister steps with the preconditioner r."""
    x = np.zeros_like(q)
    for _ in range(NEWTON_ITERATIONS):
        u = G @ x + q
        length = np.hypot(u, r * x) + 1e-300
        slope = (1 - u / length)[:, None] * (G + 1e-6 * np.diag(G.diagonal())) + np.diag(
            r * (1 - r * x / length)
        )
        x -= 0.75 * np.linalg.solve(slope, u + r * x - length)
    return float(np.abs(np.minimum(G @ x + q, G.diagonal() * x)).max())


def ablations() -> Iterator[Figure]:
    G, q = normal_rows("table_pile")
    scale = G.diagonal() ** -0.5
    S = scale[:, None] * G * scale + 1e-6 * np.eye(len(q))
    b = S @ np.random.default_rng(0).normal(size=len(q))
    for name in ("PCR", "PCG", "Jacobi", "Gauss-Seidel"):
        curve = linear_residuals(S, b, name)
        figures = {
            f"Residual after {LINEAR_ITERATIONS} iterations (ratio)": curve[-1],
            "Iterations that raised it": np.sum(np.diff(curve) > 0),
        }
        paper = "often ten times lower, and never rising" if name == "PCR" else ""
        yield Figure(name, figures, paper, "Normal rows of `table_pile`, in NumPy")
    G, q = normal_rows("arch")
    what = (
        f"Residual of the arch's normal rows after {NEWTON_ITERATIONS} Newton steps in NumPy (m/s)"
    )
    yield Figure(what, newton_residual(G, q, G.diagonal()), "lower with the preconditioner")
    yield Figure(
        "The same without the preconditioner (m/s)", newton_residual(G, q, np.ones_like(q))
    )


def crowd(setup: Setup) -> Iterator[Figure]:
    work = Workload(*setup.robots[0])
    times = []
    for options in (FEW, {}):
        batch = open_scene(stiction.Model.load(work.path), 400, threads=2, **options)
        batch.qpos = work.qpos
        frames = work.controls(400, 200).swapaxes(0, 1)
        times.append(sum(seconds_of(batch.step, HOLD) for batch.ctrl in frames) / 200)
    what = f"Step of 400 worlds of {work.name} with 6 Newton iterations, on two threads (ms)"
    yield Figure(what, 1e3 * times[0], "9.7 for humanoids, on a GPU of 2019")
    yield Figure("The same with the default solver (ms)", 1e3 * times[1])


def measure(setup: Setup) -> Iterator[Figure]:
    for scene, settling_steps in (("arch", 100), ("table_pile", 1500)):
        what = f"Drift of `{scene}` in 500 steps of 6 iterations (mm)"
        yield Figure(what, standing(scene, settling_steps), "stands")
    yield Figure(
        "Sag of a beam of 16 links (times that of theory)", beam_sag(), "holds its stiffness"
    )
    yield from grasps()
    yield from stretching()
    what = "Speed of a taut chain after a nudge of 0.01 m/s, with geometric stiffness (m/s)"
    yield Figure(what, chain_shaking("equalities"), "the oscillation ends")
    yield Figure("The same without geometric stiffness (m/s)", chain_shaking("none"))
    yield from ablations()
    yield from crowd(setup)
