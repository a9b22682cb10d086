"""Supplies frames from a live batch or from a recorded file."""

import threading
from collections import deque
from collections.abc import Container, Sequence
from typing import Any, Protocol

import h5py
import numpy as np
from numpy.typing import NDArray

from stiction._batch import Batch
from stiction._model import Model, PathLike
from stiction.errors import ArgumentError, FileError

Frame = dict[str, NDArray[Any]]
"""A frame holds one world's time, its qpos, and whichever other SHOWN arrays are known."""

CONTACTS = ("contact_geom", "contact_pos", "contact_force")
SHOWN = ("qpos", "mocap_pos", "mocap_quat", *CONTACTS)
_KNOWN_FORMAT = 1


def has_contacts(arrays: Container[str]) -> bool:
    return all(name in arrays for name in CONTACTS)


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


class Recording:
    """Reads frames from a file that `stiction run --out` wrote."""

    def __init__(self, path: PathLike, model: Model) -> None:
        self._file, self.model = open_recording(path), model
        if self._file.attrs["model_hash"] != model.hash:
            raise ArgumentError(f"{path} is of another model, or of other options to load it with")
        self._times = self._file["time"][: self._file["qpos"].shape[1]]
        first = int(self._file.attrs["first_world"])
        self.worlds: Sequence[int] = range(first, first + len(self._file["qpos"]))
        self._probe = None
        if not has_contacts(self._file) and ("ctrl" in self._file or not model.nu) and not model.na:
            self._probe = Batch(
                model, backend="cpu", dt=self._file.attrs["timestep"], iterations=500
            )

    def __len__(self) -> int:
        return len(self._times)

    def time(self, index: int) -> float:
        return float(self._times[index])

    def frame(self, index: int, world: int) -> Frame:
        names = [name for name in (*SHOWN, "qvel", "ctrl") if name in self._file]
        frame = {name: self._file[name][world, index] for name in names} | {
            "time": self._times[index]
        }
        if self._probe:  # The forces were not recorded, so they are solved again.
            self._probe.reset()
            for name in frame.keys() & {"qpos", "qvel", "ctrl", "mocap_pos", "mocap_quat"}:
                setattr(self._probe, name, frame[name])
            self._probe.forward()
            frame |= {name: self._probe.array(name)[0] for name in CONTACTS}
        return frame


def open_recording(path: PathLike) -> Any:
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        raise FileError(f"{path}: cannot read it as an HDF5 file") from error
    if file.attrs.get("format") != "stiction trajectory" or not len(file.get("time", ())):
        raise FileError(f"{path}: this is not a trajectory from `stiction run --out`")
    if file.attrs["format_version"] > _KNOWN_FORMAT:
        raise FileError(f"{path}: the trajectory is from a later version")
    return file
