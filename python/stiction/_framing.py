"""Places a free camera so that it shows what moves in a scene."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stiction._batch import Batch
from stiction._free_camera import camera_axes
from stiction._images import FreeCamera
from stiction._model import Floats, Model
from stiction._operands import host_array
from stiction._renderer import Pose, Renderer, poses_of, world_of
from stiction._shapes import CORNERS, HFIELD, Mask, box_corners, moving_bodies, shape_array, subtree

Track = str | int | Literal[False] | None

_FREE, _BALL, _SLIDE, _HINGE = range(4)
_JOINT_TRANSMISSION = 0
_MUJOCO_ANGLES = (90, -45)
_AZIMUTH, _ELEVATIONS, _FLAT_ELEVATIONS = 120.0, (-20.0, -35.0, -55.0), (-40.0, -65.0)
_MAX_POSES, _MIN_PILE = 16, 20
# A tracked body gets more room, since its later poses may not be known.
_MARGIN, _TRACKING_MARGIN = 1.1, 1.4


class _Boxes(NamedTuple):
    """These boxes bound the geoms, and then the visuals of a URDF file, in each pose."""

    bodies: NDArray[Any]
    corners: Floats  # [poses, shapes, 8, 3]
    is_ground: Mask
    subtree_com: Floats  # [poses, bodies, 3]


def _rotated(quaternions: Floats, points: Floats) -> Floats:
    twice = 2 * np.cross(quaternions[:, None, 1:], points)
    turned = points + quaternions[:, None, :1] * twice + np.cross(quaternions[:, None, 1:], twice)
    return np.asarray(turned, float)


def _bounding_boxes(renderer: Renderer, poses: Sequence[Pose]) -> _Boxes:
    batch, model = renderer.batch, renderer.batch.model

    def joined(name: str) -> Any:
        return shape_array(model, name, poses[0].get(f"geom_{name}"))

    bodies, types = joined("bodyid"), joined("type")
    local = box_corners(model, joined("size"))
    local = joined("pos")[:, None] + _rotated(joined("quat"), local)
    xpos, xquat, subtree_com = batch.xpos[0], batch.xquat[0], batch.subtree_com[0]
    corners, centers = [], []
    for pose in poses:
        renderer.set_pose(pose)
        batch.forward()
        corners.append(xpos[bodies, None] + _rotated(xquat[bodies], local))
        centers.append(subtree_com.astype(float))
    return _Boxes(bodies, np.array(corners), types <= HFIELD, np.array(centers))


def _main_body(model: Model) -> int | None:
    """Returns the body that is free to travel and carries most of the moving mass, if any."""
    is_unbounded = (model.jnt_type == _SLIDE) & (model.jnt_limited == 0)
    bodies = model.jnt_bodyid[(model.jnt_type == _FREE) | is_unbounded]
    if not len(bodies):
        return None
    heaviest = int(bodies[np.argmax(model.body_subtreemass[bodies])])
    total = model.body_mass[subtree(model, model.jnt_bodyid)].sum()
    return heaviest if model.body_subtreemass[heaviest] > 0.6 * total else None


def is_mobile_robot(model: Model) -> bool:
    body = _main_body(model)
    return body is not None and subtree(model, [body])[model.jnt_bodyid].sum() > 1


def _diagonal(points: Floats) -> float:
    return float(np.linalg.norm(np.ptp(points.reshape(-1, 3), axis=0)))


def _body_to_track(model: Model, boxes: _Boxes) -> int | None:
    body = _main_body(model)
    if len(boxes.corners) == 1:
        return body if is_mobile_robot(model) else None
    shapes = (subtree(model, [body]) if body else moving_bodies(model))[boxes.bodies]
    if not shapes.any():
        return None
    size, travel = _diagonal(boxes.corners[0, shapes]), np.ptp(boxes.subtree_com[:, body or 0], 0)
    # A short fall is shown whole.
    return body or 0 if np.hypot(*travel[:2]) > size or travel[2] > 10 * size else None


def _subject(model: Model, boxes: _Boxes, tracked: int | None) -> Mask:
    """Marks the shapes that move, or else whatever the scene has."""
    bodies = subtree(model, [tracked]) if tracked else moving_bodies(model)
    choices = (bodies[boxes.bodies] & ~boxes.is_ground, ~boxes.is_ground, boxes.is_ground)
    return next((shapes for shapes in choices if shapes.any()), boxes.is_ground)


def _points_to_show(model: Model, boxes: _Boxes, subject: Mask, tracked: int | None) -> Floats:
    corners = boxes.corners[:, subject]
    if tracked is not None:
        corners = corners - boxes.subtree_com[:, tracked, None, None]
    roots = model.body_rootid[boxes.bodies[subject]]
    is_loose = np.isin(roots, model.jnt_bodyid[model.jnt_type == _FREE])
    if len(set(roots[is_loose])) > _MIN_PILE:
        # A few grains of a pile always stray.
        bulk = np.quantile(corners[:, is_loose].reshape(-1, 3), (0.02, 0.98), axis=0)
        kept = np.vstack([bulk, corners[0].reshape(-1, 3)])
        corners[:, is_loose] = corners[:, is_loose].clip(kept.min(axis=0), kept.max(axis=0))
    points: Floats = corners.reshape(-1, 3)
    if tracked is None and _main_body(model) is None:
        # What falls off a table or bounces far away must not shrink everything else.
        strays = np.linalg.norm(corners - corners[0].mean(axis=(0, 1)), axis=3)
        points = corners[~is_loose[:, None] | (strays <= 3 * _diagonal(corners[0]))]
    if tracked is not None or is_mobile_robot(model):
        return points
    # Fixtures such as a bowl or a bolt belong in the picture, but walls and terrain do not.
    fixed = boxes.corners[0, ~subject & ~boxes.is_ground]
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    is_near = np.linalg.norm(fixed - center, axis=2).max(axis=1) < 2 * _diagonal(points)
    return np.concatenate([points, fixed[is_near].reshape(-1, 3)])


def _fitted(camera: FreeCamera, points: Floats, aspect: float) -> FreeCamera:
    """Moves a camera, without turning it, to the nearest place from which it sees all points."""
    axes = camera_axes(camera)
    margin = _MARGIN if camera.track is None else _TRACKING_MARGIN
    slopes = np.tan(np.radians(camera.fovy) / 2) * np.array([aspect, 1]) / margin
    across, depth = np.split(points @ axes.T, [2], axis=1)
    # Each pair of opposite planes of the frustum touches the points, and they meet in a line.
    high, low = (across - slopes * depth).max(axis=0), (across + slopes * depth).min(axis=0)
    eye, middle = ((low - high) / (2 * slopes)).min(), (depth.min() + depth.max()) / 2
    center, ranges = (low + high) / 2, np.maximum(depth - eye, 1e-9)
    # Along the axis that has room to spare, perspective leaves the points off centre.
    for _ in range(8):
        seen = (across - center) / ranges
        center += (seen.min(axis=0) + seen.max(axis=0)) / 2 * ranges.min()
    lookat = np.r_[center, middle] @ axes
    return replace(camera, lookat=tuple(lookat.tolist()), distance=float(middle - eye) or 1.0)


def _clearest(
    renderer: Renderer, cameras: list[FreeCamera], poses: Sequence[Pose], subject: Mask
) -> FreeCamera:
    """Returns the first camera that sees a good part of what the best one sees of the subject."""
    pixels, is_wanted = np.zeros(len(cameras)), np.append(subject, False)
    for pose in poses[:: max(len(poses) // 3, 1)]:
        renderer.set_pose(pose)
        for k, camera in enumerate(cameras):
            images = renderer.batch.render(camera, 96, 72, "segmentation", groups=renderer.groups)
            pixels[k] += is_wanted[images.segmentation].sum() * camera.distance**2
    return cameras[int(np.argmax(pixels >= 0.65 * pixels.max()))]


def fit_to_poses(
    renderer: Renderer,
    poses: Sequence[Pose],
    aspect: float,
    azimuth: float | None = None,
    elevation: float | None = None,
    track: Track = None,
) -> FreeCamera:
    model = renderer.batch.model
    chosen = np.unique(np.linspace(0, len(poses) - 1, _MAX_POSES).round().astype(int))
    poses = [pose for k in chosen.tolist() if np.all(abs((pose := poses[k])["qpos"]) < 1e9)]
    poses = poses or [{"qpos": model.qpos0}]
    boxes = _bounding_boxes(renderer, poses)
    if track is None:
        tracked = _body_to_track(model, boxes)
    else:
        tracked = None if track is False else model.find("body", track)
    if (model.vis_azimuth, model.vis_elevation) != _MUJOCO_ANGLES:
        azimuth = model.vis_azimuth if azimuth is None else azimuth
        elevation = model.vis_elevation if elevation is None else elevation
    camera = FreeCamera(
        azimuth=_AZIMUTH if azimuth is None else azimuth, fovy=model.vis_fovy, track=tracked
    )
    subject = _subject(model, boxes, tracked)
    points = _points_to_show(model, boxes, subject, tracked) if subject.any() else CORNERS
    is_flat = np.ptp(points[:, 2]) < 0.12 * _diagonal(points)
    elevations = _FLAT_ELEVATIONS if is_flat else _ELEVATIONS
    cameras = [
        _fitted(replace(camera, elevation=angle), points, aspect)
        for angle in (elevations if elevation is None else [elevation])
    ]
    return _clearest(renderer, cameras, poses, subject) if len(cameras) > 1 else cameras[0]


def workspace_poses(model: Model, start: Pose) -> list[Pose]:
    """Returns a pose, and others with its hinges and driven slides spread over their ranges."""
    is_limited = model.jnt_limited != 0
    driven = model.actuator_trnid[model.actuator_trntype == _JOINT_TRANSMISSION, 0]
    # The range of a passive slide often stands for no limit at all.
    is_rail = (model.jnt_type == _SLIDE) & is_limited & np.isin(np.arange(model.njnt), driven)
    joints = (model.jnt_type == _HINGE) | is_rail
    low, high = np.where(is_limited[:, None], model.jnt_range, (-np.pi, np.pi))[joints].T
    qpos = np.tile(start["qpos"], (_MAX_POSES, 1))
    fractions = np.tile(np.linspace(0, 1, _MAX_POSES - 1)[:, None], len(low))
    shuffled = np.random.default_rng(0).permuted(fractions, axis=0)
    qpos[1:, model.jnt_qposadr[joints]] = low + shuffled * (high - low)
    return [{**start, "qpos": row} for row in qpos]


def fit_camera(
    batch: Batch,
    qpos: ArrayLike | None = None,
    *,
    world: int = 0,
    aspect: float = 4 / 3,
    azimuth: float | None = None,
    elevation: float | None = None,
    track: Track = None,
    groups: Iterable[int] | None = None,
) -> FreeCamera:
    """Returns a free camera whose image is filled by what moves in one world.

    It frames the present pose, or the whole motion `qpos` [frames, nq], in an image whose width is
    `aspect` times its height. The angles default to the model's own, or else to a low view that
    little hides. The camera tracks a robot that can walk away, or whatever travels far in `qpos`,
    unless `track` names a body or is False. The batch does not change.
    """
    if not 0 <= world < batch.worlds:
        raise ValueError(f"world must be from 0 to {batch.worlds - 1}, not {world}")
    if not 0 < aspect < np.inf:
        raise ValueError(f"aspect must be positive, not {aspect}")
    pose = world_of(poses_of(batch), world)
    rows = np.atleast_2d(pose["qpos"] if qpos is None else host_array("qpos", qpos, float))
    if rows.shape[1:] != (batch.model.nq,) or not len(rows):
        raise ValueError(f"qpos must have the shape (frames, {batch.model.nq}), not {rows.shape}")
    poses = [{**pose, "qpos": row} for row in rows]
    return fit_to_poses(
        Renderer.like(batch, groups=groups), poses, aspect, azimuth, elevation, track
    )
