"""This module plays a scene, a recorded file or a live batch in the browser."""

from stiction.viewer._player import Viewer

__all__ = ["Viewer"]
