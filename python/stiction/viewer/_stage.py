"""Draws one frame of a model."""

import numpy as np
import viser

from stiction._model import Model
from stiction.viewer._shapes import GeomType, Part, parts, rotated, soft_surfaces
from stiction.viewer._sources import Frame, has_contacts

_FORCE_COLOR = (220, 40, 40)
_INFINITE_PLANE_WIDTH = 200.0
_CROWD = 8
_MAX_INSTANCES_IN_FULL_DETAIL = 10_000


def _linear(colors: np.ndarray) -> np.ndarray:
    """Converts sRGB to linear intensities, which the page expects for the colours of instances."""
    amounts: np.ndarray = (255 * (colors / 255) ** 2.2).round().astype(np.uint8)
    return amounts


class Stage:
    """Holds the scene graph. Nodes are numbered, so no name from a model reaches the page."""

    def __init__(self, server: viser.ViserServer, model: Model) -> None:
        self._server, self._model = server, model
        scene = server.scene
        self._root = scene.add_frame("/world", show_axes=False)
        self._parts = [self._add_part(*numbered) for numbered in enumerate(parts(model))]
        self._surfaces = [
            (
                bodies,
                scene.add_mesh_simple(
                    f"/world/surface{number}",
                    model.body_pos[bodies],
                    faces,
                    color=color,
                    flat_shading=True,
                    side="double",
                ),
            )
            for number, (bodies, faces, color) in enumerate(soft_surfaces(model))
        ]
        planes = np.flatnonzero(model.geom_type == GeomType.PLANE)
        self._bodies = {
            b: scene.add_frame(f"/world/{b}", show_axes=False)
            for b in np.unique(model.geom_bodyid[planes]).tolist()
        }
        for geom in planes:
            width, height = (
                2 * half or _INFINITE_PLANE_WIDTH for half in model.geom_size[geom, :2].tolist()
            )
            scene.add_grid(
                f"/world/{model.geom_bodyid[geom]}/plane{geom}",
                width,
                height,
                fade_distance=30,
                shadow_opacity=0.25,
                wxyz=model.geom_quat[geom],
                position=model.geom_pos[geom],
            )
        self._arrows = scene.add_arrows("/world/forces", np.zeros((0, 2, 3)), _FORCE_COLOR)
        self._followed = int(model.jnt_bodyid[0]) if model.njnt else 0
        self._size = 1.0
        # The view follows the first moving body, unless the scene has a crowd of them.
        self.follows = (
            len(np.intersect1d(model.jnt_bodyid, np.flatnonzero(model.body_parentid == 0))) < _CROWD
        )

    def _add_part(self, number: int, part: Part) -> tuple[np.ndarray, viser.BatchedMeshHandle]:
        count, is_solid = len(part.bodies), part.material.opacity == 1
        return part.bodies, self._server.scene.add_batched_meshes_simple(
            f"/world/part{number}",
            part.vertices,
            part.faces,
            np.tile([1.0, 0, 0, 0], (count, 1)),
            np.zeros((count, 3)),
            batched_colors=_linear(part.colors),
            lod="auto" if count > _MAX_INSTANCES_IN_FULL_DETAIL else "off",
            opacity=None if is_solid else part.material.opacity,
            flat_shading=not part.material.is_smooth,
            cast_shadow=is_solid,
        )

    def _poses(self, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        qpos, position, rotation = frame["qpos"], frame.get("mocap_pos"), frame.get("mocap_quat")
        xpos, xquat = (
            self._model.evaluate(name, qpos=qpos, mocap_pos=position, mocap_quat=rotation)
            for name in ("xpos", "xquat")
        )
        return xpos, xquat

    def aim_camera(self, frame: Frame) -> None:
        """Aims the initial camera at the bodies that can move."""
        model, (xpos, xquat) = self._model, self._poses(frame)
        solid = (model.geom_bodyid > 0) & (model.geom_type > GeomType.HFIELD)
        bodies = model.geom_bodyid[solid]
        moving = xpos[bodies] + rotated(xquat[bodies], model.geom_pos[solid])
        moving = moving if solid.any() else xpos
        self._size = float(np.linalg.norm(np.ptp(moving, axis=0))) + 2 * model.geom_size[solid].max(
            initial=0.02
        )
        center = (moving.min(axis=0) + moving.max(axis=0)) / 2
        if self.follows:
            center -= xpos[self._followed] * (1, 1, 0)
        self._server.initial_camera.look_at = center
        self._server.initial_camera.position = center + self._size * np.array([0.45, -0.7, 0.25])
        self._arrows.shaft_radius = self._size / 200
        self._arrows.head_radius, self._arrows.head_length = self._size / 80, self._size / 35

    def draw(self, frame: Frame, follow: bool, force_scale: float) -> None:
        """Draws a frame. At a scale of 1, the model's weight is an arrow of 0.6 times its size."""
        xpos, xquat = self._poses(frame)
        arrows = np.zeros((0, 2, 3))
        if force_scale and has_contacts(frame):
            weight = 9.81 * max(self._model.body_mass.sum(), 1e-9)
            forces = frame["contact_force"] * (0.6 * force_scale * self._size / weight)
            # A force acts on the second geom. If that one is fixed, the reaction is drawn.
            forces[self._model.geom_bodyid[frame["contact_geom"][:, 1]] == 0] *= -1
            seen = np.linalg.norm(forces, axis=1) > self._size / 500
            starts = frame["contact_pos"][seen]
            arrows = np.stack([starts, starts + forces[seen]], axis=1)
        with self._server.atomic():
            if follow:
                self._root.position = -xpos[self._followed] * (1, 1, 0)
            for body, node in self._bodies.items():
                node.position, node.wxyz = xpos[body], xquat[body]
            for bodies, meshes in self._parts:
                meshes.batched_positions = xpos[bodies].astype(np.float32)
                meshes.batched_wxyzs = xquat[bodies].astype(np.float32)
            for bodies, surface in self._surfaces:
                surface.vertices = xpos[bodies].astype(np.float32)
            self._arrows.points = arrows.astype(np.float32)
