"""The program and the scenes that come with the package."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from stiction import _core

# The compiled parts lie together, also in an editable install.
_FOLDER = Path(_core.__file__).parent


def scenes() -> dict[str, Path]:
    """The bundled scenes, whose names `Model.load` takes."""
    return {path.stem: path for path in sorted(_FOLDER.glob("share/stiction/scenes/*.xml"))}


def main() -> NoReturn:
    program = os.fspath(_FOLDER / "bin/stiction")
    os.execv(program, [program, *sys.argv[1:]])
