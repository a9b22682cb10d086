"""Draws the frames of an environment whose `render_mode` is "rgb_array"."""

from typing import Any

import numpy as np
from mjlab.viewer.offscreen_renderer import _get_camera_body_id

from stiction._images import FreeCamera
from stiction._renderer import Image, Renderer, poses_of, world_of


class OffscreenRenderer:
    """Stands for mjlab's class, and needs no OpenGL. It draws one world, without debug shapes."""

    def __init__(self, model: Any, cfg: Any, scene: Any, **_: Any) -> None:
        body = _get_camera_body_id(cfg, scene.entities)
        self._camera = FreeCamera(
            lookat=cfg.lookat if body < 0 else (0, 0, 0),
            distance=cfg.distance,
            azimuth=cfg.azimuth,
            elevation=cfg.elevation,
            fovy=cfg.fovy or model.vis.global_.fovy,
            track=None if body < 0 else body,
        )
        self._config = cfg
        self._renderer: Renderer | None = None

    def initialize(self) -> None:
        """Does nothing, since the first frame sets up what it needs."""

    def update(self, data: Any, debug_vis_callback: Any = None, camera: str | None = None) -> None:
        config, batch = self._config, data.batch
        self._renderer = self._renderer or Renderer.like(
            batch, groups=np.flatnonzero(config.geom_group), shadows=config.enable_shadows
        )
        world = min(max(config.env_idx, 0), batch.worlds - 1)
        self._renderer.set_pose(world_of(poses_of(batch), world))
        self._image = self._renderer.draw(camera or self._camera, config.width, config.height)

    def render(self) -> Image:
        return self._image

    def close(self) -> None:
        self._renderer = None
