"""Implements `stiction render`."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np

from stiction._batch import Batch
from stiction._framing import fit_to_poses
from stiction._images import FreeCamera
from stiction._model import Floats, Kind, Model
from stiction._recording import Recording, open_source
from stiction._renderer import Image, Pose, Renderer, poses_of, world_of
from stiction._simulate import simulate
from stiction._video_files import EXTENSIONS, check_video, replacing, write_png, write_video
from stiction.errors import ArgumentError

_SCENE_SECONDS = 10.0
_MAX_FRAMES = 1_000_000
_WORLD_FAILED = 3


class _Motion(NamedTuple):
    poses: Sequence[Pose]
    has_failed: bool = False


class _RecordedPoses(Sequence[Pose]):
    """Reads each pose when it is needed, since a recording may not fit in memory."""

    def __init__(self, recording: Recording, world: int, frames: list[int]) -> None:
        self._recording, self._world, self._frames = recording, world, frames

    def __len__(self) -> int:
        return len(self._frames)

    @overload
    def __getitem__(self, index: int) -> Pose: ...
    @overload
    def __getitem__(self, index: slice) -> list[Pose]: ...
    def __getitem__(self, index: int | slice) -> Pose | list[Pose]:
        if isinstance(index, slice):
            return [self[k] for k in range(len(self))[index]]
        return self._recording.pose(self._frames[index], self._world)


def _is_video(arguments: argparse.Namespace) -> bool:
    return Path(arguments.out).suffix.lower() != ".png"


def _frame_times(arguments: argparse.Namespace, seconds: float) -> Floats:
    interval = arguments.speed / arguments.fps
    if (count := max(round(seconds / interval), 1)) > _MAX_FRAMES:
        raise ArgumentError(f"the video would have {count:,} frames; the most is {_MAX_FRAMES:,}")
    times: Floats = interval * np.arange(count, dtype=float)
    return times


def _with_progress(verb: str, count: int) -> Iterator[int]:
    """Counts the frames, and shows the count on a terminal."""
    is_shown = count > 1 and sys.stderr.isatty()
    for index in range(count):
        if is_shown:
            print(f"\r{verb} frame {index + 1} of {count}", end="", file=sys.stderr, flush=True)
        yield index
    if is_shown:
        print("\r\033[K", end="", file=sys.stderr, flush=True)


def _simulated(model: Model, arguments: argparse.Namespace) -> _Motion:
    if _is_video(arguments):
        seconds = _SCENE_SECONDS if arguments.seconds is None else arguments.seconds
        times = _frame_times(arguments, seconds)
    else:
        times = np.array([(arguments.seconds or 0) if arguments.time is None else arguments.time])
    batch = Batch(model, keyframe=arguments.keyframe, threads=arguments.threads)
    stops = (round(times[k] / model.timestep) for k in _with_progress("simulating", len(times)))
    steps = simulate(batch, [arguments.world or 0], stops, arguments.ctrl_noise, arguments.seed)
    poses = [world_of(poses_of(batch), 0) for _ in steps]
    return _Motion(poses, bool(np.asarray(batch.status)[0]))


def _recorded(recording: Recording, arguments: argparse.Namespace) -> _Motion:
    worlds, recorded = recording.worlds, recording.times
    world = worlds[0] if arguments.world is None else arguments.world
    if world not in worlds:
        raise ArgumentError(
            f"{arguments.source} has the worlds {worlds[0]} to {worlds[-1]}, not {world}"
        )
    first, last = recorded[0], recorded[-1]
    if _is_video(arguments):
        limit = np.inf if arguments.seconds is None else arguments.seconds
        times = first + _frame_times(arguments, min(last - first, limit))
    else:
        time = first + (arguments.seconds or 0) if arguments.time is None else arguments.time
        slop = recording.model.timestep / 2
        if not first - slop <= time <= last + slop:
            raise ArgumentError(
                f"{arguments.source} runs from {first:g} to {last:g} s, not {time:g}"
            )
        times = np.array([time])
    nearest = np.interp(times, recorded, np.arange(len(recorded))).round().astype(int)
    return _Motion(_RecordedPoses(recording, worlds.index(world), nearest.tolist()))


def _name_or_index(model: Model, kind: Kind, word: str) -> int:
    is_index = word.isdecimal() and word not in model.names(kind)
    return model.find(kind, int(word) if is_index else word)


def _free_camera(
    renderer: Renderer, poses: Sequence[Pose], track: int | None, arguments: argparse.Namespace
) -> FreeCamera:
    is_fixed = arguments.no_track or (arguments.lookat is not None and track is None)
    camera = fit_to_poses(
        renderer,
        poses,
        arguments.width / arguments.height,
        arguments.azimuth,
        arguments.elevation,
        False if is_fixed else track,
    )
    lookat = camera.lookat if arguments.lookat is None else arguments.lookat
    return replace(camera, lookat=lookat, distance=arguments.distance or camera.distance)


def _images(
    renderer: Renderer, poses: Sequence[Pose], camera: int | FreeCamera, size: tuple[int, int]
) -> Iterator[Image]:
    for index in _with_progress("drawing", len(poses)):
        renderer.set_pose(poses[index])
        yield renderer.draw(camera, *size)


def _refuse_inputs(out: Path, inputs: Iterable[str]) -> None:
    if out.exists() and any(os.path.exists(path) and out.samefile(path) for path in inputs):
        raise ArgumentError(f"{out} is an input, so --out must name another file")


def render(arguments: argparse.Namespace) -> int:
    """Writes the image or the video, and returns the exit status."""
    out, size = Path(arguments.out), (arguments.width, arguments.height)
    extension = out.suffix.lower()
    with replacing(out) as draft:
        _refuse_inputs(out, [arguments.source])
        if extension not in EXTENSIONS:
            raise ArgumentError(f"{out}: the name must end in one of {', '.join(EXTENSIONS)}")
        if _is_video(arguments):
            check_video(extension, *size, arguments.fps)
        source = open_source(arguments)
        model = source if isinstance(source, Model) else source.model
        _refuse_inputs(out, model._core.files())
        camera: int | FreeCamera | None = None
        if arguments.camera is not None:
            camera = _name_or_index(model, "camera", arguments.camera)
        track = None if arguments.track is None else _name_or_index(model, "body", arguments.track)
        renderer = Renderer(
            model,
            groups=arguments.groups,
            shadows=not arguments.no_shadows,
            supersampling=arguments.supersampling,
            threads=arguments.threads,
        )
        if isinstance(source, Model):
            motion = _simulated(source, arguments)
        else:
            motion = _recorded(source, arguments)
        if camera is None:
            camera = _free_camera(renderer, motion.poses, track, arguments)
        images = _images(renderer, motion.poses, camera, size)
        if _is_video(arguments):
            write_video(draft, extension, images, arguments.fps)
        else:
            write_png(draft, next(images))
        # A texture is not known to be an input until it has been drawn.
        _refuse_inputs(out, model._core.files())
    if motion.has_failed:
        print(f"the world failed, so it stands still at the end of {out}", file=sys.stderr)
    return _WORLD_FAILED if motion.has_failed else 0
