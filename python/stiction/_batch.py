import operator
import os
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NoReturn, Self, Unpack

import numpy as np

from stiction import _core
from stiction._constrained import Frame, hold_frames
from stiction._device_array import DeviceArray
from stiction._fields import IS_INPUT, BatchArrays, Parameters
from stiction._gradients import METHODS, Gradient, backward, differences, jacobians
from stiction._images import DRAWN_GROUPS, FreeCamera, Images, render
from stiction._model import Floats, Kind, Model, PathLike, kind_number
from stiction._names import unknown
from stiction._operands import (
    HOST,
    TYPES,
    Consumer,
    Operand,
    by_world,
    check_names,
    common_device,
    host_array,
    is_on_gpu,
    shape_of,
    to_read,
    to_write,
)
from stiction._options import GEOM_GROUPS, BatchOptions, listed, stream_handle
from stiction._problem import Problem
from stiction._rays import cast_rays
from stiction._status import Statistics
from stiction._trajectory import Recording, Trajectory
from stiction.errors import ArgumentError, DeviceWarning, SnapshotWarning

_NO_KEYFRAME = -1
_UNKNOWN_KEYFRAME = -2
# Python sees Ctrl-C only between calls to C, so each call takes about this many world-steps.
_WORLD_STEPS_AT_ONCE = {"cuda": 1 << 20, "cpu": 1 << 15, "reference": 1 << 9}
# A heavy scene fits fewer steps into this time, which the calls so far tell.
_SECONDS_AT_ONCE = 0.01
_SECONDS_FOR_A_PART = 0.3


class Batch(BatchArrays):
    """A batch holds many worlds of one model, and steps them together.

    Its arrays are attributes whose first index is the world. They keep their addresses, so an
    assignment writes into them. A `mask` has one bool for each world, and None selects all worlds.

    A batch with a `stream` is asynchronous by default. Calls whose arrays are all on the device
    then only queue their work, and a CUDA graph can capture them.
    """

    __slots__ = (
        "__weakref__",
        "_arrays",
        "_backend",
        "_consumer",
        "_core",
        "_device",
        "_dtype",
        "_keyframe",
        "_model",
        "_steps_at_once",
        "_steps_in_time",
        "_stream",
        "_stream_owner",
        "_vary",
        "_worlds",
    )

    def __init__(
        self,
        model: Model,
        worlds: int = 1,
        *,
        vary: str | Iterable[str] = (),
        **options: Unpack[BatchOptions],
    ) -> None:
        """The worlds start at `keyframe`, or else at the model's `qpos0`.

        `vary` names the parameters that differ from world to world.
        """
        self._open(model, options, None, worlds=worlds, vary=",".join(listed(vary)))

    @classmethod
    def load(
        cls,
        model: Model,
        path: PathLike,
        worlds: int | None = None,
        **options: Unpack[BatchOptions],
    ) -> Self:
        """Continues from a snapshot that `save` wrote, bit for bit.

        A snapshot of one world can start any number of `worlds`. A model with other gains, shapes
        or options than the snapshot's gets a warning.
        """
        batch = cls.__new__(cls)
        batch._open(model, options, os.fsencode(path), worlds=worlds)
        if worlds not in (None, batch.worlds):
            raise ValueError(f"{os.fspath(path)} has {batch.worlds} worlds, not {worlds}")
        try:
            _core.check_snapshot(model._core, os.fsencode(path))
        except ArgumentError as change:
            warnings.warn(str(change), SnapshotWarning, stacklevel=2)
        return batch

    def _open(
        self, model: Model, options: BatchOptions, snapshot: bytes | None, **more: Any
    ) -> None:
        check_names(options, BatchOptions.__annotations__)
        if not isinstance(model, Model):
            raise TypeError(f"model must be a stiction.Model, not a {type(model).__name__}")
        keyframe, stream = options.get("keyframe"), options.get("stream")
        if options.get("asynchronous") is None:
            more["asynchronous"] = stream is not None
        if options.get("asynchronous") and stream is None:
            raise ValueError("an asynchronous batch needs a stream")
        if keyframe is not None:
            more["keyframe"] = model.find("keyframe", keyframe)
        elif snapshot is None or "keyframe" in options or not model.nkey:
            more["keyframe"] = _NO_KEYFRAME
        given = {k: int(v) if isinstance(v, bool) else v for k, v in {**options, **more}.items()}
        handle = 0 if stream is None else stream_handle(stream)
        self._model, self._stream_owner = model, stream
        self._core = _core.Batch(model._core, given, handle, snapshot)
        chosen = self._core.options()
        self._keyframe: int = chosen["keyframe"]
        self._worlds: int = chosen["worlds"]
        self._vary = tuple(listed(chosen["vary"]))
        self._dtype: np.dtype[Any] = TYPES[chosen["precision"] == "double"]
        self._backend: str = chosen["backend"]
        self._device: int = chosen["device"]
        self._stream = handle if chosen["asynchronous"] else None
        self._steps_at_once = max(1, _WORLD_STEPS_AT_ONCE[self._backend] // max(self.worlds, 32))
        self._steps_in_time = 1
        self._arrays: dict[str, Any] = {}
        self._consumer = Consumer(self._device, self._core.wait_for_stream)
        model._warn_of_unseen(3)
        reason, gpu_is_unusable = self._core.backend_reason()
        if gpu_is_unusable:
            warnings.warn(f"this batch runs on the CPU: {reason}", DeviceWarning, stacklevel=3)

    def __repr__(self) -> str:
        return f"<stiction.Batch: {self.worlds} worlds on {self.device_name}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a batch cannot be copied or pickled; use get_state and set_state, or save and load"
        )

    @property
    def model(self) -> Model:
        """The model that every world shares."""
        return self._model

    @property
    def worlds(self) -> int:
        """The number of worlds."""
        return self._worlds

    @property
    def dtype(self) -> np.dtype[Any]:
        """The floating-point type of the arrays, which follows `precision`."""
        return self._dtype

    @property
    def vary(self) -> tuple[str, ...]:
        """The names of the parameters that differ from world to world."""
        return self._vary

    @property
    def backend(self) -> str:
        """The backend in use: "cuda", "cpu" or "reference"."""
        return self._backend

    @property
    def backend_reason(self) -> str | None:
        """Why the backend "auto" took the CPU, or None if it did not."""
        return self._core.backend_reason()[0]

    @property
    def device(self) -> int | None:
        """The CUDA device that holds the arrays, or None if they are in host memory."""
        return None if self._device == HOST else self._device

    @property
    def options(self) -> dict[str, Any]:
        """The value that the batch uses for each option."""
        return self._core.options()

    @property
    def device_name(self) -> str:
        """The name of the processor or GPU on which the batch runs."""
        return self._core.device_name()

    @property
    def params(self) -> Parameters:
        """The varied parameters, as attributes. Write them, and then call `update_params`."""
        return Parameters(self)

    def array(self, name: str) -> Any:
        """Returns an array or a varied parameter by name. NumPy views of results are read-only."""
        if name not in self._arrays:
            if self._device == HOST:
                view = self._arrays[name] = self._core.array(name)[0]
                if not (name in self.vary or IS_INPUT[name]):
                    view.flags.writeable = False
            else:
                self._arrays[name] = DeviceArray(self._core, name, self._stream)
        return self._arrays[name]

    def _assign(self, name: str, value: Any) -> None:
        array = self.array(name)
        if value is array:  # `batch.qpos += 1` assigns the array to itself.
            return
        values = host_array(name, value, array.dtype)
        values = np.broadcast_to(values, array.shape) if values.ndim == 0 else values
        given = by_world(name, values, array.shape, array.dtype)
        self._core.write(
            name, TYPES.index(array.dtype), given.address, given.nbytes // array.dtype.itemsize
        )

    def _mask(self, mask: Any) -> Operand:
        return to_read("mask", mask, (self.worlds,), bool, self._consumer)

    def _input(self, name: str, value: Any, *shape: int) -> Operand:
        return by_world(name, value, (self.worlds, *shape), self.dtype, self._consumer)

    def _place(self, **operands: Operand) -> tuple[int, int]:
        return TYPES.index(self.dtype), common_device(**operands)

    def _new_result(self, shape: tuple[int, ...], fill: float, **inputs: Operand) -> Any:
        for name, given in inputs.items():
            if given.device != HOST:
                raise ValueError(f"{name} is on the GPU, so pass out=, an array {shape} there")
        return np.full(shape, fill, self.dtype)

    def _chunks(self, count: int, steps_each: int) -> Iterator[tuple[int, int]]:
        """Splits `range(count)` into runs that are short enough for Ctrl-C to be seen soon."""
        first = 0
        while first < max(count, 1):
            end = min(first + max(1, self._steps_in_time // max(steps_each, 1)), count)
            start = time.perf_counter()
            yield first, end
            steps = max((end - first) * steps_each, 1)
            fitting = int(steps * _SECONDS_AT_ONCE / (time.perf_counter() - start + 1e-9))
            self._steps_in_time = max(1, min(fitting, 4 * steps, self._steps_at_once))
            first = max(end, 1)

    def _parts_of(self, chosen: Operand) -> Iterator[Operand]:
        """Splits a mask in host memory into parts that are short enough for Ctrl-C to be seen."""
        if chosen.device != HOST:
            yield chosen
            return
        mask = chosen.owner if isinstance(chosen.owner, np.ndarray) else np.ones(self.worlds, bool)
        left, size, allowed = np.flatnonzero(mask), 1, 0.0
        while not allowed or len(left):
            part = np.zeros(self.worlds, bool)
            part[left[:size]], left, start = True, left[size:], time.perf_counter()
            yield self._mask(part)
            seconds = time.perf_counter() - start + 1e-9
            # The first part shows what any call costs, which must not come to dominate.
            allowed = allowed or max(_SECONDS_FOR_A_PART, 4 * seconds)
            size = max(1, min(int(size * allowed / seconds), 8 * size))

    def synchronize(self) -> None:
        """Waits for the work that an asynchronous batch has queued."""
        self._core.synchronize()

    def step(self, steps: int = 1) -> None:
        """Advances every healthy world by `steps` steps, with constant controls."""
        if operator.index(steps) <= self._steps_in_time:
            self._core.step(steps)
        else:
            for first, end in self._chunks(steps, 1):
                self._core.step(end - first)

    def reset(
        self,
        mask: Any = None,
        *,
        keyframe: str | int | None = None,
        qpos: Any = None,
        qvel: Any = None,
    ) -> None:
        """Restarts worlds, makes them healthy, clears their warm start, and calls `forward`.

        Their written parameters take effect. `qpos` and `qvel` have a row for each world. In host
        memory they may instead have a row for each selected world, or one row for all.
        """
        chosen = self._mask(mask)
        key = self._keyframe if keyframe is None else self.model.find("keyframe", keyframe)
        if key == _UNKNOWN_KEYFRAME:
            key = _NO_KEYFRAME
            warnings.warn(
                "this snapshot does not hold the batch's keyframe, so this resets without one; "
                "give Batch.load that keyframe, or keyframe=None",
                stacklevel=2,
            )
        position = self._input("qpos", self._scatter_rows("qpos", qpos, chosen), self.model.nq)
        velocity = self._input("qvel", self._scatter_rows("qvel", qvel, chosen), self.model.nv)
        self._core.reset(
            chosen.address,
            key,
            position.address,
            velocity.address,
            self._place(qpos=position, qvel=velocity),
        )

    def _scatter_rows(self, name: str, rows: Any, chosen: Operand) -> Any:
        """Moves rows that were given only for the selected worlds to those worlds' indices."""
        mask, width = chosen.owner, self.array(name).shape[1]
        if (
            rows is None
            or is_on_gpu(rows)
            or not isinstance(mask, np.ndarray)
            or np.shape(rows) != (mask.sum(), width)
        ):
            return rows
        scattered = np.zeros((self.worlds, width), self.dtype)
        scattered[mask] = host_array(name, rows, self.dtype)
        return scattered

    def forward(self, mask: Any = None) -> None:
        """Updates the poses, sensors and contact lists. It keeps the warm start."""
        chosen = self._mask(mask)
        self._core.forward(chosen.address)

    def update_params(self, mask: Any = None) -> None:
        """Applies what was written to `params`. A world with an invalid value is flagged."""
        chosen = self._mask(mask)
        self._core.update_parameters(chosen.address)

    def add_vary(self, names: str | Iterable[str]) -> None:
        """Adds parameters to `vary`, which start at the model's values.

        If any is new, this also calls `update_params`. Views of the arrays stay valid, but a CUDA
        graph must be captured again.
        """
        self._core.vary(",".join(listed(names)))
        self._vary = tuple(listed(self._core.options()["vary"]))
        self._arrays.pop("applied_params", None)

    def rollout(
        self,
        ctrl: Any,
        record: str | Iterable[str] = (),
        out: Trajectory | None = None,
        *,
        hold: int = 1,
        differentiable: bool = False,
    ) -> Trajectory:
        """Plays `ctrl` [worlds, frames, nu] from the present state, with `hold` steps to a frame.

        It records `qpos`, `qvel`, `status` and the arrays named in `record`. If `out` is given, it
        fills the arrays in `out` instead, on the host or on the device. It then allocates no array,
        provided that `ctrl` has the batch's type. A rollout that is `differentiable` has the same
        results, and keeps what `backward` needs for as long as they live.
        """
        if operator.index(hold) < 1:
            raise ValueError(f"hold must be at least 1, not {hold}")
        if len(shape_of(ctrl)) not in (2, 3):
            expected = f"({self.worlds}, frames, {self.model.nu})"
            raise ValueError(f"ctrl must have the shape {expected}, not {shape_of(ctrl)}")
        frames, wanted = shape_of(ctrl)[-2], listed(record)
        controls = self._input("ctrl", ctrl, frames, self.model.nu)

        def layout(name: str) -> tuple[tuple[int, ...], Any]:
            array = self.array(name)
            return (self.worlds, frames, *array.shape[1:]), array.dtype

        if out is None:
            out = Trajectory({n: np.empty(*layout(n)) for n in ("qpos", "qvel", "status", *wanted)})
        if not isinstance(out, Mapping):
            raise TypeError(f"out must map names to arrays, not be a {type(out).__name__}")
        if missing := [name for name in wanted if name not in out]:
            raise ValueError(f"out has no array for {', '.join(missing)}")
        results = {n: to_write(f"out.{n}", a, *layout(n), self._consumer) for n, a in out.items()}
        inputs = [("ctrl", controls.address, controls.nbytes)]
        outputs = [(name, result.address, result.nbytes) for name, result in results.items()]
        tape = _core.Tape(self._core, frames, hold) if differentiable else None
        if isinstance(out, Trajectory):
            vars(out).clear()
        elif tape:
            out = Trajectory(out)
        try:
            for first, end in self._chunks(frames, hold):
                # A long frame is split: the first chunk sets the inputs, and the last records.
                for start, stop in self._chunks(hold, 1):
                    taken, kept = inputs if start == 0 else [], outputs if stop == hold else []
                    self._core.rollout(taken, kept, frames, stop - start, first, end, tape)
        finally:
            if self._stream and any(o.device == HOST for o in (controls, *results.values())):
                self.synchronize()
        if tape:
            vars(out)["_recording"] = Recording(tape, frames, hold)
        return out

    def backward(
        self,
        trajectory: Trajectory,
        *,
        qpos: Any = None,
        qvel: Any = None,
        act: Any = None,
        smoothing: float = 0.0,
        out: Sequence[Any] | None = None,
    ) -> Gradient:
        """Returns the gradient of a loss through a rollout that was `differentiable`.

        `qpos`, `qvel` and `act` are the loss's derivatives by those arrays of the trajectory, in
        their shapes, and default to zero. `smoothing` is the speed in m/s over which contact and
        friction are smoothed. A world that was flagged gets NaN. The batch does not change.

        The gradient's arrays are views of three, which `out` may give, on the host or on the
        device: [worlds, 2 nv + na], [worlds, frames, nu], and one like `applied_params`.
        """
        loss = {"qpos": qpos, "qvel": qvel, "act": act}
        return backward(self, trajectory, loss, out, smoothing)

    def raycast(
        self,
        origins: Any,
        directions: Any,
        *,
        groups: Iterable[int] = GEOM_GROUPS,
        exclude: Any = None,
        mask: Any = None,
        out: Any = None,
        geoms: Any = None,
        normals: Any = None,
    ) -> Any:
        """Returns the distances [worlds, rays] in lengths of the direction, or -1 for a miss.

        `origins` and `directions` are [worlds, rays, 3]. Rays hit the geoms whose group number is
        in `groups`, except those of the body `exclude`. That may also be an int32 array with a body
        or -1 for each ray. If `geoms` is an int32 array, it receives the geom that each ray hits.
        If `normals` is an array [worlds, rays, 3], it receives the outward normals, with zeros for
        a miss.
        """
        out = cast_rays(self, origins, directions, groups, exclude, mask, out, geoms, normals)
        self.model._warn_of_unseen(2)
        return out

    def render(
        self,
        camera: str | int | FreeCamera,
        width: int,
        height: int,
        kinds: str | Iterable[str] | None = None,
        *,
        groups: Iterable[int] = DRAWN_GROUPS,
        shadows: bool = False,
        textures: bool = True,
        daylight: bool = False,
        near: float = 0.0,
        background: Sequence[float] = (0.0, 0.0, 0.0),
        mask: Any = None,
        out: Images | None = None,
    ) -> Images:
        """Returns what a camera sees in each world, at the present `qpos`.

        The `kinds` are "depth", "segmentation" and "rgb". They default to those in `out`, whose
        arrays may be on the device, and otherwise to "rgb". Only the geoms in `groups` are drawn,
        from the depth `near` on. `background` is the colour where there is no skybox, from 0 to 1.
        `daylight` adds a sun, the light of the sky, and tiles on ground that has no texture.
        """
        options: dict[str, Any] = {"groups": groups, "shadows": shadows, "textures": textures}
        options |= {"daylight": daylight, "near": near, "background": background}
        out = render(self, camera, (width, height), kinds, mask, out, options)
        self.model._warn_of_unseen(2)
        return out

    def jacobian(
        self, kind: Kind, name: str | int, points: Any = None, *, mask: Any = None, out: Any = None
    ) -> Any:
        """Returns the Jacobian [worlds, 6, nv] of a point on a body, a site or a geom.

        The first three rows give the linear velocity and the rest the angular velocity. Both are in
        the world frame, as are `points` [worlds, 3], which default to the object's origin.
        """
        shape = (self.worlds, 6, self.model.nv)
        chosen, where = self._mask(mask), self._input("points", points, 3)
        out = self._new_result(shape, 0, points=where) if out is None else out
        values = to_write("out", out, shape, self.dtype, self._consumer)
        self._core.jacobian(
            chosen.address,
            kind_number(kind),
            self.model.find(kind, name),
            where.address,
            values.address,
            self._place(points=where, out=values),
        )
        return out

    def inverse_contact(self, next_qvel: Any, mask: Any = None) -> None:
        """Works as `forward`, but with the contact forces of a step that ends at `next_qvel`.

        It needs no solve, but the batch must have a `softness`.
        """
        if next_qvel is None:
            raise TypeError("next_qvel must be an array, not None")
        chosen, given = self._mask(mask), self._input("next_qvel", next_qvel, self.model.nv)
        self._core.inverse_contact(chosen.address, given.address, self._place(next_qvel=given))

    def constrained_dynamics(
        self,
        frames: Iterable[Frame] = (),
        targets: Any = None,
        *,
        damping: float | None = None,
        iterations: int | None = None,
        mask: Any = None,
        out: Sequence[Any] | None = None,
        residual: Any = None,
    ) -> tuple[Any, Any]:
        """Returns `qacc` [worlds, nv] and the forces [worlds, m] that hold some frames.

        A frame is (kind, name, rows), where 3 rows hold its origin and 6 also hold its orientation.
        The m rows of all frames accelerate at `targets`, which default to zero. The model's
        equalities hold too, but contacts, limits and dry friction are ignored. If `residual` is an
        array [worlds], it receives the largest error in any row's acceleration.
        """
        options = {"damping": damping, "iterations": iterations}
        return hold_frames(
            self, frames, ("qacc", "forces"), (targets, mask, out, residual), options
        )

    def operational_inertia(
        self,
        frames: Iterable[Frame],
        *,
        damping: float | None = None,
        mask: Any = None,
        out: Sequence[Any] | None = None,
    ) -> tuple[Any, Any]:
        """Returns the operational-space inertia and its inverse, each [worlds, m, m].

        `frames` are as in `constrained_dynamics`.
        """
        wanted = ("inertia", "inverse_inertia")
        return hold_frames(self, frames, wanted, (None, mask, out, None), {"damping": damping})

    def derivatives(
        self,
        mask: Any = None,
        *,
        method: Literal["differences", "analytic"] = "differences",
        epsilon: float = 1e-6,
        steps: int = 1,
        iterations: int | None = None,
        smoothing: float | None = None,
        out: Sequence[Any] | None = None,
    ) -> tuple[Any, Any]:
        """Returns the next state's derivatives with respect to this state and to `ctrl`.

        Their shapes are [worlds, n, n] and [worlds, n, nu]. A state is a change of position, `qvel`
        and `act`, so n is 2 nv + na. Worlds that are flagged or not selected get NaN. The batch
        does not change.

        The method "differences" takes central differences of the size `epsilon` in double
        precision, each with a fixed number of `iterations` from the same warm start. The method
        "analytic" is far faster, and gives the batch's type. It takes `smoothing` as `backward`
        does, and can fill the selected worlds of two arrays in `out`, on the host or on the device.
        """
        if method not in METHODS:
            raise ValueError(unknown("method", method, METHODS))
        other = (
            {"iterations": iterations}
            if method == "analytic"
            else {"smoothing": smoothing, "out": out}
        )
        if unused := [name for name, value in other.items() if value is not None]:
            raise ValueError(f"the method {method!r} takes no {unused[0]}")
        if method == "analytic":
            return jacobians(self, mask, out, {"steps": steps, "smoothing": smoothing})
        return differences(
            self, mask, {"steps": steps, "epsilon": epsilon, "iterations": iterations}
        )

    def problem(self, world: int = 0) -> Problem:
        """Returns the problem of a world's next step, for `solve`.

        Its v is the next `qvel`, but for the correction of a tree that turns fast.
        """
        return Problem._from_core(self._core.problem(operator.index(world)))

    def get_state(self) -> Floats:
        """Returns the states [worlds, n], which with the parameters determine the next step."""
        state = np.empty((self.worlds, self._core.state_size()))
        self._core.get_state(state.ctypes.data, state.shape[1])
        return state

    def set_state(self, state: Any, mask: Any = None) -> None:
        """Restores what `get_state` returned, for any batch of this model.

        If `state` has one row, every selected world gets that row.
        """
        given = np.atleast_2d(host_array("state", state, float))
        if given.ndim != 2 or len(given) not in (1, self.worlds):
            raise ValueError(
                f"state must have the shape ({self.worlds}, n) or (1, n), not {given.shape}"
            )
        chosen, rows = self._mask(mask), to_read("state", given, given.shape, float)
        try:
            self._core.set_state(chosen.address, rows.address, *given.shape)
        except ArgumentError as error:
            # A short row is valid if its batch had less capacity, which only the library knows.
            width, usual = given.shape[1], self._core.state_size()
            if width >= usual:
                raise
            raise ArgumentError(
                f"state has {width} numbers a row, where get_state() gives {usual}: {error}"
            ) from None

    def save(self, path: PathLike) -> None:
        """Writes a snapshot of the states, the parameters and the step's options, for `load`."""
        self._core.save(os.fsencode(path))

    def statistics(self) -> Statistics:
        """Returns the totals over every step since the batch was created."""
        return Statistics(*self._core.statistics())
