"""Measures creep where friction should hold: a cube on a slope of 20 degrees, and a cube in a pinch
of 1.5 times the force that it needs. The friction is 0.5, and the step is 2 ms."""

from collections.abc import Iterator

import mujoco
import numpy as np

import stiction
from figures import Figure, Setup, open_scene, seconds_of

SETTLING_STEPS, STEPS, GRAVITY, SLOPE = 100, 5000, 9.81, np.radians(20)
CUBE = '<body pos="0 0 .05"><freejoint/><geom size=".05 .05 .05" mass="1"/></body>'
JAW = (
    '<body pos="{} 0 .05"><joint type="slide" axis="{} 0 0"/>'
    '<geom size=".01 .1 .2" mass=".2"/></body>'
)
SCENES = {
    "Creep on a slope (mm)": (
        f'<geom type="plane" size="0 0 1"/>{CUBE}',
        f"{GRAVITY * np.sin(SLOPE)} 0 {-GRAVITY * np.cos(SLOPE)}",
    ),
    "Slip from a pinch (mm)": (
        CUBE + JAW.format(-0.06, 1) + JAW.format(0.06, -1),
        f"0 0 {-GRAVITY}",
    ),
}
ELLIPTIC = 'cone="elliptic" impratio="10"'
NOSLIP = f'{ELLIPTIC} noslip_iterations="10" noslip_tolerance="0"'
THEIRS = {
    "MuJoCo": ("", ""),
    "MuJoCo, elliptic": (ELLIPTIC, ""),
    "MuJoCo, noslip": (NOSLIP, ""),
    "MuJoCo, primalnoslip": (NOSLIP, '<flag primalnoslip="enable"/>'),
}


def text_of(scene: str, options: str = "", flags: str = "") -> str:
    bodies, gravity = SCENES[scene]
    return (
        f'<mujoco><option gravity="{gravity}" {options}>{flags}</option>'
        '<default><geom type="box" friction=".5"/></default>'
        f"<worldbody>{bodies}</worldbody></mujoco>"
    )


def ours(scene: str) -> tuple[float, float]:
    """Returns the cube's travel, and the time that the steps took."""
    batch = open_scene(stiction.Model.from_string(text_of(scene)))
    batch.qfrc_applied[0, 6:] = 1.5 * GRAVITY
    batch.step(SETTLING_STEPS)
    start = batch.qpos[0, :3].astype(float)
    seconds = seconds_of(batch.step, STEPS)
    return float(np.linalg.norm(batch.qpos[0, :3] - start)), seconds


def theirs(scene: str, options: str, flags: str) -> tuple[float, float]:
    model = mujoco.MjModel.from_xml_string(text_of(scene, options, flags))
    data = mujoco.MjData(model)
    data.qfrc_applied[6:] = 1.5 * GRAVITY
    mujoco.mj_step(model, data, SETTLING_STEPS)
    start = data.qpos[:3].copy()
    seconds = seconds_of(mujoco.mj_step, model, data, STEPS)
    return float(np.linalg.norm(data.qpos[:3] - start)), seconds


def measure(setup: Setup) -> Iterator[Figure]:
    runs = {"Stiction": [ours(scene) for scene in SCENES]}
    runs |= {name: [theirs(scene, *own) for scene in SCENES] for name, own in THEIRS.items()}
    for engine, own in runs.items():
        cells = {scene: 1e3 * travel for scene, (travel, _) in zip(SCENES, own, strict=True)}
        yield Figure(engine, {**cells, "Step on the slope (µs)": 1e6 * own[0][1] / STEPS}, "Engine")
