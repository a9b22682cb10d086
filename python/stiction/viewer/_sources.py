"""Supplies frames from a live batch or from a recorded file."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from stiction._batch import Batch
from stiction._model import Model
from stiction._recording import CONTACTS, SHOWN, Frame, Recording, has_contacts

__all__ = ["CONTACTS", "Frame", "History", "Recording", "Source", "has_contacts"]


class Source(Protocol):
    model: Model
    worlds: Sequence[int]

    def __len__(self) -> int: ...
    def time(self, index: int) -> float: ...
    def frame(self, index: int, world: int) -> Frame:
        """Returns one frame. `world` is an index into `worlds`."""


class History:
    """Keeps the latest frames of some of a batch's worlds."""

    def __init__(self, batch: Batch, worlds: Sequence[int], frames: int) -> None:
        if not len(worlds) or not all(0 <= world < batch.worlds for world in worlds):
            raise ValueError(f"worlds must be from 0 to {batch.worlds - 1}, not {list(worlds)}")
        self.model, self.worlds, self._batch = batch.model, worlds, batch
        self._frames: deque[Frame] = deque(maxlen=frames)
        self._lock = threading.Lock()
        self.capture()

    def capture(self) -> None:
        arrays = {n: np.asarray(self._batch.array(n))[list(self.worlds)] for n in ("time", *SHOWN)}
        listed = np.asarray(self._batch.ncon).max()
        arrays |= {n: arrays[n][:, :listed].copy() for n in CONTACTS}
        with self._lock:
            self._frames.append(arrays)

    def __len__(self) -> int:
        return len(self._frames)

    def time(self, index: int) -> float:
        """Derives the time from the index, since a world's clock restarts with each episode."""
        with self._lock:
            steps = self._frames[min(1, len(self) - 1)]["time"] - self._frames[0]["time"]
        return index * max(float(steps.max()), self.model.timestep)

    def frame(self, index: int, world: int) -> Frame:
        with self._lock:
            return {name: array[world] for name, array in self._frames[index].items()}
