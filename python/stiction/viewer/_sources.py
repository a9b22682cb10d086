"""Where the frames come from."""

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
"""Of one world: time, qpos, and as many of the other SHOWN arrays as are known."""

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
        """`world` is a place in `worlds`."""


class History:
    """The latest frames of some of a batch's worlds."""

    def __init__(self, batch: Batch, worlds: Sequence[int], frames: int) -> None:
        if not len(worlds) or not all(0 <= world < batch.worlds for world in worlds):
            raise ValueError(f"worlds must be from 0 to {batch.worlds - 1}, not {list(worlds)}")
        self.model, self.worlds, self._batch = batch.model, worlds, batch
        self._frames: deque[Frame] = deque(maxlen=frames)
        self._turn = threading.Lock()
        self.capture()

    def capture(self) -> None:
        arrays = {n: np.asarray(self._batch.array(n))[list(self.worlds)] for n in ("time", *SHOWN)}
        listed = np.asarray(self._batch.ncon).max()
        arrays |= {n: arrays[n][:, :listed].copy() for n in CONTACTS}
        with self._turn:
            self._frames.append(arrays)

    def __len__(self) -> int:
        return len(self._frames)

    def time(self, index: int) -> float:
        """Worlds' own clocks restart with each episode, so this counts frames."""
        with self._turn:
            steps = self._frames[min(1, len(self) - 1)]["time"] - self._frames[0]["time"]
        return index * max(float(steps.max()), self.model.timestep)

    def frame(self, index: int, world: int) -> Frame:
        with self._turn:
            return {name: array[world] for name, array in self._frames[index].items()}


class Recording:
    """A file from `stiction run --out`."""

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
        if self._probe:  # the forces were not recorded, but follow from what was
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
