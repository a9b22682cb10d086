"""Implements `python -m stiction view`."""

import argparse
import contextlib
import math
import sys

import h5py
import numpy as np

from stiction._batch import Batch
from stiction._model import LoadOptions, Model
from stiction.errors import FileError
from stiction.viewer._player import Player
from stiction.viewer._sources import History, Recording, Source, open_recording

_FRAME_SECONDS = 0.02
_FRAMES_PER_CONTROL = 10


def _simulate(model: Model, arguments: argparse.Namespace) -> History:
    batch = Batch(model, arguments.worlds, keyframe=arguments.keyframe)
    hold = max(round(_FRAME_SECONDS / model.timestep), 1)
    frames = math.ceil(arguments.seconds / (hold * model.timestep))
    history, center = History(batch, range(batch.worlds), frames + 1), np.array(batch.ctrl)
    widths = np.ptp(model.actuator_ctrlrange, axis=1)
    amplitude, random = (
        arguments.ctrl_noise * np.where(widths > 0, widths / 2, 1),
        np.random.default_rng(arguments.seed),
    )
    for frame in range(frames):
        if frame % _FRAMES_PER_CONTROL == 0:
            batch.ctrl = center + amplitude * random.uniform(-1, 1, center.shape)
        batch.step(hold)
        history.capture()
    return history


def _open_source(arguments: argparse.Namespace) -> Source:
    given = vars(arguments).items()
    options = {name: value for name, value in given if name in LoadOptions.__annotations__}
    if not h5py.is_hdf5(arguments.source) and not arguments.source.endswith(".h5"):
        return _simulate(Model.load(arguments.source, **options), arguments)
    with open_recording(arguments.source) as file:
        named = arguments.model or file.attrs["model"]
    try:
        model = Model.load(named, **options)
    except FileError as error:
        raise FileError(f"{error}; --model names the model of {arguments.source}") from error
    return Recording(arguments.source, model)


def view(arguments: argparse.Namespace) -> None:
    with Player(_open_source(arguments), arguments.host, arguments.port, live=False) as player:
        print(f"open {player.url}, and end with Ctrl-C", file=sys.stderr, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            player.wait()
