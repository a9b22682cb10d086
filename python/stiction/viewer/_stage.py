"""Draws one frame of a model."""

import numpy as np
import viser

from stiction._model import Model
from stiction.viewer._layer import Layer
from stiction.viewer._shapes import soft_surfaces
from stiction.viewer._sources import Frame, has_contacts

_FORCE_COLOR = (220, 40, 40)
_CROWD = 8
_MIN_SIZE = 0.04


class Stage:
    """Holds the scene graph. Nodes are numbered, so no name from a model reaches the page."""

    def __init__(self, server: viser.ViserServer, model: Model) -> None:
        self._server, self._model = server, model
        scene = server.scene
        self._root = scene.add_frame("/world", show_axes=False)
        self._visible = Layer(scene, "/world/visible", model, collides=False)
        self._colliding: Layer | None = None
        model._warn_of_unseen(stacklevel=4)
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
        self._arrows = scene.add_arrows("/world/forces", np.zeros((0, 2, 3)), _FORCE_COLOR)
        self._followed = int(model.jnt_bodyid[0]) if model.njnt else 0
        self._size = 1.0
        # The view follows the first moving body, unless the scene has a crowd of them.
        self.follows = (
            len(np.intersect1d(model.jnt_bodyid, np.flatnonzero(model.body_parentid == 0))) < _CROWD
        )

    def _choose_layer(self, collides: bool) -> Layer:
        """The collision shapes go to the page only once they are asked for."""
        if collides and not self._colliding:
            self._colliding = Layer(self._server.scene, "/world/colliding", self._model, collides)
        if self._colliding:
            self._visible.root.visible, self._colliding.root.visible = not collides, collides
        return self._colliding if collides and self._colliding else self._visible

    def _poses(self, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        qpos, position, rotation = frame["qpos"], frame.get("mocap_pos"), frame.get("mocap_quat")
        xpos, xquat = (
            self._model.evaluate(name, qpos=qpos, mocap_pos=position, mocap_quat=rotation)
            for name in ("xpos", "xquat")
        )
        return xpos, xquat

    def aim_camera(self, frame: Frame) -> None:
        """Aims the initial camera at the bodies that can move."""
        xpos, xquat = self._poses(frame)
        points = [self._visible.outline(xpos, xquat), xpos[self._model.node_bodyid]]
        moving = np.concatenate(points) if any(map(len, points)) else xpos
        self._size = max(1.2 * float(np.linalg.norm(np.ptp(moving, axis=0))), _MIN_SIZE)
        center = (moving.min(axis=0) + moving.max(axis=0)) / 2
        if self.follows:
            center -= xpos[self._followed] * (1, 1, 0)
        self._server.initial_camera.look_at = center
        self._server.initial_camera.position = center + self._size * np.array([0.45, -0.7, 0.25])
        self._arrows.shaft_radius = self._size / 200
        self._arrows.head_radius, self._arrows.head_length = self._size / 80, self._size / 35

    def draw(self, frame: Frame, follow: bool, force_scale: float, collides: bool) -> None:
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
            self._choose_layer(collides).place(xpos, xquat)
            for bodies, surface in self._surfaces:
                surface.vertices = xpos[bodies].astype(np.float32)
            self._arrows.points = arrows.astype(np.float32)
