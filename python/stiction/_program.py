"""Locates the program and the scenes that come with the package."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from stiction import _core

# The program and the scenes are installed beside the extension, even in an editable install.
_FOLDER = Path(_core.__file__).parent


def scenes() -> dict[str, Path]:
    """Maps the name of each bundled scene to its file. `Model.load` accepts these names."""
    return {path.stem: path for path in sorted(_FOLDER.glob("share/stiction/scenes/*.xml"))}


def main() -> NoReturn:
    program = os.fspath(_FOLDER / "bin/stiction")
    os.execv(program, [program, *sys.argv[1:]])
