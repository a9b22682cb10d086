"""Maps a material's texture onto a mesh as MuJoCo does, and packs both as binary glTF."""

import numpy as np
import trimesh
from PIL import Image

from stiction._model import Model
from stiction.viewer._meshes import Array, GeomType, Mesh, welded

_ROLE_RGB, _ROLE_RGBA = 1, 8
_TEXTURE_2D = 0
# Each textured part carries its own copy of the image.
_MAX_SIDE = 1024
# The page blurs texels that it magnifies, which would wash out a checker of a few.
_MIN_SIDE = 256
# Each face of a cube, in OpenGL's order, has the directions of its u, of its v and of its middle.
_CUBE_AXES = np.array(
    [
        [[0, 0, -1], [0, -1, 0], [1, 0, 0]],
        [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
    ]
)


def texels_of(model: Model, material: int) -> Array | None:
    """Returns the texels that colour a material, if it has a texture that can be read."""
    texture = _texture_of(model, material)
    return model._texture(texture) if texture >= 0 else None


def _texture_of(model: Model, material: int) -> int:
    rgb, rgba = model.mat_texid[material, [_ROLE_RGB, _ROLE_RGBA]].tolist()
    return int(rgb if rgb >= 0 else rgba)


def _cube_texcoords(directions: Array, faces: int) -> Array:
    """Each triangle takes the face that its middle points to. The faces are in a column."""
    side = np.argmax(directions.sum(axis=1) @ _CUBE_AXES[:, 2].T, axis=1)
    local = np.einsum("tij,tcj->tci", _CUBE_AXES[side], directions)
    projected = np.clip(local[..., :2] / np.maximum(local[..., 2:], 1e-9), -0.99, 0.99)
    texcoords: Array = (projected + 1) / 2
    texcoords[..., 1] = (texcoords[..., 1] + side[:, None] % faces) / faces
    return texcoords


def _primitive_texcoords(kind: int, points: Array) -> Array:
    """Lays a texture once over each flat side, or around the z axis, of a shape of unit size."""
    x, y, z = np.moveaxis(points, -1, 0)
    is_level = np.ptp(z, axis=1, keepdims=True) < 1e-9
    if kind in (GeomType.PLANE, GeomType.BOX):
        across = np.where(np.ptp(x, axis=1, keepdims=True) < 1e-9, y, x)
        texcoords: Array = np.dstack([1 + across, 1 - np.where(is_level, y, z)]) / 2
        return texcoords
    # Angles are measured from the triangle's middle, so that none spans the seam.
    around = x + 1j * y
    middle = np.angle(around.sum(axis=1, keepdims=True))
    offsets = np.where(abs(around) > 1e-9, np.angle(around * np.exp(-1j * middle)), 0)
    is_ball = kind in (GeomType.SPHERE, GeomType.ELLIPSOID)
    down = np.arccos(z.clip(-1, 1)) / np.pi if is_ball else (1 - z) / 2
    side = np.dstack([(middle % (2 * np.pi) + offsets) / (2 * np.pi), down])
    texcoords = np.where(is_level[..., None], (1 + points[..., :2]) / 2, side)
    return texcoords


def mapped(
    model: Model, material: int, kind: int, mesh: Mesh, size: Array, is_smooth: bool
) -> Mesh:
    """Gives a mesh the texture coordinates of its material. An infinite side has a size of 0."""
    texture, is_uniform = _texture_of(model, material), model.mat_texuniform[material]
    corners, units = mesh.vertices[mesh.faces], np.where(size > 0, size, 1)
    points = corners if is_uniform else corners / units
    repeat = model.mat_texrepeat[material]
    own_repeat = repeat * size[:2] if is_uniform else repeat
    if model.tex_type[texture] != _TEXTURE_2D:
        texels = model._texture(texture)
        texcoords = _cube_texcoords(points, 1 if texels is None else len(texels))
    elif mesh.texcoords is not None:
        return mesh._replace(texcoords=mesh.texcoords * own_repeat)
    elif kind in (GeomType.HFIELD, GeomType.MESH, GeomType.SDF) or not size[:2].all():
        texcoords = points[..., :2] * repeat * (0.5, -0.5) - 0.5
    else:
        texcoords = _primitive_texcoords(kind, corners / units) * own_repeat
    keys = mesh.faces if is_smooth else np.arange(mesh.faces.size).reshape(-1, 3)
    return welded(corners, keys[..., None], texcoords)


def _image(texels: Array) -> Image.Image:
    faces, height, width, _ = texels.shape
    image = Image.fromarray(texels.reshape(faces * height, width, 4))
    longest = max(width, height)
    if longest > _MAX_SIDE:
        return image.reduce(-(-longest // _MAX_SIDE))
    scale = max(_MIN_SIDE // longest, 1)
    return image.resize((scale * image.width, scale * image.height), Image.Resampling.NEAREST)


def textured_glb(mesh: Mesh, texels: Array, linear_rgba: Array) -> bytes:
    is_blended = linear_rgba[3] < 1
    material = trimesh.visual.material.PBRMaterial(
        baseColorTexture=_image(texels),
        baseColorFactor=linear_rgba,
        metallicFactor=0.0,
        roughnessFactor=1.0,
        alphaMode="BLEND" if is_blended else "MASK",
        doubleSided=not is_blended,
    )
    # trimesh counts v from the bottom of the image.
    visual = trimesh.visual.TextureVisuals(np.asarray(mesh.texcoords) * (1, -1) + (0, 1), material)
    packed = trimesh.Trimesh(mesh.vertices, mesh.faces, visual=visual, process=False)
    return bytes(trimesh.exchange.gltf.export_glb(trimesh.Scene(packed), include_normals=False))
