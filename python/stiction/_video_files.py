"""Writes images and videos with Pillow and PyAV, and replaces a file only by a complete one."""

import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from stiction._renderer import Image
from stiction.errors import ArgumentError, FileError, UnsupportedError


class _Format(NamedTuple):
    codec: str
    pixels: str
    max_side: int
    codec_options: dict[str, str]
    container_options: dict[str, str]


_VIDEOS = {
    ".mp4": _Format("libx264", "yuv420p", 16384, {"crf": "18"}, {"movflags": "+faststart"}),
    ".webm": _Format("libvpx-vp9", "yuv420p", 16384, {"crf": "24", "b": "0", "speed": "4"}, {}),
    ".gif": _Format("gif", "pal8", 65535, {}, {}),
    ".webp": _Format("libwebp_anim", "yuv420p", 16383, {"quality": "80"}, {"loop": "0"}),
}
EXTENSIONS = (".png", *_VIDEOS)
# Players slow down a GIF whose frames are shorter than 20 ms.
_MAX_GIF_FPS = 50
# FFmpeg converts colours by BT.601, and players assume BT.709 in a large video that does not say.
_BT601 = 6


def check_video(extension: str, width: int, height: int, fps: float) -> None:
    """Refuses a video that could not be written, before any time is spent on its frames."""
    import av

    video = _VIDEOS[extension]
    if video.codec not in av.codecs_available:
        raise UnsupportedError(f"this build of PyAV lacks {video.codec}, which {extension} needs")
    if extension == ".mp4" and (width % 2 or height % 2):
        raise ArgumentError(
            f"an MP4 video needs an even width and height, such as {width + width % 2} by "
            f"{height + height % 2}, not {width} by {height}"
        )
    if max(width, height) > video.max_side:
        raise ArgumentError(f"a {extension} video has at most {video.max_side} pixels on a side")
    if extension == ".gif" and fps > _MAX_GIF_FPS:
        raise ArgumentError(f"a GIF has at most {_MAX_GIF_FPS} frames a second, not {fps:g}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a new file beside `path`, which takes its place if the block succeeds."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".stiction-{secrets.token_hex(4)}.part")
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise FileError(f"{path}: this is not a file that can be written")
        draft.touch(exist_ok=False)
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        if not error.strerror:
            raise
        raise FileError(f"{path}: cannot write the file: {error.strerror}") from error


def write_png(path: Path, image: Image) -> None:
    PIL.Image.fromarray(image).save(path, "PNG")


def _with_palette(image: Image) -> tuple[Image, Image]:
    """Returns the indices and the 256 ARGB colours of an image."""
    reduced = PIL.Image.fromarray(image).quantize(256, PIL.Image.Quantize.MEDIANCUT)
    colors = np.reshape(reduced.getpalette() or [], (-1, 3))
    palette = np.full((256, 4), 255, np.uint8)
    palette[: len(colors), 1:] = colors
    return np.asarray(reduced), palette


def write_video(
    path: Path,
    extension: str,
    images: Iterable[Image],
    fps: float,
    options: Mapping[str, str] | None = None,
) -> None:
    """Encodes each image as it comes. `options` go to the codec."""
    import av

    video, rate = _VIDEOS[extension], Fraction(fps).limit_denominator(1001)
    try:
        with av.open(str(path), "w", extension[1:], video.container_options) as container:
            stream: Any = container.add_stream(
                video.codec, rate, {**video.codec_options, **(options or {})}
            )
            stream.pix_fmt, stream.codec_context.colorspace = video.pixels, _BT601
            for index, image in enumerate(images):
                if index == 0:
                    stream.height, stream.width = image.shape[:2]
                if video.pixels == "pal8":
                    paletted: Any = _with_palette(image)
                    frame = av.VideoFrame.from_ndarray(paletted, "pal8")
                else:
                    frame = av.VideoFrame.from_ndarray(image, "rgb24")
                frame.pts, frame.duration, frame.time_base = index, 1, 1 / rate
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    except av.FFmpegError as error:
        raise FileError(f"cannot write the {extension} video: {error.strerror}") from error
