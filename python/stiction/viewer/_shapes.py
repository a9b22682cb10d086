"""Chooses the shapes to draw, and merges them into meshes that identical bodies share."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from stiction._model import Model
from stiction.viewer._meshes import Array, Color, GeomType, Mesh, solid, true_meshes
from stiction.viewer._textures import mapped, texels_of

_LAST_VISIBLE_GROUP = 2
_DEFAULT_RGBA = [0.5, 0.5, 0.5, 1.0]
_PALETTE = [(217, 140, 51), (74, 134, 199), (96, 166, 104), (196, 92, 92), (146, 112, 186)]
_GROUND_COLOR = (190, 190, 185)


class Material(NamedTuple):
    color: Color | None  # With None, each tree gets its own colour.
    opacity: float
    textured: int = -1  # the model's material, if its texture is drawn
    is_smooth: bool = False
    is_ground: bool = False


class Form(NamedTuple):
    """A form is a shape's geometry in its body's frame."""

    kind: int
    size: tuple[float, ...]
    position: tuple[float, ...]
    rotation: tuple[float, ...]
    asset: int = -1
    trimesh: int = -1  # the mesh whose true triangles are drawn
    file_color: Color | None = None  # Only the triangles of this colour belong to the form.


class Shape(NamedTuple):
    body: int
    form: Form
    material: Material


class Part(NamedTuple):
    bodies: Array
    colors: Array
    material: Material
    mesh: Mesh


class SoftSurface(NamedTuple):
    bodies: Array  # Each vertex follows one of these bodies.
    faces: Array
    color: Color


def rotated(quaternions: Array, points: Array) -> Array:
    twice = 2 * np.cross(quaternions[..., 1:], points)
    result: Array = points + quaternions[..., :1] * twice + np.cross(quaternions[..., 1:], twice)
    return result


def _material(rgba: list[float], is_given: bool, kind: int) -> Material:
    red, green, blue = (int(255 * min(max(part, 0), 1)) for part in rgba[:3])
    return Material(
        (red, green, blue) if is_given else None,
        min(max(rgba[3], 0), 1),
        is_smooth=GeomType.SPHERE <= kind <= GeomType.ELLIPSOID,
        is_ground=kind <= GeomType.HFIELD,
    )


def _geom(model: Model, geom: int) -> Shape:
    """As in MuJoCo, a geom's own colour replaces its material's, unless it is the default."""
    kind, rgba, material = (
        int(model.geom_type[geom]),
        model.geom_rgba[geom].tolist(),
        model.geom_matid[geom],
    )
    if material >= 0 and rgba == _DEFAULT_RGBA:
        rgba = model.mat_rgba[material].tolist()
    arrays = model.geom_size, model.geom_pos, model.geom_quat
    size, position, rotation = (tuple(array[geom].tolist()) for array in arrays)
    return Shape(
        int(model.geom_bodyid[geom]),
        Form(kind, size, position, rotation, int(model.geom_dataid[geom])),
        _material(rgba, material >= 0 or rgba[:3] != _DEFAULT_RGBA[:3], kind),
    )


def _drawn_geom(model: Model, geom: int) -> Shape:
    body, form, material = _geom(model, geom)
    index = int(model.geom_matid[geom])
    if index >= 0 and material.opacity and texels_of(model, index) is not None:
        material = material._replace(textured=index)
    trimesh = form.asset if form.kind == GeomType.SDF else int(model.geom_trimeshid[geom])
    return Shape(body, form._replace(trimesh=trimesh), material)


def _visual(model: Model, visual: int) -> Shape:
    kind = int(model.visual_type[visual])
    arrays = model.visual_size, model.visual_pos, model.visual_quat
    size, position, rotation = (tuple(array[visual].tolist()) for array in arrays)
    return Shape(
        int(model.visual_bodyid[visual]),
        Form(kind, size, position, rotation, trimesh=int(model.visual_trimeshid[visual])),
        _material(model.visual_rgba[visual].tolist(), model.visual_hasrgba[visual], kind),
    )


def _shown_color(file_color: Color | None, is_alone: bool, material: Material) -> Color | None:
    """A file's colours come first, unless it has only one, which is often its exporter's default.

    White may also mean that those triangles have none.
    """
    if is_alone or file_color == (255, 255, 255):
        return material.color or file_color
    return file_color or material.color


def _tree_colors(model: Model) -> Array:
    """Returns the colour of each body's tree. The bodies of a tree follow its root."""
    tree = np.cumsum(model.body_parentid == 0) - 2
    colors: Array = np.array(_PALETTE)[tree % len(_PALETTE)]
    colors[0] = _GROUND_COLOR
    return colors


class Shapes:
    """Lists a model's rigid shapes, as they look or as they collide."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._true_meshes: Callable[[int], dict[Color | None, Mesh]] = functools.cache(
            functools.partial(true_meshes, model)
        )

    def colliding(self) -> list[Shape]:
        """Lists the geoms that collide, as opaque."""
        model = self._model
        collides = (model.geom_contype | model.geom_conaffinity) != 0
        collides[model.pair_geom1] = collides[model.pair_geom2] = True
        shapes = (
            _geom(model, g) for g in np.flatnonzero(collides & (model.geom_flexid < 0)).tolist()
        )
        return [shape._replace(material=shape.material._replace(opacity=1)) for shape in shapes]

    def visible(self) -> list[Shape]:
        """Lists the visuals, or the geoms of MuJoCo's default groups, or else what there is."""
        model = self._model
        is_rigid = model.geom_flexid < 0
        is_shown = is_rigid & (model.geom_group <= _LAST_VISIBLE_GROUP)
        if model.nvisual:
            is_shown &= model.geom_bodyid == 0
        shapes = self._drawn(is_shown, (_visual(model, v) for v in range(model.nvisual)))
        if all(shape.material.is_ground for shape in shapes) and not len(model.flex_facenum):
            shapes += self._drawn(is_rigid & ~is_shown, [])
        return shapes or self.colliding()

    def _drawn(self, is_chosen: Array, visuals: Iterable[Shape]) -> list[Shape]:
        """A body with a mesh that cannot be read shows its collision shapes instead."""
        shapes, incomplete = [], set()
        geoms = (_drawn_geom(self._model, geom) for geom in np.flatnonzero(is_chosen).tolist())
        for body, form, material in itertools.chain(geoms, visuals):
            if material.opacity and form.trimesh < 0:
                shapes.append(Shape(body, form, material))
            elif material.opacity and not self._true_meshes(form.trimesh):
                incomplete.add(body)
            elif material.opacity:
                colors = self._true_meshes(form.trimesh)
                for color in colors:
                    shown = _shown_color(color, len(colors) == 1, material)
                    own = material._replace(color=shown, is_smooth=True)
                    shapes.append(Shape(body, form._replace(file_color=color), own))
        if incomplete:
            known = {(shape.body, shape.form[:5]) for shape in shapes}
            shapes += [
                shape
                for shape in self.colliding()
                if shape.body in incomplete and (shape.body, shape.form[:5]) not in known
            ]
        return shapes

    def _placed(self, form: Form, material: Material) -> Mesh | None:
        size = np.array(form.size)
        if form.trimesh >= 0:
            mesh: Mesh | None = self._true_meshes(form.trimesh)[form.file_color]
        else:
            mesh = solid(self._model, form.kind, size, form.asset)
        if mesh is None:
            return None
        if material.textured >= 0:
            size = size if material.is_ground else abs(mesh.vertices).max(axis=0)
            is_smooth = material.is_smooth or material.is_ground
            mesh = mapped(self._model, material.textured, form.kind, mesh, size, is_smooth)
        return mesh._replace(
            vertices=rotated(np.array(form.rotation), mesh.vertices) + form.position
        )

    def _merged(self, forms: Iterable[Form], material: Material) -> Mesh | None:
        meshes = [mesh for form in forms if (mesh := self._placed(form, material))]
        if not meshes:
            return None
        firsts = itertools.accumulate((len(mesh.vertices) for mesh in meshes), initial=0)
        texcoords = [mesh.texcoords for mesh in meshes if mesh.texcoords is not None]
        return Mesh(
            np.concatenate([mesh.vertices for mesh in meshes]),
            np.concatenate(
                [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=False)]
            ),
            np.concatenate(texcoords) if material.textured >= 0 else None,
        )

    def parts(self, shapes: Iterable[Shape]) -> Iterator[Part]:
        groups: dict[tuple[int, Material], list[Form]] = defaultdict(list)
        for body, form, material in shapes:
            groups[body, material].append(form)
        alike: dict[tuple[Material, tuple[Form, ...]], list[int]] = defaultdict(list)
        for (body, material), group in groups.items():
            alike[material, tuple(group)].append(body)
        tree_colors = _tree_colors(self._model)
        for (material, forms), bodies in alike.items():
            if mesh := self._merged(forms, material):
                colors = (
                    np.tile(material.color, (len(bodies), 1))
                    if material.color
                    else tree_colors[bodies]
                )
                yield Part(np.array(bodies), colors.astype(np.uint8), material, mesh)


def soft_surfaces(model: Model) -> Iterator[SoftSurface]:
    """Yields the surface of each soft body."""
    for flex, (first, count) in enumerate(zip(model.flex_faceadr, model.flex_facenum, strict=True)):
        nodes, corners = np.unique(model.flex_face[first : first + count], return_inverse=True)
        color = _geom(model, int(np.argmax(model.geom_flexid == flex))).material.color
        yield SoftSurface(
            model.node_bodyid[nodes],
            corners.reshape(-1, 3),
            color or _PALETTE[flex % len(_PALETTE)],
        )
