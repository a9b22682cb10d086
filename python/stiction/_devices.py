from dataclasses import dataclass

from stiction import _core
from stiction._operands import HOST


@dataclass(frozen=True)
class Device:
    """A device is the CPU or one GPU."""

    cuda: int | None
    """The number that `Batch` takes as `device`, or None for the CPU."""
    name: str
    """The name of the processor."""
    architecture: str
    """The CPU's widest instruction set, or the GPU's architecture, such as "sm_90"."""
    processors: int
    """The number of CPU threads that may run, or of the GPU's multiprocessors."""
    memory: int
    """The size of the device's memory, in bytes."""


def devices() -> list[Device]:
    """Lists the CPU, and then each CUDA device."""
    return [
        Device(None if index == HOST else index, *_core.describe_device(index))
        for index in range(HOST, _core.cuda_device_count())
    ]
