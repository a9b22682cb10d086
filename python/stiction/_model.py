import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from math import prod
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypedDict, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stiction import _core
from stiction._compiled import Fields, addresses_of, fields_of
from stiction._migrations import migrate_1_0_file, migrate_1_6_file
from stiction._names import unknown
from stiction._operands import check_names, host_array, to_read
from stiction._program import scenes
from stiction.errors import FileError, ModelWarning

# The kinds are in the order of stx_object.
Kind = Literal[
    "body",
    "joint",
    "geom",
    "actuator",
    "keyframe",
    "site",
    "tendon",
    "sensor",
    "equality",
    "pair",
    "camera",
    "mesh",
    "light",
    "material",
    "texture",
]
PathLike = str | os.PathLike[str]
Floats = NDArray[np.float64]
_COUNTS = [
    "nbody",
    "njnt",
    "ngeom",
    "nactuator",
    "nkey",
    "nsite",
    "ntendon",
    "nsensor",
    "neq",
    "npair",
    "ncam",
    "nmesh",
    "nlight",
    "nmat",
    "ntex",
]
_WARNINGS, _IGNORED, _SOFT, _UNSEEN = 0, 1, 2, 3


class LoadOptions(TypedDict, total=False):
    """These options control how a model is read. All but the first two apply only to URDF."""

    skip_unsupported: bool
    """Leaves out unsupported features with a warning, instead of refusing them."""
    all_meshes: bool
    """Also loads the meshes that no geom needs, so that `geom_dataid` can choose them."""
    floating_base: bool
    """Puts the root link on a free joint."""
    floor: bool
    """Adds the plane z = 0, and starts the robot above it."""
    actuators: Literal["none", "motor", "position"] | None
    """The actuator of each joint that mimics no other."""
    kp: float | None
    """The stiffness of the position servos, which is 100 by default."""
    kv: float | None
    """The damping of the position servos, which is critical by default."""
    package_path: PathLike | Sequence[PathLike] | None
    """The folders to search for packages."""


class State(TypedDict, total=False):
    qpos: ArrayLike | None
    qvel: ArrayLike | None
    ctrl: ArrayLike | None
    act: ArrayLike | None
    mocap_pos: ArrayLike | None
    mocap_quat: ArrayLike | None


class _LoadArguments(NamedTuple):
    """These arguments load a model again when it is unpickled."""

    source: bytes
    is_text: bool
    options: dict[str, Any]
    files: dict[bytes, bytes]


class _CompiledArguments(NamedTuple):
    """These arguments build a compiled model again when it is unpickled."""

    fields: Fields
    options: dict[str, Any]


def _plain_options(options: LoadOptions) -> dict[str, Any]:
    check_names(options, LoadOptions.__annotations__)
    plain: dict[str, Any] = {k: int(v) if isinstance(v, bool) else v for k, v in options.items()}
    given = options.get("package_path") or []
    folders = [str(f) for f in ([given] if isinstance(given, str | os.PathLike) else given)]
    # The folders are stored, so that a worker on another machine searches the same ones.
    folders.append(os.environ.get("ROS_PACKAGE_PATH", ""))
    folders += [f"{p}/share" for p in os.environ.get("AMENT_PREFIX_PATH", "").split(":") if p]
    return plain | {"package_path": ":".join(folders)}


class _Stamp(NamedTuple):
    """A stamp tells where a file is, whatever the working directory, and whether it has changed."""

    path: str
    modified: int
    size: int


def _stamp(path: str) -> _Stamp | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    absolute = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    return _Stamp(absolute, stat.st_mtime_ns, stat.st_size)


def kind_number(kind: Kind) -> int:
    if kind not in get_args(Kind):
        raise ValueError(unknown("kind", kind, get_args(Kind)))
    return get_args(Kind).index(kind)


class Model:
    """A model describes what is simulated, and never changes.

    Create one with `load`, `from_string` or `from_mujoco`. Its sizes and its arrays, such as
    `qpos0` and `body_mass`, are attributes with MuJoCo's names, which `dir(model)` lists. A pickled
    model carries its files, so it opens on machines that do not have them.
    """

    nq: int
    """The number of position coordinates."""
    nv: int
    """The number of degrees of freedom."""
    na: int
    """The number of actuator activations."""
    nu: int
    """The number of controls."""
    nactuator: int
    """The number of actuators. It equals `nu`, unless a PID controller has several inputs."""
    nbody: int
    """The number of bodies, including the world body."""
    nmocap: int
    """The number of mocap bodies."""
    njnt: int
    """The number of joints."""
    ngeom: int
    """The number of geoms."""
    nsite: int
    """The number of sites."""
    nsensordata: int
    """The number of sensor readings."""
    nkey: int
    """The number of keyframes."""
    timestep: float
    """The default time step, in seconds."""

    def __init__(self, arguments: _LoadArguments | _CompiledArguments, quiet: bool = False) -> None:
        if isinstance(arguments, _CompiledArguments):
            core = _core.Model.from_arrays(addresses_of(arguments.fields), arguments.options)
        elif not isinstance(arguments, _LoadArguments):
            raise TypeError("a model comes from Model.load, from_string or from_mujoco")
        elif b"\0" in arguments.source:
            raise ValueError("a model's path or text cannot hold a null character")
        else:
            core = _core.Model.load(*arguments)
        stamps = {path: _stamp(path) for path in core.files()}
        vars(self).update(_core=core, _arguments=arguments, _stamps=stamps, _warned=set())
        for note in [] if quiet else core.notes(_WARNINGS):
            warnings.warn(note, ModelWarning, stacklevel=3)

    _core: _core.Model
    _arguments: _LoadArguments | _CompiledArguments
    _stamps: dict[str, _Stamp | None]
    _warned: set[str]

    def _warn_of_unseen(self, stacklevel: int) -> None:
        """Warns once of each mesh or texture that could not be read.

        `stacklevel` counts from the caller, as it would in a call of `warnings.warn` there.
        """
        for note in self._core.notes(_UNSEEN):
            if note not in self._warned:
                self._warned.add(note)
                warnings.warn(note, ModelWarning, stacklevel=stacklevel + 1)

    def _trimesh(self, index: int, quantity: str) -> NDArray[np.float32]:
        """Returns a quantity of `stx_model_trimesh`, with a row for each triangle."""
        values = np.empty(self._core.trimesh(index, quantity, 0, 0), np.float32)
        self._core.trimesh(index, quantity, values.ctypes.data, values.size)
        return values.reshape(
            {"texcoords": (-1, 3, 2), "colors": (-1, 3)}.get(quantity, (-1, 3, 3))
        )

    def _texture(self, index: int) -> NDArray[np.uint8] | None:
        """Returns a texture's RGBA texels [faces, height, width, 4], or None if it has none."""
        texels: NDArray[np.int32] | None = self._core.texture(index)
        if texels is None:
            return None
        texels.flags.writeable = False
        return texels[..., None].view(np.uint8)

    @classmethod
    def load(cls, path: PathLike, **options: Unpack[LoadOptions]) -> Self:
        """Reads an MJCF or URDF file, or the bundled scene with this name."""
        found = scenes().get(path) if isinstance(path, str) else None
        if not found and isinstance(path, str) and path.isidentifier() and not Path(path).exists():
            raise FileError(f"{path}: cannot read the file, and {unknown('scene', path, scenes())}")
        absolute = os.fsencode(found or Path(path).absolute())
        return cls(_LoadArguments(absolute, False, _plain_options(options), {}))

    @classmethod
    def from_string(
        cls, text: str, assets: Mapping[str, bytes] | None = None, **options: Unpack[LoadOptions]
    ) -> Self:
        """Reads a model from text.

        Files that the text names are looked up in `assets`, and then in the working directory.
        """
        files = {os.fsencode(name): bytes(content) for name, content in (assets or {}).items()}
        return cls(_LoadArguments(text.encode(), True, _plain_options(options), files))

    @classmethod
    def from_mujoco(cls, spec: Any, **options: Unpack[LoadOptions]) -> Self:
        """Copies a `mujoco.MjModel` with its present edits, or compiles a `mujoco.MjSpec`.

        An `MjModel`'s `tex_data` and texture coordinates are not copied until they are first drawn.
        """
        return cls(_CompiledArguments(fields_of(spec), _plain_options(options)))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._core.array_names():
            value = self._core.array(name)
            value.flags.writeable = False
            value = value if value.ndim else value.item()
        elif (value := self._core.size(name)) < 0:
            raise AttributeError(f"a model has no {name}", name=name, obj=self)
        vars(self)[name] = value
        return value

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a model never changes; name a parameter in a batch's `vary` instead")

    def __dir__(self) -> list[str]:
        sizes = [name for name in Model.__annotations__ if not name.startswith("_")]
        return sorted({*super().__dir__(), *self._core.array_names(), *sizes})

    def __repr__(self) -> str:
        return f"<stiction.Model: nq={self.nq}, nv={self.nv}, nu={self.nu}, nbody={self.nbody}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._arguments, _CompiledArguments):
            return _unpickle_compiled, (type(self), *self._arguments)
        files = dict(self._arguments.files)
        for index, (path, stamp) in enumerate(self._stamps.items()):
            present = stamp and _stamp(stamp.path)
            # A file that has not been read yet travels as it is now, which is how it would be read.
            if present != stamp and self._core.needs_file(index):
                raise FileError(f"{path} has changed since the model was loaded from it")
            if present and not any(
                f"/{path}".endswith(f"/{os.fsdecode(n)}") for n in self._arguments.files
            ):
                files[os.fsencode(path)] = Path(present.path).read_bytes()
        return _unpickle_1_7, (type(self), *self._arguments._replace(files=files))

    @property
    def hash(self) -> str:
        """The hash by which trajectories and snapshots identify their model."""
        return f"{self._core.hash():016x}"

    @property
    def ignored(self) -> list[str]:
        """The settings in the file that have no effect here."""
        return self._core.notes(_IGNORED)

    @property
    def soft(self) -> list[str]:
        """The contacts, limits and equalities that are soft under the default `compliance`."""
        return self._core.notes(_SOFT)

    def names(self, kind: Kind) -> list[str]:
        """Lists the names of the objects of one kind.

        The kinds are "body", "joint", "geom", "actuator", "keyframe", "site", "tendon", "sensor",
        "equality", "pair", "camera", "mesh", "light", "material" and "texture".
        """
        return self._core.names(kind_number(kind))

    def find(self, kind: Kind, name: str | int) -> int:
        """Returns the index of the object with this name. An index is checked and returned."""
        if isinstance(name, str):
            return self._core.find(kind_number(kind), name)
        number, count = operator.index(name), self._core.size(_COUNTS[kind_number(kind)])
        if not 0 <= number < count:
            raise ValueError(f"there is no {kind} {number}: the model has {count}")
        return number

    def _state_operands(self, state: State) -> dict[str, Any]:
        check_names(state, State.__annotations__)
        shapes = {
            "qpos": (self.nq,),
            "qvel": (self.nv,),
            "ctrl": (self.nu,),
            "act": (self.na,),
            "mocap_pos": (self.nmocap, 3),
            "mocap_quat": (self.nmocap, 4),
        }
        return {name: to_read(name, value, shapes[name], float) for name, value in state.items()}

    def evaluate(self, quantity: str, **state: Unpack[State]) -> Floats:
        """Computes a quantity at one state, in double precision.

        The quantity is "xpos", "xquat", "mass_matrix", "bias_force", "passive_force",
        "actuator_force" or "qacc_unconstrained". The state may give `qpos`, `qvel`, `ctrl`, `act`,
        `mocap_pos` and `mocap_quat`, and the model's defaults supply the rest.
        """
        shapes = {
            "xpos": (self.nbody, 3),
            "xquat": (self.nbody, 4),
            "mass_matrix": (self.nv, self.nv),
        }
        values, parts = np.empty(shapes.get(quantity, self.nv)), self._state_operands(state)
        addresses = {name: part.address for name, part in parts.items()}
        self._core.evaluate(quantity, addresses, values.ctypes.data, values.size)
        return values

    def integrate_pos(self, qpos: ArrayLike, qvel: ArrayLike, dt: float = 1.0) -> Floats:
        """Returns `qpos` [..., nq] after `dt` seconds at the velocities `qvel` [..., nv]."""
        start, velocity = _rows(qpos=(qpos, self.nq), qvel=(qvel, self.nv))
        self._core.integrate_pos(
            start.ctypes.data, velocity.ctypes.data, dt, prod(start.shape[:-1])
        )
        return start

    def differentiate_pos(self, qpos1: ArrayLike, qpos2: ArrayLike, dt: float = 1.0) -> Floats:
        """Returns the velocities [..., nv] that lead from `qpos1` to `qpos2` in `dt` seconds."""
        start, end = _rows(qpos1=(qpos1, self.nq), qpos2=(qpos2, self.nq))
        qvel = np.empty((*start.shape[:-1], self.nv))
        self._core.differentiate_pos(
            qvel.ctypes.data, start.ctypes.data, end.ctypes.data, dt, prod(start.shape[:-1])
        )
        return qvel


def _rows(**given: tuple[ArrayLike, int]) -> list[Floats]:
    """Returns copies of arrays with rows of the given widths, whose other axes are broadcast."""
    arrays = [host_array(name, value, float) for name, (value, _) in given.items()]
    for (name, (_, width)), array in zip(given.items(), arrays, strict=True):
        if array.shape[-1:] != (width,):
            raise ValueError(f"{name} must have the shape (..., {width}), not {array.shape}")
    leading = np.broadcast_shapes(*(array.shape[:-1] for array in arrays))
    return [np.broadcast_to(a, (*leading, a.shape[-1])).copy() for a in arrays]


# Pickles that users keep name these four functions and their arguments, so none may change.
def _unpickle_compiled(kind: type[Model], fields: Fields, options: dict[str, Any]) -> Model:
    return kind(_CompiledArguments(fields, options), quiet=True)


def _unpickle_1_7(
    kind: type[Model],
    source: bytes,
    is_text: bool,
    options: dict[str, Any],
    files: dict[bytes, bytes],
) -> Model:
    return kind(_LoadArguments(source, is_text, options, files), quiet=True)


def _unpickle_1_1(
    kind: type[Model],
    source: bytes,
    is_text: bool,
    options: dict[str, Any],
    files: dict[bytes, bytes],
) -> Model:
    migrated = {name: migrate_1_6_file(content) for name, content in files.items()}
    return _unpickle_1_7(
        kind, migrate_1_6_file(source) if is_text else source, is_text, options, migrated
    )


def _unpickle(
    kind: type[Model],
    source: bytes,
    is_text: bool,
    options: dict[str, Any],
    files: dict[bytes, bytes],
) -> Model:

    migrated = {name: migrate_1_0_file(content) for name, content in files.items()}
    return _unpickle_1_1(kind, source, is_text, options, migrated)
