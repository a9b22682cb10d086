from dataclasses import dataclass

from stiction import _core
from stiction._operands import HOST


@dataclass(frozen=True)
class Device:
    cuda: int | None
    """What `Batch` takes as `device`; None for the CPU."""
    name: str
    architecture: str
    processors: int
    memory: int


def devices() -> list[Device]:
    """The CPU, and then each CUDA device."""
    return [
        Device(None if index == HOST else index, *_core.describe_device(index))
        for index in range(HOST, _core.cuda_device_count())
    ]
