"""Exposes a batch's arrays and parameters as attributes."""

from typing import TYPE_CHECKING, Any

from stiction import _core
from stiction._names import unknown

if TYPE_CHECKING:
    from stiction._batch import Batch

__all__ = ["IS_INPUT", "BatchArrays", "Parameters", "check_parameter"]

IS_INPUT = _core.batch_arrays()
"""Maps the name of each of a batch's arrays to whether it may be written."""


def check_parameter(name: str, kind: type[Exception]) -> None:
    if name not in (known := _core.parameter_names()):
        raise kind(unknown("parameter", name, known))


class Field:
    """A descriptor that gives a NumPy array on the CPU, and a `DeviceArray` on a GPU."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, batch: "Batch | None", owner: type) -> Any:
        return self if batch is None else batch.array(self._name)

    def __set__(self, batch: "Batch", value: Any) -> None:
        batch._assign(self._name, value)


# The library lists the arrays. Type checkers cannot ask it, so tools/reference writes them a stub.
if TYPE_CHECKING:
    from stiction._array_types import BatchArrays
else:
    BatchArrays = type("BatchArrays", (), {"__slots__": (), **{n: Field(n) for n in IS_INPUT}})


class Parameters:
    """Exposes the parameters that were named in `vary` as attributes."""

    _batch: "Batch"

    def __init__(self, batch: "Batch") -> None:
        vars(self)["_batch"] = batch

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._batch.vary:
            check_parameter(name, AttributeError)
            raise AttributeError(f"{name} does not vary in this batch; name it in `vary`")
        return self._batch.array(name)

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self, name)
        self._batch._assign(name, value)

    def __dir__(self) -> list[str]:
        return list(self._batch.vary)
