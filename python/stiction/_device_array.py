from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from stiction import _core
from stiction._operands import TYPES, host_array, is_on_gpu
from stiction._options import LEGACY_STREAM

_UNSYNCHRONIZED = -1


class DeviceArray:
    """A device array is one of a batch's arrays on a GPU.

    `torch.from_dlpack` and similar functions give a view of it. Indexing, `==`, `!=` and
    `numpy.asarray` work on a copy in host memory, and assignment takes host values. All of those
    wait for the batch's queued work.
    """

    def __init__(self, batch: _core.Batch, name: str, stream: int | None) -> None:
        self._batch, self._name, self._stream = batch, name, stream
        self._view, self._address, shape, self._type = batch.array(name)
        self.shape, self.dtype = tuple(shape), TYPES[self._type]

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self._address if all(self.shape) else 0, False),
            "strides": None,
            "stream": self._stream,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, number = self._view.__dlpack_device__()
        return kind, number

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        if self._stream and (stream or LEGACY_STREAM) not in (self._stream, _UNSYNCHRONIZED):
            self._batch.synchronize()
        return self._view.__dlpack__(**options)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"{self._name} is on a GPU, so NumPy can only have a copy")
        values = np.empty(self.shape, self.dtype)
        self._batch.read(self._name, self._type, values.ctypes.data, values.size)
        return values.astype(dtype or self.dtype, copy=False)

    def __eq__(self, other: Any) -> Any:
        return np.asarray(self) == other

    def __ne__(self, other: Any) -> Any:
        return np.asarray(self) != other

    __hash__ = None  # type: ignore[assignment]

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def _check_on_host(self, role: str, given: Any) -> None:
        if any(map(is_on_gpu, given if isinstance(given, tuple) else [given])):
            raise ValueError(
                f"{role} {self._name} must be in host memory; "
                "to stay on the GPU, use a view such as torch.from_dlpack gives"
            )

    def __getitem__(self, key: Any) -> Any:
        self._check_on_host("an index into", key)
        values = np.asarray(self)
        values.flags.writeable = False  # A write to the copy would be lost.
        return values[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._check_on_host("an index into", key)
        self._check_on_host("a value assigned to", value)
        whole = key is Ellipsis or (isinstance(key, slice) and key == slice(None))
        given = host_array(f"a value assigned to {self._name}", value, self.dtype)
        values = np.empty(self.shape, self.dtype) if whole else np.asarray(self)
        values[key] = given
        self._batch.write(self._name, self._type, values.ctypes.data, values.size)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<{self._name}: {self.dtype}{list(self.shape)} on a GPU>"
