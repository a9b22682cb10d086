"""Describes the shapes that a camera draws: the geoms, and then the visuals of a URDF file."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stiction._images import DRAWN_GROUPS
from stiction._model import Floats, Model

Mask = NDArray[np.bool_]

PLANE, HFIELD, SPHERE, CAPSULE, ELLIPSOID, CYLINDER = range(6)
CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


def shape_array(model: Model, name: str, of_geoms: Any = None) -> NDArray[Any]:
    """Joins `geom_NAME`, or a world's own values of it, and `visual_NAME`."""
    geoms = getattr(model, f"geom_{name}") if of_geoms is None else of_geoms
    return np.concatenate([geoms, getattr(model, f"visual_{name}")])


def box_corners(model: Model, sizes: Floats) -> Floats:
    """Returns the corners [shapes, 8, 3] of a box around each shape, in the shape's frame."""
    types, meshes = shape_array(model, "type"), shape_array(model, "trimeshid")
    half = np.array(sizes, float)
    half[types == SPHERE] = half[types == SPHERE][:, [0, 0, 0]]
    is_rod = np.isin(types, (CAPSULE, CYLINDER))
    half[is_rod] = half[is_rod][:, [0, 0, 1]]
    half[types == CAPSULE, 2] += half[types == CAPSULE, 0]
    corners: Floats = half[:, None] * CORNERS
    # A mesh that is only drawn has no size.
    for mesh in np.unique(meshes[(meshes >= 0) & (types > HFIELD)]).tolist():
        if len(vertices := model._trimesh(mesh, "corners").reshape(-1, 3)):
            low, high = vertices.min(axis=0), vertices.max(axis=0)
            corners[meshes == mesh] = np.where(CORNERS < 0, low, high)
    return corners


def subtree(model: Model, roots: Iterable[int]) -> Mask:
    """Marks these bodies and their descendants. A parent comes before its children."""
    inside = np.isin(np.arange(model.nbody), list(roots))
    for body, parent in enumerate(model.body_parentid.tolist()):
        inside[body] |= inside[parent]
    return inside


def moving_bodies(model: Model) -> Mask:
    """Marks every body of a tree that has a joint, so that an arm keeps its base."""
    return subtree(model, model.body_rootid[model.jnt_bodyid])


def groups_to_draw(model: Model) -> tuple[int, ...]:
    """Returns the usual groups, and those of the collision shapes if a robot lacks its visuals."""
    bodies, meshes = shape_array(model, "bodyid"), shape_array(model, "trimeshid")
    is_drawn = np.ones(len(bodies), bool)
    is_drawn[: model.ngeom] = np.isin(model.geom_group, DRAWN_GROUPS) & (model.geom_rgba[:, 3] > 0)
    for mesh in np.unique(meshes[is_drawn & (meshes >= 0)]).tolist():
        is_drawn[meshes == mesh] &= model._core.trimesh(mesh, "corners", 0, 0) > 0
    moves = moving_bodies(model)
    is_hidden = moves[model.geom_bodyid] & ~np.isin(model.geom_bodyid, bodies[is_drawn])
    if 4 * len(set(model.geom_bodyid[is_hidden])) <= len(set(bodies[moves[bodies]])):
        return DRAWN_GROUPS
    return tuple(sorted({*DRAWN_GROUPS, *model.geom_group[is_hidden].clip(0, 5).tolist()}))
