"""Puts a list of rigid shapes on the page, and moves them with their bodies."""

import itertools

import numpy as np
import viser

from stiction._model import Model
from stiction.viewer._meshes import Array, GeomType, plane_widths
from stiction.viewer._shapes import Part, Shape, Shapes, rotated
from stiction.viewer._textures import texels_of, textured_glb

_MAX_INSTANCES_IN_FULL_DETAIL = 10_000


def _linear(colors: Array) -> Array:
    """Converts sRGB bytes to the linear intensities, from 0 to 1, that the page expects."""
    amounts: Array = (colors / 255) ** 2.2
    return amounts


def _is_grid(shape: Shape) -> bool:
    return shape.form.kind == GeomType.PLANE and shape.material.textured < 0


class Layer:
    """A layer is shown or hidden as a whole. A plane without a texture is drawn as a grid."""

    def __init__(self, scene: viser.SceneApi, name: str, model: Model, collides: bool) -> None:
        self._scene, self._model = scene, model
        self.root = scene.add_frame(name, show_axes=False)
        source = Shapes(model)
        shapes = source.colliding() if collides else source.visible()
        self._parts = [
            (part, self._add_part(f"{name}/part{number}", part))
            for number, part in enumerate(source.parts(itertools.filterfalse(_is_grid, shapes)))
        ]
        self._grids = [
            (shape.body, self._add_grid(f"{name}/plane{number}", shape))
            for number, shape in enumerate(filter(_is_grid, shapes))
        ]

    def _add_grid(self, name: str, plane: Shape) -> viser.FrameHandle:
        body = self._scene.add_frame(name, show_axes=False)
        self._scene.add_grid(
            f"{name}/grid",
            *plane_widths(np.array(plane.form.size)),
            fade_distance=30,
            shadow_opacity=0.25,
            wxyz=np.array(plane.form.rotation),
            position=np.array(plane.form.position),
        )
        return body

    def _add_part(self, name: str, part: Part) -> viser.BatchedMeshHandle | viser.BatchedGlbHandle:
        count, material = len(part.bodies), part.material
        is_solid, poses = (
            material.opacity == 1,
            (np.tile([1.0, 0, 0, 0], (count, 1)), np.zeros((count, 3))),
        )
        texels = texels_of(self._model, material.textured) if material.textured >= 0 else None
        if texels is not None:
            glb = textured_glb(part.mesh, texels, np.r_[_linear(part.colors[0]), material.opacity])
            return self._scene.add_batched_glb(
                name, glb, *poses, lod="off", cast_shadow=is_solid and not material.is_ground
            )
        return self._scene.add_batched_meshes_simple(
            name,
            part.mesh.vertices,
            part.mesh.faces,
            *poses,
            batched_colors=(255 * _linear(part.colors)).round().astype(np.uint8),
            lod="auto" if count > _MAX_INSTANCES_IN_FULL_DETAIL else "off",
            opacity=None if is_solid else material.opacity,
            flat_shading=not material.is_smooth,
            cast_shadow=is_solid,
        )

    def outline(self, xpos: Array, xquat: Array) -> Array:
        """Returns the corners of boxes around the shapes, except the ground and the world's."""
        points = [np.zeros((0, 3))]
        for part, _ in self._parts:
            if not part.material.is_ground:
                bounds = part.mesh.vertices.min(axis=0), part.mesh.vertices.max(axis=0)
                corners = np.array(list(itertools.product(*np.transpose(bounds))))
                bodies = part.bodies[part.bodies > 0, None]
                points.append((xpos[bodies] + rotated(xquat[bodies], corners)).reshape(-1, 3))
        return np.concatenate(points)

    def place(self, xpos: Array, xquat: Array) -> None:
        for body, node in self._grids:
            node.position, node.wxyz = xpos[body], xquat[body]
        for part, meshes in self._parts:
            meshes.batched_positions = xpos[part.bodies].astype(np.float32)
            meshes.batched_wxyzs = xquat[part.bodies].astype(np.float32)
