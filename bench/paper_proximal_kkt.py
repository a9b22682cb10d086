#!/usr/bin/env python3
"""Constrained forward dynamics against Pinocchio's constraintDynamics, in double precision.

Each robot is FILE:LINK,LINK,... The links are held one more at a time, with 6 rows each, or 3 if
a name ends in /3. A URDF with several links gets a floating base. Times are CPU time on one core,
less what the same Python call takes on a robot of one joint.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

import stiction
from stiction._model import kind_number

WORLDS, ROUNDS = 256, 30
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


def stiction_time(path: Path, floating: bool, held: Held, worlds: int) -> float:
    """Of one call, with one iteration as Pinocchio has."""
    model = stiction.Model.load(path, floating_base=floating and path.suffix != ".xml")
    batch = stiction.Batch(model, worlds, backend="cpu", precision="double", threads=1)
    batch.qvel[:] = np.random.default_rng(0).uniform(-0.5, 0.5, batch.qvel.shape)
    batch.step(20)
    rows = sum(count for _, count in held)
    frames = [(kind_number("body"), model.find("body", name), count) for name, count in held]
    out = np.empty((worlds, model.nv)), np.empty((worlds, rows))
    addresses = [0, out[0].ctypes.data, out[1].ctypes.data, 0, 0, 0]
    arguments = (0, frames, addresses, (1, -1), {"iterations": 1})
    return microseconds(lambda: batch._core.constrained_dynamics(*arguments), 1 + 200 // worlds)


def main() -> None:
    warnings.simplefilter("ignore", stiction.errors.ModelWarning)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robots", nargs="+", metavar="FILE:LINK,...")
    robots = parser.parse_args().robots
    with tempfile.TemporaryDirectory() as folder:
        trivial = Path(folder) / "one.urdf"
        trivial.write_text(ONE_JOINT)
        their_call, our_call = (
            pinocchio_time(trivial, False, []),
            stiction_time(trivial, False, [], 1),
        )
    print("robot            rows  Pinocchio  in a batch  ratio    alone  ratio   (microseconds)")
    for robot in robots:
        file, _, links = robot.rpartition(":")
        path = Path(file)
        held = [
            (link.removesuffix("/3"), 3 if link.endswith("/3") else 6) for link in links.split(",")
        ]
        for count in range(len(held) + 1):
            case = path, len(held) > 1, held[:count]
            theirs = pinocchio_time(*case) - their_call
            each = stiction_time(*case, WORLDS) / WORLDS
            alone = stiction_time(*case, 1) - our_call
            print(
                f"{path.parent.name:16} {sum(rows for _, rows in case[2]):4} {theirs:10.2f}"
                f" {each:11.2f} {theirs / each:6.1f} {alone:8.2f} {theirs / alone:6.1f}"
            )


if __name__ == "__main__":
    main()
