"""Triangulates each type of shape, in its own frame."""

import itertools
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stiction._model import Model

Array = NDArray[Any]
Color = tuple[int, int, int]

_SEGMENTS = 24
_MAX_FIELD_POINTS = 400
_INFINITE_PLANE_WIDTH = 200.0


class GeomType(IntEnum):
    PLANE, HFIELD, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX, MESH, SDF = range(9)


class Mesh(NamedTuple):
    """The page smooths normals across shared vertices, so a sharp edge needs two of each."""

    vertices: Array
    faces: Array
    texcoords: Array | None = None


def _grid(points: Array) -> Mesh:
    """Triangulates points [rows, columns, 3], and splits each cell as a height field does."""
    index = np.arange(points[..., 0].size).reshape(points.shape[:2])
    low, right, up, high = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    faces = np.stack([low, right, high, low, high, up], axis=-1)
    return Mesh(points.reshape(-1, 3), faces.reshape(-1, 3))


def _revolved(radii: Array, heights: Array) -> Mesh:
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)
    x, y = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    return _grid(np.stack([x, y, np.broadcast_to(heights[:, None], x.shape)], axis=-1))


def _capsule(radius: float, half_length: float) -> Mesh:
    quarter = np.linspace(0, np.pi / 2, _SEGMENTS // 4 + 1)
    radii, heights = radius * np.cos(quarter), radius * np.sin(quarter) + half_length
    return _revolved(np.r_[radii[::-1], radii], np.r_[-heights[::-1], heights])


def _box(size: Array) -> Mesh:
    sides = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    corners = np.array(list(itertools.product((-1, 1), repeat=3)))
    return Mesh(corners * size, sides[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def _height_field(model: Model, field: int) -> Mesh:
    rows, columns = model.hfield_nrow[field], model.hfield_ncol[field]
    x, y, top, _ = model.hfield_size[field]
    heights = model.hfield_data[model.hfield_adr[field] :][: rows * columns].reshape(rows, columns)
    across, along = np.meshgrid(np.linspace(-x, x, columns), np.linspace(-y, y, rows))
    stride = 1 + max(rows, columns) // _MAX_FIELD_POINTS
    return _grid(np.stack([across, along, top * heights], axis=-1)[::stride, ::stride])


def plane_widths(size: Array) -> tuple[float, float]:
    return float(2 * size[0]) or _INFINITE_PLANE_WIDTH, float(2 * size[1]) or _INFINITE_PLANE_WIDTH


def solid(model: Model, kind: int, size: Array, asset: int) -> Mesh | None:
    """Returns a shape as it collides, so a mesh is its hull."""
    match kind:
        case GeomType.PLANE:
            x, y = (np.array([-0.5, 0.5]) * width for width in plane_widths(size))
            return _grid(np.stack([*np.meshgrid(x, y), np.zeros((2, 2))], axis=-1))
        case GeomType.HFIELD:
            return _height_field(model, asset)
        case GeomType.SPHERE:
            return _capsule(size[0], 0)
        case GeomType.CAPSULE:
            return _capsule(size[0], size[1])
        case GeomType.ELLIPSOID:
            ball = _capsule(1, 0)
            return ball._replace(vertices=ball.vertices * size)
        case GeomType.CYLINDER:
            return _revolved(size[0] * np.array([0, 1, 1, 0]), size[1] * np.array([-1, -1, 1, 1]))
        case GeomType.BOX:
            return _box(size)
        case GeomType.MESH | GeomType.SDF if asset >= 0:
            return Mesh(
                model.mesh_vert[model.mesh_vertadr[asset] :][: model.mesh_vertnum[asset]],
                model.mesh_face[model.mesh_faceadr[asset] :][: model.mesh_facenum[asset]],
            )
    return None


def welded(corners: Array, keys: Array, texcoords: Array | None) -> Mesh:
    """Joins the corners [triangles, 3, 3] that agree in position, keys and texture coordinates."""
    columns = [corners, keys] if texcoords is None else [corners, keys, texcoords]
    rows = np.dstack(columns).astype(np.float32).reshape(3 * len(corners), -1) + np.float32(0)
    _, firsts, faces = np.unique(
        rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True
    )
    return Mesh(
        rows[firsts, :3], faces.reshape(-1, 3), None if texcoords is None else rows[firsts, -2:]
    )


def true_meshes(model: Model, index: int) -> dict[Color | None, Mesh]:
    """Returns a mesh's own triangles, by the colour that its file gives them, if any."""
    corners, normals, texcoords, colors = (
        model._trimesh(index, name) for name in ("corners", "normals", "texcoords", "colors")
    )
    codes = np.zeros(len(corners), int)
    if len(colors):
        codes = np.rint(255 * colors).astype(int) @ [1 << 16, 1 << 8, 1]
    meshes = {}
    for code in np.unique(codes).tolist():
        color = (code >> 16, code >> 8 & 255, code & 255) if len(colors) else None
        own = codes == code
        meshes[color] = welded(
            corners[own], normals[own], texcoords[own] if len(texcoords) else None
        )
    return meshes
