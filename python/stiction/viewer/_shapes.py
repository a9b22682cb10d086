"""A model's geoms as triangles, merged into a few meshes that bodies of one build share."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stiction._model import Model

Array = NDArray[Any]
Triangles = tuple[Array, Array]
Color = tuple[int, int, int]

_SEGMENTS = 24
_MOST_FIELD_POINTS = 400
_UNSET_COLOR = (0.5, 0.5, 0.5)
_PALETTE = [(217, 140, 51), (74, 134, 199), (96, 166, 104), (196, 92, 92), (146, 112, 186)]
_GROUND_COLOR = (190, 190, 185)


class GeomType(IntEnum):
    PLANE, HFIELD, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX, MESH, SDF = range(9)


class Look(NamedTuple):
    color: Color | None  # without one, each tree has its own
    opacity: float
    is_round: bool


class Part(NamedTuple):
    bodies: Array
    colors: Array
    look: Look
    vertices: Array
    faces: Array


def _grid(points: Array) -> Triangles:
    """Of points [rows, columns, 3], with each cell split as a height field's is."""
    index = np.arange(points[..., 0].size).reshape(points.shape[:2])
    low, right, up, high = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    faces = np.stack([low, right, high, low, high, up], axis=-1)
    return points.reshape(-1, 3), faces.reshape(-1, 3)


def _turned(radii: Array, heights: Array) -> Triangles:
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)
    x, y = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    return _grid(np.stack([x, y, np.broadcast_to(heights[:, None], x.shape)], axis=-1))


def _capsule(radius: float, half_length: float) -> Triangles:
    quarter = np.linspace(0, np.pi / 2, _SEGMENTS // 4 + 1)
    radii, heights = radius * np.cos(quarter), radius * np.sin(quarter) + half_length
    return _turned(np.r_[radii[::-1], radii], np.r_[-heights[::-1], heights])


def _box(size: Array) -> Triangles:
    sides = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    corners = np.array(list(itertools.product((-1, 1), repeat=3)))
    return corners * size, sides[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _height_field(model: Model, field: int) -> Triangles:
    rows, columns = model.hfield_nrow[field], model.hfield_ncol[field]
    x, y, top, _ = model.hfield_size[field]
    heights = model.hfield_data[model.hfield_adr[field] :][: rows * columns].reshape(rows, columns)
    across, along = np.meshgrid(np.linspace(-x, x, columns), np.linspace(-y, y, rows))
    stride = 1 + max(rows, columns) // _MOST_FIELD_POINTS
    return _grid(np.stack([across, along, top * heights], axis=-1)[::stride, ::stride])


def _triangles(model: Model, geom: int) -> Triangles | None:
    size, asset = model.geom_size[geom], model.geom_dataid[geom]
    match model.geom_type[geom]:
        case GeomType.HFIELD:
            return _height_field(model, asset)
        case GeomType.SPHERE:
            return _capsule(size[0], 0)
        case GeomType.CAPSULE:
            return _capsule(size[0], size[1])
        case GeomType.ELLIPSOID:
            vertices, faces = _capsule(1, 0)
            return vertices * size, faces
        case GeomType.CYLINDER:
            return _turned(size[0] * np.array([0, 1, 1, 0]), size[1] * np.array([-1, -1, 1, 1]))
        case GeomType.BOX:
            return _box(size)
        case GeomType.MESH | GeomType.SDF if asset >= 0:
            vertices = model.mesh_vert[model.mesh_vertadr[asset] :][: model.mesh_vertnum[asset]]
            return vertices, model.mesh_face[model.mesh_faceadr[asset] :][
                : model.mesh_facenum[asset]
            ]
    return None


def rotated(quaternions: Array, points: Array) -> Array:
    twice = 2 * np.cross(quaternions[..., 1:], points)
    turned: Array = points + quaternions[..., :1] * twice + np.cross(quaternions[..., 1:], twice)
    return turned


def _look(model: Model, geom: int) -> Look:
    """A geom that is wholly transparent is drawn because it collides, and so is drawn solid."""
    *rgb, alpha = model.geom_rgba[geom].tolist()
    red, green, blue = (int(255 * min(max(part, 0), 1)) for part in rgb)
    is_round = GeomType.SPHERE <= model.geom_type[geom] <= GeomType.ELLIPSOID
    color = None if tuple(rgb) == _UNSET_COLOR else (red, green, blue)
    return Look(color, alpha if 0 < alpha < 1 else 1, bool(is_round))


def _tree_colors(model: Model) -> Array:
    """For each body. A tree's bodies follow its root."""
    tree = np.cumsum(model.body_parentid == 0) - 2
    colors: Array = np.array(_PALETTE)[tree % len(_PALETTE)]
    colors[0] = _GROUND_COLOR
    return colors


def _merged(model: Model, geoms: list[int]) -> Triangles | None:
    shapes = [(geom, shape) for geom in geoms if (shape := _triangles(model, geom))]
    if not shapes:
        return None
    placed = [model.geom_pos[g] + rotated(model.geom_quat[g], shape[0]) for g, shape in shapes]
    firsts = itertools.accumulate(map(len, placed), initial=0)
    faces = [shape[1] + first for (_, shape), first in zip(shapes, firsts, strict=False)]
    return np.concatenate(placed), np.concatenate(faces)


def parts(model: Model) -> Iterator[Part]:
    """Planes are left to the caller."""
    groups: dict[tuple[int, Look], list[int]] = defaultdict(list)
    collides = model.geom_contype | model.geom_conaffinity
    is_drawn = (model.geom_rgba[:, 3] > 0) | (collides != 0)
    for geom in np.flatnonzero(is_drawn & (model.geom_flexid < 0)).tolist():
        groups[int(model.geom_bodyid[geom]), _look(model, geom)].append(geom)
    forms = np.column_stack(
        [model.geom_type, model.geom_dataid, model.geom_size, model.geom_pos, model.geom_quat]
    )
    alike: dict[tuple[Look, bytes], list[int]] = defaultdict(list)
    for (body, look), geoms in groups.items():
        alike[look, forms[geoms].tobytes()].append(body)
    tree_colors = _tree_colors(model)
    for (look, _), bodies in alike.items():
        if shape := _merged(model, groups[bodies[0], look]):
            colors = np.tile(look.color, (len(bodies), 1)) if look.color else tree_colors[bodies]
            yield Part(np.array(bodies), colors.astype(np.uint8), look, *shape)


class Skin(NamedTuple):
    bodies: Array  # of its vertices
    faces: Array
    color: Color


def skins(model: Model) -> Iterator[Skin]:
    """The surfaces of soft bodies."""
    for flex, (first, count) in enumerate(zip(model.flex_faceadr, model.flex_facenum, strict=True)):
        nodes, corners = np.unique(model.flex_face[first : first + count], return_inverse=True)
        color = _look(model, int(np.argmax(model.geom_flexid == flex))).color
        yield Skin(
            model.node_bodyid[nodes],
            corners.reshape(-1, 3),
            color or _PALETTE[flex % len(_PALETTE)],
        )
