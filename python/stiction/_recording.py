"""Reads the files that `stiction run --out` writes, for the commands that show them."""

import argparse
from collections.abc import Container, Sequence
from functools import cached_property
from typing import Any

import h5py
from numpy.typing import NDArray

from stiction._batch import Batch
from stiction._model import LoadOptions, Model, PathLike
from stiction._renderer import POSE_ARRAYS
from stiction.errors import ArgumentError, FileError

Frame = dict[str, NDArray[Any]]
"""A frame holds one world's time, its qpos, and whichever other SHOWN arrays are known."""

CONTACTS = ("contact_geom", "contact_pos", "contact_force")
SHOWN = (*POSE_ARRAYS, *CONTACTS)
_KNOWN_FORMAT = 1


def has_contacts(arrays: Container[str]) -> bool:
    return all(name in arrays for name in CONTACTS)


class Recording:
    """Reads frames from a file that `stiction run --out` wrote."""

    def __init__(self, path: PathLike, model: Model) -> None:
        self._file, self.model = open_recording(path), model
        if self._file.attrs["model_hash"] != model.hash:
            raise ArgumentError(f"{path} is of another model, or of other options to load it with")
        self.times = self._file["time"][: self._file["qpos"].shape[1]]
        first = int(self._file.attrs["first_world"])
        self.worlds: Sequence[int] = range(first, first + len(self._file["qpos"]))

    @cached_property
    def _probe(self) -> Batch | None:
        file, model = self._file, self.model
        if has_contacts(file) or ("ctrl" not in file and model.nu) or model.na:
            return None
        return Batch(model, backend="cpu", dt=file.attrs["timestep"], iterations=500)

    def __len__(self) -> int:
        return len(self.times)

    def time(self, index: int) -> float:
        return float(self.times[index])

    def pose(self, index: int, world: int) -> Frame:
        return {name: self._file[name][world, index] for name in POSE_ARRAYS if name in self._file}

    def frame(self, index: int, world: int) -> Frame:
        names = [name for name in (*SHOWN, "qvel", "ctrl") if name in self._file]
        frame = {name: self._file[name][world, index] for name in names} | {
            "time": self.times[index]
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


def open_source(arguments: argparse.Namespace) -> Model | Recording:
    """Opens the scene or the recording that a command names."""
    given = vars(arguments).items()
    options = {name: value for name, value in given if name in LoadOptions.__annotations__}
    if not h5py.is_hdf5(arguments.source) and not arguments.source.endswith(".h5"):
        return Model.load(arguments.source, **options)
    with open_recording(arguments.source) as file:
        named = arguments.model or file.attrs["model"]
    try:
        model = Model.load(named, **options)
    except FileError as error:
        raise FileError(f"{error}; --model names the model of {arguments.source}") from error
    return Recording(arguments.source, model)
