"""Times training loops against MuJoCo: hands, meshes and rough terrain, with resets and readings.

Each action writes the controls, takes some steps, and reads the sensors and the bodies' positions.
Every world is reset once in an episode, at its own time. MuJoCo plays the same episodes in its
`rollout`, and pays for no reset or reading.

A further task is a JSON file with `hold` steps to an action and `actions` to an episode. It may
name its `scene` (scene.xml), `keyframe` (the first) and `dt`. Controls are drawn around the
keyframe's: they take a random `walk` with steps up to that size, or `jitter` by up to that much, or
cover a `share` of each range. A file starts.txt beside it may give a qpos for each of 128 worlds.
"""

import json
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mujoco
import mujoco.rollout
import numpy as np

import stiction
import task_scenes
from figures import Figure, Floats, Setup, open_scene, seconds_of
from workload import HOLD, Workload

WORLDS, MUJOCO_WORLDS, ROUNDS = 128, 16, 7
INSTRUCTION_SETS = {"avx512": "AVX-512", "avx2": "AVX2"}
SCAN_SHAPE, SCAN_SPACING = (20, 10), 0.1  # rays, and m


@dataclass
class Task:
    name: str
    scene: Path
    theirs: Any
    hold: int
    qpos: Floats  # [worlds, nq]
    ctrl: Floats  # [worlds, actions, nu]


def make_task(name: str, scene: Path, settings: dict[str, Any]) -> Task:
    work, actions = Workload(scene, settings.get("share", 0)), settings["actions"]
    model, qpos = work.theirs, work.qpos
    model.opt.timestep = settings.get("dt", model.opt.timestep)
    if "share" in settings:
        ctrl = work.controls(WORLDS, actions * HOLD)
    else:
        key = model.key(settings.get("keyframe", 0))
        draws = np.random.default_rng(0).uniform(-1, 1, (WORLDS, actions, model.nu))
        qpos = key.qpos
        ctrl = key.ctrl + settings.get("jitter", 0) * draws
        ctrl += settings.get("walk", 0) * np.cumsum(draws, axis=1)
        limited = model.actuator_ctrllimited.astype(bool)
        ctrl[..., limited] = np.clip(ctrl[..., limited], *model.actuator_ctrlrange[limited].T)
    return Task(name, scene, model, settings["hold"], np.tile(qpos, (WORLDS, 1)), ctrl)


def own_tasks(folder: Path) -> Iterator[Task]:
    hands = (task_scenes.hand_of_boxes, task_scenes.hand_of_cylinders, task_scenes.hand_of_meshes)
    for write in (*hands, task_scenes.rough_terrain):
        scene = folder / f"{write.__name__}.xml"
        scene.write_text(write())
        settings = {"hold": 5, "actions": 50, "jitter": 0.3}
        task = make_task(write.__name__.replace("_", " ").capitalize(), scene, settings)
        if write not in hands:
            reach = 0.45 * task_scenes.FIELDS_A_SIDE * task_scenes.FIELD_WIDTH
            task.qpos[:, :2] = np.random.default_rng(1).uniform(-reach, reach, (WORLDS, 2))
        yield task


def read_task(path: Path) -> Task:
    settings = json.loads(path.read_text())
    task = make_task(path.parent.name, path.parent / settings.get("scene", "scene.xml"), settings)
    if path.with_name("starts.txt").exists():
        task.qpos = np.loadtxt(path.with_name("starts.txt"))
    return task


def play(task: Task, batch: stiction.Batch, observe: Callable[[], None] = lambda: None) -> None:
    actions, worlds = task.ctrl.shape[1], np.arange(WORLDS)
    for action in range(actions):
        progress = (action + worlds * actions // WORLDS) % actions
        if not progress.all():
            batch.reset(progress == 0, qpos=task.qpos)
        batch.ctrl = task.ctrl[worlds, progress]
        batch.step(task.hold)
        observe()
        if not np.isfinite(batch.sensordata.sum() + batch.xpos.sum()) or batch.status.any():
            raise SystemExit(f"{task.name}: a world failed")


def play_in_mujoco(task: Task) -> None:
    some, model = slice(None, None, WORLDS // MUJOCO_WORLDS), task.theirs
    states = np.pad(task.qpos[some], ((0, 0), (1, model.nv + model.na)))
    ctrl = task.ctrl[some].repeat(task.hold, axis=1)
    mujoco.rollout.rollout(model, mujoco.MjData(model), states, ctrl)


def scan_over_step(task: Task, batch: stiction.Batch) -> float:
    """Casts a grid of rays down around each robot after each action, at the ground's groups."""
    grid = SCAN_SPACING * (np.indices(SCAN_SHAPE).reshape(2, -1).T - np.divide(SCAN_SHAPE, 2))
    offsets = np.pad(grid, ((0, 0), (0, 1)), constant_values=2).astype("f")
    down, heights = np.zeros((WORLDS, *offsets.shape), "f"), np.zeros((WORLDS, len(grid)), "f")
    down[..., 2] = -1
    steps, model = task.ctrl.shape[1] * task.hold, task.theirs
    groups = set(model.geom_group[model.body_weldid[model.geom_bodyid] == 0].tolist())
    scans, episodes = [], []

    def scan() -> None:
        origins = batch.qpos[:, None, :3] + offsets
        scans.append(seconds_of(lambda: batch.raycast(origins, down, groups=groups, out=heights)))

    for _ in range(ROUNDS):
        play(task, batch, scan)
        episodes.append(seconds_of(play, task, batch))
    return float(np.median(scans) / (np.median(episodes) / steps))


def open_batches(task: Task) -> Iterator[tuple[str, stiction.Batch]]:
    """Opens the task for each instruction set that this machine and build have."""
    model = stiction.Model.load(task.scene)
    for simd, label in INSTRUCTION_SETS.items():
        try:
            batch = open_scene(model, WORLDS, simd=simd, dt=task.theirs.opt.timestep)
        except stiction.Error:
            continue
        batch.reset(qpos=task.qpos)
        play(task, batch)
        yield label, batch


def measure_task(task: Task) -> Figure:
    row: dict[str, Any] = {"Dofs": task.theirs.nv}
    batches = dict(open_batches(task))
    rounds = np.array(
        [
            [seconds_of(play_in_mujoco, task) * WORLDS / MUJOCO_WORLDS]
            + [seconds_of(play, task, batch) for batch in batches.values()]
            for _ in range(ROUNDS)
        ]
    )
    for column, label in enumerate(batches, 1):
        row[f"{label} (times MuJoCo)"] = np.median(rounds[:, 0] / rounds[:, column])
    for batch in list(batches.values())[:1]:
        totals = batch.statistics()
        row["Contacts"] = batch.ncon.mean()
        row["Missed steps (%)"] = 100 * totals.unconverged_steps / totals.world_steps
        if task.theirs.nhfield:
            row["Scan of 200 rays (times a step)"] = scan_over_step(task, batch)
    return Figure(task.name, row, table="Task")


def measure(setup: Setup) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        yield from map(measure_task, own_tasks(Path(folder)))
    yield from map(measure_task, map(read_task, setup.tasks))
