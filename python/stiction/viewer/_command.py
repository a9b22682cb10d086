"""Implements `python -m stiction view`."""

import argparse
import contextlib
import math
import sys

from stiction._batch import Batch
from stiction._model import Model
from stiction._recording import open_source
from stiction._simulate import simulate
from stiction.viewer._player import Player
from stiction.viewer._sources import History

_FRAME_SECONDS = 0.02


def _simulated(model: Model, arguments: argparse.Namespace) -> History:
    batch = Batch(model, arguments.worlds, keyframe=arguments.keyframe)
    hold = max(round(_FRAME_SECONDS / model.timestep), 1)
    frames = math.ceil(arguments.seconds / (hold * model.timestep))
    worlds, stops = range(batch.worlds), range(hold, (frames + 1) * hold, hold)
    history = History(batch, worlds, frames + 1)
    for _ in simulate(batch, worlds, stops, arguments.ctrl_noise, arguments.seed):
        history.capture()
    return history


def view(arguments: argparse.Namespace) -> None:
    source = open_source(arguments)
    frames = _simulated(source, arguments) if isinstance(source, Model) else source
    with Player(frames, arguments.host, arguments.port, live=False) as player:
        print(f"open {player.url}, and end with Ctrl-C", file=sys.stderr, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            player.wait()
