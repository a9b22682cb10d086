"""Runs the commands `view` and `render`, and passes any other to the `stiction` program."""

import argparse
import math
import signal
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

from stiction import _program
from stiction._options import GEOM_GROUPS
from stiction.errors import Error

_VIEW_EXAMPLES = """examples:
  python -m stiction view quadruped --keyframe stand --ctrl-noise 0.2
  stiction run robot.xml --out run.h5 --every 5 --record ctrl
  python -m stiction view run.h5"""
_RENDER_EXAMPLES = """examples:
  stiction render quadruped --keyframe stand --out quadruped.png
  stiction render pouring --keyframe pour --seconds 3 --out pouring.mp4
  stiction run robot.xml --worlds 8 --ctrl-noise 0.2 --out run.h5 --every 5
  stiction render run.h5 --world 3 --out run.webm"""
_FREE_CAMERA_FLAGS = ("azimuth", "elevation", "distance", "lookat", "track")
_PACKAGES = {"PIL": "pillow"}
_INTERRUPTED = 130


def _number(kind: type, low: float = -math.inf, high: float = math.inf) -> Callable[[str], float]:
    """Returns a parser of the finite numbers in a range."""

    def number(word: str) -> float:
        value: float = kind(word)
        if not (low <= value <= high and abs(value) < math.inf):
            limits = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            wanted = "finite" if low == -math.inf else limits
            raise argparse.ArgumentTypeError(f"it must be {wanted}, not {word}")
        return value

    return number


def _groups(word: str) -> list[int]:
    if not {*word.split(",")} <= {*map(str, GEOM_GROUPS)}:
        raise argparse.ArgumentTypeError(
            f"it must list groups from 0 to 5, as 0,3 does, not {word}"
        )
    return sorted({*map(int, word.split(","))})


def _point(word: str) -> list[float]:
    if word.count(",") != 2:
        raise argparse.ArgumentTypeError(f"it must have three numbers, as 0,0,0.5 does, not {word}")
    return [*map(_number(float), word.split(","))]


def _parser(command: str, description: str, examples: str) -> argparse.ArgumentParser:
    """Returns a parser with the flags that choose a scene or a recording."""
    parser = argparse.ArgumentParser(
        command,
        usage="%(prog)s SOURCE [options]",
        description=description,
        epilog=examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "source", help="a model, a bundled scene, or a file from `stiction run --out`"
    )
    parser.add_argument("--model", help="the model of that file, if it has moved")
    scene = parser.add_argument_group("for a scene")
    scene.add_argument("--keyframe", help="the keyframe to start from")
    scene.add_argument(
        "--ctrl-noise",
        type=_number(float),
        default=0,
        help="noise, as a fraction of each control's range",
    )
    scene.add_argument("--seed", type=_number(int, 0), default=0, help="the seed of the noise")
    loading = parser.add_argument_group("for loading, as in `stiction run`")
    for flag in ("--skip-unsupported", "--floating-base", "--floor"):
        loading.add_argument(flag, action="store_true")
    for flag, kind in (
        ("--actuators", str),
        ("--kp", float),
        ("--kv", float),
        ("--package-path", str),
    ):
        loading.add_argument(flag, type=kind)
    return parser


def _view_parser() -> argparse.ArgumentParser:
    parser = _parser(
        "python -m stiction view", "Play a scene or a recorded file in the browser.", _VIEW_EXAMPLES
    )
    add = parser.add_argument
    add(
        "--host",
        default="127.0.0.1",
        help="the address to serve on; anyone who can reach it can watch (%(default)s)",
    )
    add("--port", type=int, default=8080, help="the port, or the next free one (%(default)s)")
    add("--worlds", type=int, default=4, help="the number of worlds of a scene (%(default)s)")
    add("--seconds", type=float, default=10, help="the time to simulate a scene (%(default)s)")
    return parser


def _render_parser() -> argparse.ArgumentParser:
    parser = _parser(
        "stiction render",
        "Make an image or a video of a scene or a recorded file.",
        _RENDER_EXAMPLES,
    )
    seconds, side, finite = _number(float, 0, 1e6), _number(int, 1, 16384), _number(float)
    add = parser.add_argument
    add("--out", required=True, help="the file to write: .png, .mp4, .webm, .gif or .webp")
    add("--world", type=_number(int, 0), help="the world to show (the first)")
    add("--seconds", type=seconds, help="the time to show (10 for a scene, or all of a file)")
    add("--time", type=seconds, help="the moment that a PNG shows (--seconds, or the start)")
    add("--fps", type=_number(float, 0.1, 1000), default=30, help="frames a second (%(default)s)")
    add("--speed", type=_number(float, 1e-6), default=1, help="0.25 is slow motion (%(default)s)")
    add("--threads", type=_number(int, 1), help="the number of CPU threads (all)")
    add = parser.add_argument_group("for the image").add_argument
    add("--width", type=side, default=640, help="in pixels (%(default)s)")
    add("--height", type=side, default=480, help="in pixels (%(default)s)")
    add("--camera", help="the name or the index of a camera of the model (the free camera)")
    add(
        "--groups",
        type=_groups,
        help="the geom groups to draw (0,1,2, and more if a robot lacks visuals)",
    )
    add("--no-shadows", action="store_true", help="draw no shadows")
    add(
        "--supersampling",
        type=_number(int, 1, 4),
        default=2,
        help="the rays along each side of a pixel (%(default)s)",
    )
    free = parser.add_argument_group("for the free camera, which otherwise frames what moves")
    add = free.add_argument
    add("--azimuth", type=finite, help="the heading in degrees; 90 looks along y")
    add("--elevation", type=finite, help="the pitch in degrees; -90 looks down")
    add("--distance", type=_number(float, 1e-9), help="in metres")
    add("--lookat", type=_point, metavar="X,Y,Z", help="a point, or an offset from --track")
    add = free.add_mutually_exclusive_group().add_argument
    add("--track", metavar="BODY", help="follow this body")
    add("--no-track", action="store_true", help="stand still, and show the whole path")
    return parser


def _view(words: list[str]) -> None:
    parser = _view_parser()
    arguments = parser.parse_args(words)
    if not (
        0 <= arguments.seconds < 1e6 and arguments.worlds > 0 and 0 <= arguments.port < 1 << 16
    ):
        parser.error("--seconds, --worlds or --port is out of range")
    try:
        from stiction.viewer._command import view
    except ModuleNotFoundError as error:
        sys.exit(f"the viewer needs {error.name}: pip install 'stiction[viewer]'")
    try:
        view(arguments)
    except Error as error:
        sys.exit(str(error))


def _render(words: list[str]) -> None:
    parser = _render_parser()
    while "--lookat" in words[:-1]:  # argparse would take a point such as -1,0,0 for a flag.
        place = words.index("--lookat")
        words = [*words[:place], f"--lookat={words[place + 1]}", *words[place + 2 :]]
    arguments = parser.parse_args(words)
    if arguments.time is not None and Path(arguments.out).suffix.lower() != ".png":
        parser.error("--time applies to a PNG; --seconds sets the length of a video")
    moved = [flag for flag in _FREE_CAMERA_FLAGS if getattr(arguments, flag) is not None]
    if moved and arguments.camera is not None:
        parser.error(f"--{moved[0]} applies to the free camera, and not to --camera")
    # A job that is ended removes its unfinished file too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
    try:
        from stiction._render_command import render

        sys.exit(render(arguments))
    except ModuleNotFoundError as error:
        package = _PACKAGES.get(str(error.name), error.name)
        sys.exit(f"rendering needs {package}: pip install 'stiction[render]'")
    except (Error, ValueError, MemoryError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        print(f"\ninterrupted, so {arguments.out} was not written", file=sys.stderr)
        sys.exit(_INTERRUPTED)


def main() -> None:
    if sys.argv[1:2] == ["view"]:
        _view(sys.argv[2:])
    elif sys.argv[1:2] == ["render"]:
        _render(sys.argv[2:])
    else:
        if sys.argv[1:2] in ([], ["--help"], ["-h"]):
            print("'stiction view --help' describes the viewer.")
            print("'stiction render --help' describes images and videos.\n", flush=True)
        _program.main()


if __name__ == "__main__":
    main()
