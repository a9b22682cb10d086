"""Runs `python -m stiction view`, and passes any other command to the `stiction` program."""

import argparse
import sys

from stiction import _program
from stiction.errors import Error

_EXAMPLES = """examples:
  python -m stiction view quadruped --keyframe stand --ctrl-noise 0.2
  stiction run robot.xml --out run.h5 --every 5 --record ctrl
  python -m stiction view run.h5"""


def _view_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m stiction view",
        description="Play a scene or a recorded file in the browser.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "source", help="a model, a bundled scene, or a file from `stiction run --out`"
    )
    parser.add_argument("--model", help="the model of that file, if it has moved")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to serve on; anyone who can reach it can watch (%(default)s)",
    )
    parser.add_argument(
        "--port", type=int, default=8080, help="the port, or the next free one (%(default)s)"
    )
    scene = parser.add_argument_group("for a scene")
    scene.add_argument("--worlds", type=int, default=4, help="the number of worlds (%(default)s)")
    scene.add_argument(
        "--seconds", type=float, default=10, help="the time to simulate (%(default)s)"
    )
    scene.add_argument("--keyframe", help="the keyframe to start from")
    scene.add_argument(
        "--ctrl-noise", type=float, default=0, help="noise, as a fraction of each control's range"
    )
    scene.add_argument("--seed", type=int, default=0)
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


def main() -> None:
    if sys.argv[1:2] != ["view"]:
        if sys.argv[1:2] in ([], ["--help"], ["-h"]):
            print("'stiction view --help' describes the viewer.\n", flush=True)
        _program.main()
    parser = _view_parser()
    arguments = parser.parse_args(sys.argv[2:])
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


if __name__ == "__main__":
    main()
