"""Triangulates a model's geoms, and merges them into meshes that identical bodies share."""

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
_MAX_FIELD_POINTS = 400
_UNSET_COLOR = (0.5, 0.5, 0.5)
_PALETTE = [(217, 140, 51), (74, 134, 199), (96, 166, 104), (196, 92, 92), (146, 112, 186)]
_GROUND_COLOR = (190, 190, 185)


class GeomType(IntEnum):
    PLANE, HFIELD, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX, MESH, SDF = range(9)


class Material(NamedTuple):
    color: Color | None  # With None, each tree gets its own colour.
    opacity: float
    is_smooth: bool


class Part(NamedTuple):
    bodies: Array
    colors: Array
    material: Material
    vertices: Array
    faces: Array


def _grid(points: Array) -> Triangles:
    """Triangulates points [rows, columns, 3], and splits each cell as a height field does."""
    index = np.arange(points[..., 0].size).reshape(points.shape[:2])
    low, right, up, high = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    faces = np.stack([low, right, high, low, high, up], axis=-1)
    return points.reshape(-1, 3), faces.reshape(-1, 3)


def _revolved(radii: Array, heights: Array) -> Triangles:
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)
    x, y = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    return _grid(np.stack([x, y, np.broadcast_to(heights[:, None], x.shape)], axis=-1))


def _capsule(radius: float, half_length: float) -> Triangles:
    quarter = np.linspace(0, np.pi / 2, _SEGMENTS // 4 + 1)
    radii, heights = radius * np.cos(quarter), radius * np.sin(quarter) + half_length
    return _revolved(np.r_[radii[::-1], radii], np.r_[-heights[::-1], heights])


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
    stride = 1 + max(rows, columns) // _MAX_FIELD_POINTS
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
            return _revolved(size[0] * np.array([0, 1, 1, 0]), size[1] * np.array([-1, -1, 1, 1]))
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
    result: Array = points + quaternions[..., :1] * twice + np.cross(quaternions[..., 1:], twice)
    return result


def _material(model: Model, geom: int) -> Material:
    """Returns a geom's material. A transparent geom is drawn only if it collides, as opaque."""
    *rgb, alpha = model.geom_rgba[geom].tolist()
    red, green, blue = (int(255 * min(max(part, 0), 1)) for part in rgb)
    is_smooth = GeomType.SPHERE <= model.geom_type[geom] <= GeomType.ELLIPSOID
    color = None if tuple(rgb) == _UNSET_COLOR else (red, green, blue)
    return Material(color, alpha if 0 < alpha < 1 else 1, bool(is_smooth))


def _tree_colors(model: Model) -> Array:
    """Returns the colour of each body's tree. The bodies of a tree follow its root."""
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
    """Yields the meshes of all rigid geoms but the planes, which the caller draws."""
    groups: dict[tuple[int, Material], list[int]] = defaultdict(list)
    collides = model.geom_contype | model.geom_conaffinity
    is_drawn = (model.geom_rgba[:, 3] > 0) | (collides != 0)
    for geom in np.flatnonzero(is_drawn & (model.geom_flexid < 0)).tolist():
        groups[int(model.geom_bodyid[geom]), _material(model, geom)].append(geom)
    forms = np.column_stack(
        [model.geom_type, model.geom_dataid, model.geom_size, model.geom_pos, model.geom_quat]
    )
    alike: dict[tuple[Material, bytes], list[int]] = defaultdict(list)
    for (body, material), geoms in groups.items():
        alike[material, forms[geoms].tobytes()].append(body)
    tree_colors = _tree_colors(model)
    for (material, _), bodies in alike.items():
        if shape := _merged(model, groups[bodies[0], material]):
            colors = (
                np.tile(material.color, (len(bodies), 1)) if material.color else tree_colors[bodies]
            )
            yield Part(np.array(bodies), colors.astype(np.uint8), material, *shape)


class SoftSurface(NamedTuple):
    bodies: Array  # Each vertex follows one of these bodies.
    faces: Array
    color: Color


def soft_surfaces(model: Model) -> Iterator[SoftSurface]:
    """Yields the surface of each soft body."""
    for flex, (first, count) in enumerate(zip(model.flex_faceadr, model.flex_facenum, strict=True)):
        nodes, corners = np.unique(model.flex_face[first : first + count], return_inverse=True)
        color = _material(model, int(np.argmax(model.geom_flexid == flex))).color
        yield SoftSurface(
            model.node_bodyid[nodes],
            corners.reshape(-1, 3),
            color or _PALETTE[flex % len(_PALETTE)],
        )
