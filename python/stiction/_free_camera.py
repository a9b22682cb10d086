"""Computes the axes of a free camera, as the library does."""

import numpy as np

from stiction._images import FreeCamera
from stiction._model import Floats


def camera_axes(camera: FreeCamera) -> Floats:
    """Returns the directions to the right, upwards and forwards, as rows."""
    azimuth, elevation = np.radians([camera.azimuth, camera.elevation])
    right = np.array([np.sin(azimuth), -np.cos(azimuth), 0])
    forward = np.r_[np.cos(elevation) * np.cross((0, 0, 1), right)[:2], np.sin(elevation)]
    return np.array([right, np.cross(right, forward), forward])
