"""A four-legged body that all three engines can model alike: spheres and capsules on a plane, joint
limits and motors. MuJoCo and PyBullet play torques on it here, in one world."""

import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np
import pybullet

from figures import Floats

DT, FRICTION, HEIGHT, LENGTH, RADIUS, LIMIT = 0.004, 0.8, 0.42, 0.18, 0.03, 0.8
TRUNK, LIMB = (4.0, 0.05), (0.6, 0.01)  # Each is a mass and an isotropic inertia.
HIPS = [(x, y, 0.0) for x in (-0.2, 0.2) for y in (-0.15, 0.15)]
JOINTS = 2 * len(HIPS)


class Record(NamedTuple):
    """A record holds the states around each frame's last step, in MuJoCo's coordinates."""

    qpos: Floats
    qvel: Floats
    next_qvel: Floats
    steps_per_second: float


def words(numbers: Any) -> str:
    return " ".join(map(str, numbers))


def mjcf() -> str:
    def inertial(mass: float, inertia: float, z: float) -> str:
        return f'<inertial pos="0 0 {z}" mass="{mass}" diaginertia="{words([inertia] * 3)}"/>'

    def limb(joint: int, at: Any, axis: str, below: str = "") -> str:
        return (
            f'<body pos="{words(at)}">'
            f'<joint name="{joint}" axis="{axis}" range="{-LIMIT} {LIMIT}"/>'
            f'{inertial(*LIMB, -LENGTH / 2)}<geom type="capsule" size="{RADIUS}" '
            f'fromto="0 0 0 0 0 {-LENGTH}"/>{below}</body>'
        )

    legs = "".join(
        limb(2 * k, hip, "1 0 0", limb(2 * k + 1, (0, 0, -LENGTH), "0 1 0"))
        for k, hip in enumerate(HIPS)
    )
    motors = "".join(f'<motor joint="{joint}"/>' for joint in range(JOINTS))
    return (
        f'<mujoco><compiler angle="radian"/><option timestep="{DT}"/>'
        f'<default><geom friction="{FRICTION}" conaffinity="0"/></default><worldbody>'
        f'<geom type="plane" size="0 0 1" conaffinity="1"/><body pos="0 0 {HEIGHT}"><freejoint/>'
        f'{inertial(*TRUNK, 0)}<geom size="0.1"/>{legs}</body></worldbody>'
        f"<actuator>{motors}</actuator></mujoco>"
    )


def urdf() -> str:
    def link(name: str, mass: float, inertia: float, z: float, shape: str) -> str:
        origin = f'<origin xyz="0 0 {z}"/>'
        return (
            f'<link name="{name}"><inertial>{origin}<mass value="{mass}"/><inertia ixx="{inertia}" '
            f'iyy="{inertia}" izz="{inertia}" ixy="0" ixz="0" iyz="0"/></inertial>'
            f"<collision>{origin}<geometry>{shape}</geometry></collision></link>"
        )

    def limb(name: str, parent: str, at: Any, axis: str) -> str:
        return link(name, *LIMB, -LENGTH / 2, f'<capsule radius="{RADIUS}" length="{LENGTH}"/>') + (
            f'<joint name="{name}" type="revolute"><parent link="{parent}"/><child link="{name}"/>'
            f'<origin xyz="{words(at)}"/><axis xyz="{axis}"/>'
            f'<limit lower="{-LIMIT}" upper="{LIMIT}" effort="99" velocity="99"/></joint>'
        )

    legs = "".join(
        limb(f"thigh{k}", "trunk", hip, "1 0 0")
        + limb(f"shin{k}", f"thigh{k}", (0, 0, -LENGTH), "0 1 0")
        for k, hip in enumerate(HIPS)
    )
    trunk = link("trunk", *TRUNK, 0, '<sphere radius="0.1"/>')
    return f'<robot name="crawler">{trunk}{legs}</robot>'


def play_mujoco(torques: Floats, hold: int, is_tuned: bool, has_noslip: bool) -> Record:
    """Plays torques. Tuning gives the elliptic cone and the stiffest stable constraints."""
    model = mujoco.MjModel.from_xml_string(mjcf())
    model.opt.noslip_iterations = 10 * has_noslip
    if is_tuned:
        model.opt.cone, model.opt.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
        model.geom_solref[:] = model.jnt_solref[:] = 2 * DT, 1
        model.geom_solimp[:, :2] = model.jnt_solimp[:, :2] = 0.99, 0.999
    data, states, seconds = mujoco.MjData(model), [], 0.0
    for data.ctrl in torques:
        start = time.perf_counter()
        mujoco.mj_step(model, data, hold - 1)
        seconds += time.perf_counter() - start
        before = data.qpos.copy(), data.qvel.copy()
        mujoco.mj_step(model, data)
        states.append((*before, data.qvel.copy()))
    qpos, qvel, after = map(np.array, zip(*states, strict=True))
    return Record(qpos, qvel, after, len(torques) * (hold - 1) / seconds)


def open_bullet(iterations: int) -> int:
    pybullet.resetSimulation()
    pybullet.setGravity(0, 0, -9.81)
    pybullet.setPhysicsEngineParameter(fixedTimeStep=DT, numSolverIterations=iterations)
    floor = pybullet.createMultiBody(0, pybullet.createCollisionShape(pybullet.GEOM_PLANE))
    pybullet.changeDynamics(floor, -1, lateralFriction=1)  # Bullet multiplies the two frictions.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "crawler.urdf"
        path.write_text(urdf())
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE
        body: int = pybullet.loadURDF(str(path), (0, 0, HEIGHT), flags=flags)
    for link in range(-1, JOINTS):
        pybullet.changeDynamics(
            body, link, lateralFriction=FRICTION, linearDamping=0, angularDamping=0
        )
    pybullet.setJointMotorControlArray(
        body, range(JOINTS), pybullet.VELOCITY_CONTROL, forces=[0] * JOINTS
    )
    return body


def bullet_state(body: int) -> tuple[Floats, Floats]:
    position, turn = pybullet.getBasePositionAndOrientation(body)
    velocity, spin = pybullet.getBaseVelocity(body)
    joints = np.array([state[:2] for state in pybullet.getJointStates(body, range(JOINTS))])
    own_spin = spin @ np.reshape(pybullet.getMatrixFromQuaternion(turn), (3, 3))
    return np.r_[position, turn[3], turn[:3], joints[:, 0]], np.r_[velocity, own_spin, joints[:, 1]]


def play_bullet(torques: Floats, hold: int, iterations: int) -> Record:
    """Plays torques. Only the steps are timed, and not the calls that set the torques."""
    if not pybullet.isConnected():
        pybullet.connect(pybullet.DIRECT)
    body, states, seconds = open_bullet(iterations), [], 0.0
    for row in torques:
        for _ in range(hold):
            before = bullet_state(body)
            pybullet.setJointMotorControlArray(
                body, range(JOINTS), pybullet.TORQUE_CONTROL, forces=row
            )
            start = time.perf_counter()
            pybullet.stepSimulation()
            seconds += time.perf_counter() - start
        states.append((*before, bullet_state(body)[1]))
    qpos, qvel, after = map(np.array, zip(*states, strict=True))
    return Record(qpos, qvel, after, len(torques) * hold / seconds)
