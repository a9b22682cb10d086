"""Validates the arguments of a camera, and holds its images."""

import operator
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from stiction import _core
from stiction._names import unknown
from stiction._operands import ABSENT, common_device, host_array, to_write
from stiction._options import group_bits, listed

if TYPE_CHECKING:
    from stiction._batch import Batch

DRAWN_GROUPS = (0, 1, 2)
_FREE_CAMERA = _NO_BODY = -1
# Each kind of image has a type, the axes of a pixel, and the value of a pixel that sees nothing.
_KINDS: dict[str, tuple[type, tuple[int, ...], int]] = {
    "depth": (np.float32, (), 0),
    "segmentation": (np.int32, (), -1),
    "rgb": (np.uint8, (3,), 0),
}


class Images(NamedTuple):
    """A camera's images have the top row first. A kind that was not asked for is None."""

    depth: Any = None
    """The float32 depths [worlds, height, width] along the camera's axis, or 0 for nothing."""
    segmentation: Any = None
    """The int32 geoms [worlds, height, width], or -1 for nothing."""
    rgb: Any = None
    """The uint8 colours [worlds, height, width, 3]."""


@dataclass(frozen=True)
class FreeCamera:
    """A free camera is not part of the model. Its angles are in degrees, as in MuJoCo."""

    lookat: Sequence[float] = (0.0, 0.0, 0.0)
    """The point that it looks at."""
    distance: float = 2.0
    """Its distance from that point."""
    azimuth: float = 90.0
    """Its heading. At 90 it looks along the y axis."""
    elevation: float = -45.0
    """Its pitch, which is negative where it looks down."""
    fovy: float = 45.0
    """Its vertical field of view."""
    track: str | int | None = None
    """A body. `lookat` is then measured from the centre of mass of its subtree, in each world."""


def _triple(name: str, value: Any) -> list[float]:
    numbers = host_array(name, value, float)
    if numbers.shape != (3,):
        raise ValueError(f"{name} must have 3 numbers, not the shape {numbers.shape}")
    return [float(number) for number in numbers]


def _camera_options(batch: "Batch", camera: str | int | FreeCamera) -> dict[str, Any]:
    if isinstance(camera, FreeCamera):
        body = _NO_BODY if camera.track is None else batch.model.find("body", camera.track)
        return vars(camera) | {"camera": _FREE_CAMERA, "tracked_body": body}
    if not isinstance(camera, str) and not hasattr(camera, "__index__"):
        raise TypeError(f"camera must be a name, an index or a FreeCamera, not {camera!r}")
    return {"camera": batch.model.find("camera", camera), "lookat": (0, 0, 0)}


def check_memory(count: int, width: int, height: int, pixel_bytes: int) -> None:
    """Refuses images whose memory the system would promise, and then kill the process for."""
    needed = count * width * height * pixel_bytes
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > memory:
        raise MemoryError(
            f"an image of {width} by {height} pixels is too large: {count} would need "
            f"{needed / 1e9:.3g} GB of memory, and this machine has {memory / 1e9:.3g} GB"
        )


def _new_images(shape: tuple[int, int, int], kinds: list[str]) -> Images:
    pixel = sum(np.dtype(_KINDS[k][0]).itemsize * prod(_KINDS[k][1]) for k in set(kinds))
    check_memory(shape[0], shape[2], shape[1], pixel)
    return Images(**{k: np.empty((*shape, *_KINDS[k][1]), _KINDS[k][0]) for k in kinds})


def render(
    batch: "Batch",
    camera: str | int | FreeCamera,
    size: tuple[int, int],
    kinds: str | Iterable[str] | None,
    mask: Any,
    out: Images | None,
    options: dict[str, Any],
) -> Images:
    width, height = map(operator.index, size)
    if width < 1 or height < 1:
        raise ValueError(f"an image needs a positive width and height, not {width} by {height}")
    if out is not None and not isinstance(out, Images):
        raise TypeError(f"out must be a stiction.Images, not a {type(out).__name__}")
    held = ["rgb"] if out is None else [k for k in _KINDS if getattr(out, k) is not None]
    wanted = held if kinds is None else listed(kinds)
    for kind in wanted:
        if kind not in _KINDS:
            raise ValueError(unknown("kind of image", kind, _KINDS))
        if out is not None and kind not in held:
            raise ValueError(f"out has no array for {kind}")
    if not wanted:
        raise ValueError("no kind of image was asked for")
    options = options | _camera_options(batch, camera)
    shape, chosen = (batch.worlds, height, width), batch._mask(mask)
    if out is None:
        out = _new_images(shape, wanted)
        for kind in [] if mask is None else wanted:
            getattr(out, kind).fill(_KINDS[kind][2])
    arrays = {
        kind: to_write(f"out.{kind}", getattr(out, kind), (*shape, *axes), dtype, batch._consumer)
        if kind in wanted
        else ABSENT
        for kind, (dtype, axes, _) in _KINDS.items()
    }
    options |= {name: int(bool(options[name])) for name in ("shadows", "textures", "daylight")}
    options |= {"width": width, "height": height, "groups": group_bits(options["groups"])}
    _core.render(
        batch._core,
        chosen.address,
        [array.address for array in arrays.values()],
        _triple("background", options["background"]),
        _triple("lookat", options["lookat"]),
        options | {"device": common_device(**arrays)},
    )
    return out
