"""Validates the caller's arrays, on the host or on a device, before C gets their addresses."""

from collections.abc import Callable, Collection, Mapping
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from stiction._names import unknown

HOST = -1
TYPES: list[np.dtype[Any]] = [np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.int32)]
"""The types are in the order of stx_type."""

Shape = tuple[int, ...]
_DLPACK_CUDA = 2


class Operand(NamedTuple):
    address: int
    device: int
    nbytes: int
    owner: object
    """The object that keeps the memory alive."""


ABSENT = Operand(0, HOST, 0, None)


class Consumer(NamedTuple):
    """A consumer is the batch that will use an operand."""

    device: int
    wait_for_stream: Callable[[int], None]


ON_HOST = Consumer(HOST, lambda stream: None)


def check_names(given: Mapping[str, Any], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(unknown("option", name, known))


def is_on_gpu(value: object) -> bool:
    return not isinstance(value, np.ndarray) and hasattr(value, "__cuda_array_interface__")


def shape_of(value: Any) -> Shape:
    return tuple(value.__cuda_array_interface__["shape"] if is_on_gpu(value) else np.shape(value))


def host_array(name: str, value: Any, dtype: DTypeLike) -> NDArray[Any]:
    """Converts a value to a NumPy array, if that loses nothing but precision."""
    if is_on_gpu(value):
        raise ValueError(f"{name} must be in host memory, but is on a GPU")
    array, wanted = np.asarray(value), np.dtype(dtype)
    if not np.can_cast(array.dtype, wanted, "same_kind"):
        raise TypeError(f"{name} must hold {wanted}, not {array.dtype}")
    return array.astype(wanted, copy=False)


def of_array(array: NDArray[Any]) -> Operand:
    return Operand(array.ctypes.data, HOST, array.nbytes, array)


def _check_shape(name: str, found: Shape, shape: Shape) -> None:
    if found != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {found}")


def _check_layout(name: str, found: np.dtype[Any], dtype: DTypeLike, contiguous: bool) -> None:
    if found != dtype:
        raise TypeError(f"{name} must hold {np.dtype(dtype)}, not {found}")
    if not contiguous:
        raise ValueError(f"{name} must be contiguous, in row-major order")


def _gpu_operand(
    name: str, value: Any, shape: Shape, dtype: DTypeLike, consumer: Consumer
) -> Operand:
    device = consumer.device
    kind, number = getattr(value, "__dlpack_device__", lambda: (_DLPACK_CUDA, device))()
    if device == HOST or (kind == _DLPACK_CUDA and number != device):
        place = "in host memory" if device == HOST else f"on the host or on CUDA device {device}"
        raise ValueError(f"{name} must be {place}, but is on another device")
    interface = value.__cuda_array_interface__
    found = np.dtype(interface["typestr"])
    _check_shape(name, tuple(interface["shape"]), shape)
    contiguous = all(
        shape[axis] <= 1 or stride == found.itemsize * prod(shape[axis + 1 :])
        for axis, stride in enumerate(interface.get("strides") or ())
    )
    _check_layout(name, found, dtype, contiguous)
    if interface.get("stream"):
        consumer.wait_for_stream(interface["stream"])
    return Operand(interface["data"][0], device, found.itemsize * prod(shape), value)


def to_read(
    name: str, value: Any, shape: Shape, dtype: DTypeLike, consumer: Consumer = ON_HOST
) -> Operand:
    """Validates an input of exactly this shape. One on a device is never converted."""
    if value is None:
        return ABSENT
    if is_on_gpu(value):
        return _gpu_operand(name, value, shape, dtype, consumer)
    array = host_array(name, value, dtype)
    _check_shape(name, array.shape, shape)
    return of_array(np.require(array, requirements=["C", "A"]))


def by_world(
    name: str, value: Any, shape: Shape, dtype: DTypeLike, consumer: Consumer = ON_HOST
) -> Operand:
    """Works as `to_read`, but also broadcasts one world's row in host memory to all worlds."""
    if (
        value is not None
        and not is_on_gpu(value)
        and np.shape(value) in (shape[1:], (1, *shape[1:]))
    ):
        value = np.broadcast_to(host_array(name, value, dtype), shape)
    return to_read(name, value, shape, dtype, consumer)


def to_write(
    name: str, value: Any, shape: Shape, dtype: DTypeLike, consumer: Consumer = ON_HOST
) -> Operand:
    if value is None:
        return ABSENT
    if is_on_gpu(value):
        if value.__cuda_array_interface__["data"][1]:
            raise ValueError(f"{name} must be writable")
        return _gpu_operand(name, value, shape, dtype, consumer)
    if not hasattr(value, "__dlpack__"):
        raise TypeError(f"{name} must be an array to write to, not a {type(value).__name__}")
    array = np.asarray(value)
    _check_shape(name, array.shape, shape)
    _check_layout(name, array.dtype, dtype, array.flags.c_contiguous and array.flags.aligned)
    if not array.flags.writeable:
        raise ValueError(f"{name} must be writable")
    return of_array(array)


def common_device(**operands: Operand) -> int:
    devices = {operand.device for operand in operands.values() if operand is not ABSENT}
    if len(devices) > 1:
        raise ValueError(f"{', '.join(operands)} must be all on the host, or all on the device")
    return devices.pop() if devices else HOST
