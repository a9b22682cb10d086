"""Carpentier, Budhiraja and Mansard, "Proximal and Sparse Resolution of Constrained Dynamic
Equations", in double precision.

Each robot is FILE:LINK,LINK,... A link is held with 6 rows, or 3 if its name ends in /3. A URDF
with several gets a floating base. Times are CPU time on one core, less what the same Python call
takes on a robot of one joint.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

import stiction
from figures import PROJECT, Figure, Setup, model_of, open_scene
from stiction._constrained import Frame
from stiction._model import kind_number

STAND_IN = f"{PROJECT}/scenes/quadruped.xml:" + ",".join(
    f"{end}_{side}_shin/3" for end in ("front", "rear") for side in ("left", "right")
)
WORLDS, ROUNDS = 256, 30
SINGULAR, RESIDUAL = "Redundant constraints", "Residual (m/s²)"
ONE_JOINT = """<robot name="one"><link name="a"/><link name="b"><inertial><mass value="1"/>
<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="j" type="continuous"><parent link="a"/><child link="b"/></joint></robot>"""

Held = list[tuple[str, int]]


def microseconds(call: Callable[[], Any], repeats: int) -> float:
    best = np.inf
    for _ in range(ROUNDS):
        start = time.process_time()
        for _ in range(repeats):
            call()
        best = min(best, time.process_time() - start)
    return 1e6 * best / repeats


def pinocchio_time(path: Path, floating: bool, held: Held) -> float:
    if path.suffix == ".xml":
        model = pin.buildModelFromMJCF(str(path))
    else:
        model = pin.buildModelFromUrdf(str(path), *[pin.JointModelFreeFlyer()] * floating)
    data = model.createData()
    constraints, states = pin.StdVec_RigidConstraintModel(), pin.StdVec_RigidConstraintData()
    for name, rows in held:
        frame = model.frames[model.getFrameId(name, pin.BODY)]
        kind = pin.ContactType.CONTACT_3D if rows == 3 else pin.ContactType.CONTACT_6D
        constraints.append(
            pin.RigidConstraintModel(kind, model, frame.parentJoint, frame.placement)
        )
        states.append(constraints[-1].createData())
    pin.initConstraintDynamics(model, data, constraints, states)
    speed = np.random.default_rng(0).uniform(-0.5, 0.5, model.nv)
    position, settings = pin.integrate(model, pin.neutral(model), speed), pin.ProximalSettings()
    arguments = (model, data, position, speed, speed, constraints, states, settings)
    return microseconds(lambda: pin.constraintDynamics(*arguments), 200)


def moving_batch(path: Path, floating: bool, worlds: int) -> stiction.Batch:
    model = stiction.Model.load(path, floating_base=floating and path.suffix != ".xml")
    batch = open_scene(model, worlds, precision="double")
    batch.qvel[:] = np.random.default_rng(0).uniform(-0.5, 0.5, batch.qvel.shape)
    batch.step(20)
    return batch


def stiction_time(path: Path, floating: bool, held: Held, worlds: int) -> float:
    """Returns the time of one call, with one iteration as in Pinocchio."""
    batch = moving_batch(path, floating, worlds)
    model = batch.model
    rows = sum(count for _, count in held)
    frames = [(kind_number("body"), model.find("body", name), count) for name, count in held]
    out = np.empty((worlds, model.nv)), np.empty((worlds, rows))
    addresses = [0, out[0].ctypes.data, out[1].ctypes.data, 0, 0, 0]
    arguments = (0, frames, addresses, (1, -1), {"iterations": 1})
    return microseconds(lambda: batch._core.constrained_dynamics(*arguments), 1 + 200 // worlds)


def duplicates(path: Path, held: Held) -> Figure:
    """Without regularisation the inverse inertia is singular, as its rank shows."""
    batch, residual = moving_batch(path, len(held) > 1, 1), np.zeros(1)
    frames: list[Frame] = [("body", name, rows) for name, rows in 2 * held]
    batch.constrained_dynamics(frames, residual=residual)
    inverse = batch.operational_inertia(frames, damping=1e-12)[1][0]
    cells = {
        "Rows": len(inverse),
        "Rank": np.linalg.matrix_rank(inverse, rtol=1e-10),
        RESIDUAL: residual[0],
    }
    return Figure(f"{path.parent.name}, each link held twice", cells, SINGULAR)


def closed_loops(path: Path) -> Figure:
    batch, residual = moving_batch(path, False, 1), np.zeros(1)
    batch.constrained_dynamics(residual=residual)
    return Figure(f"{path.parent.name}, loops closed", {RESIDUAL: residual[0]}, SINGULAR)


def four_bar() -> Figure:
    """Simulates a planar loop, of which one row is redundant."""
    bar = '<joint axis="0 1 0"/><geom type="capsule" size=".01" fromto="0 0 0 {}" contype="0"/>'
    model = model_of(
        f'<body>{bar.format("0 0 .1")}<body pos="0 0 .1">{bar.format(".3 0 .1")}'
        f'<body name="rocker" pos=".3 0 .1">{bar.format("0 0 -.2")}<site pos="0 0 -.2"/>'
        "</body></body></body>",
        '<equality><connect body1="rocker" anchor="0 0 -.2"/></equality>',
    )
    batch = open_scene(model, solver="kkt", precision="double")
    ends = batch.rollout(np.zeros((2000, 0)), record="site_xpos")["site_xpos"]
    gap = np.linalg.norm(ends[0, :, 0] - (0.3, 0, 0), axis=1).max()
    return Figure("a four-bar linkage", {"Widest gap in 4 s (mm)": 1e3 * gap}, SINGULAR)


def measure(setup: Setup) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        trivial = Path(folder) / "one.urdf"
        trivial.write_text(ONE_JOINT)
        their_call = pinocchio_time(trivial, False, [])
        our_call = stiction_time(trivial, False, [], 1)
    for robot in setup.held or [STAND_IN]:
        file, _, links = robot.rpartition(":")
        path = Path(file)
        held = [
            (link.removesuffix("/3"), 3 if link.endswith("/3") else 6) for link in links.split(",")
        ]
        name = path.parent.name if setup.held else "Our quadruped, standing in"
        for case in ((path, len(held) > 1, held[:count]) for count in (0, len(held))):
            rows = sum(count for _, count in case[2])
            figures = {
                "Rows": rows,
                f"In a batch of {WORLDS} (µs)": stiction_time(*case, WORLDS) / WORLDS,
                "Alone (µs)": stiction_time(*case, 1) - our_call,
                "Pinocchio (µs)": pinocchio_time(*case) - their_call,
            }
            yield Figure(name, figures, table="Robot")
    yield duplicates(path, held)
    yield from map(closed_loops, setup.loops)
    yield four_bar()
