"""Brightens the image of a model that has no light, and gives its ground tiles and shadows.

Such a model is lit only by the headlight, which is dim, casts no shadow and grazes the floor.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stiction._batch import Batch
from stiction._free_camera import camera_axes
from stiction._images import FreeCamera, Images
from stiction._shapes import HFIELD, PLANE, shape_array

_TONE_CURVE = (255 * (1 - np.linspace(1, 0, 256) ** 2.8)).round().astype(np.uint8)
_TO_SUN = np.array([0.3, -0.4, 0.87], np.float32)
_SHADOW, _TILE_CONTRAST = 0.7, 0.08


def brighten(batch: Batch, images: Images) -> NDArray[np.uint8]:
    """Returns the colours of the first world. A plane without a material is evenly lit."""
    model, rgb, shapes = batch.model, images.rgb[0], images.segmentation[0]
    bright: NDArray[np.uint8] = _TONE_CURVE.take(rgb)
    np.copyto(bright, rgb, where=shapes[..., None] < 0)
    is_plain = (model.geom_type == PLANE) & (model.geom_matid < 0) & (model.geom_rgba[:, 3] == 1)
    colors = batch.array("geom_rgba")[0] if "geom_rgba" in batch.vary else model.geom_rgba
    for plane in np.flatnonzero(is_plain):
        color = _TONE_CURVE[(170 * colors[plane, :3].clip(0, 1)).astype(int)]
        np.copyto(bright, color, where=shapes[..., None] == plane)
    return bright


def _points_seen(batch: Batch, camera: FreeCamera, depth: NDArray[Any], pixels: Any) -> Any:
    """Returns the points in the world that the pixels (rows, columns) of a depth image show."""
    (height, width), axes = depth.shape, camera_axes(camera)
    step = 2 * np.tan(np.radians(camera.fovy) / 2) / height
    slopes = (pixels[1] - (width - 1) / 2) * step, ((height - 1) / 2 - pixels[0]) * step
    eye = np.asarray(camera.lookat) - camera.distance * axes[2]
    if camera.track is not None:
        centers = batch.subtree_com
        batch.forward()
        eye += centers[0, batch.model.find("body", camera.track)]
    return eye + depth[pixels][:, None] * (np.column_stack(slopes) @ axes[:2] + axes[2])


def ground_shading(
    batch: Batch, camera: FreeCamera, size: tuple[int, int], groups: Iterable[int], shadows: bool
) -> NDArray[np.float32]:
    """Returns a factor [height, width] for each pixel. Tiles show that a tracking camera moves."""
    images = batch.render(camera, *size, ("depth", "segmentation"), groups=groups)
    is_ground = np.append(shape_array(batch.model, "type") <= HFIELD, False)
    pixels = np.nonzero(is_ground[images.segmentation[0]])
    factors = np.ones(size[::-1], np.float32)
    if not len(pixels[0]):
        return factors
    points, depth = _points_seen(batch, camera, images.depth[0], pixels), images.depth[0][pixels]
    side = 2.0 ** np.round(np.log2(camera.distance / 6))
    waves = np.sin(np.pi / side * points[:, :2])
    # The tiles blur with distance, so that they do not alias.
    sharpness = side * size[1] * camera.distance / (6 * depth**2)
    tiles = (waves * sharpness[:, None]).clip(-1, 1).prod(axis=1)
    factors[pixels] = 1 - _TILE_CONTRAST * (1 + tiles) / 2
    if shadows:
        origins = (points + 1e-3 * depth[:, None] * _TO_SUN)[None]
        distances = batch.raycast(origins, np.broadcast_to(_TO_SUN, origins.shape), groups=groups)
        shade = np.ones_like(factors)
        shade[pixels] = np.where(distances[0] < 0, 1, _SHADOW)
        # A blur smooths the edges, since each pixel has only one ray.
        shade[1:-1] = (shade[:-2] + 2 * shade[1:-1] + shade[2:]) / 4
        shade[:, 1:-1] = (shade[:, :-2] + 2 * shade[:, 1:-1] + shade[:, 2:]) / 4
        factors *= shade
    return factors
