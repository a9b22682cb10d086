"""Tests images against MuJoCo's rays, and colours against closed forms."""

import io
import pickle
from pathlib import Path

import mujoco
import numpy as np
import pytest
from PIL import Image

import stiction
from stiction.errors import ArgumentError, ModelWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*collides as its convex hull")
ALL = ["depth", "segmentation", "rgb"]
DARK = '<visual><headlight active="0"/></visual>'


@pytest.fixture
def studio(project):
    return str(project / "tests/data/drawn/studio.xml")


def batch_of(text, worlds=1, assets=None, **options):
    model = stiction.Model.from_string(f"<mujoco>{text}</mujoco>", assets)
    return stiction.Batch(model, worlds, backend="cpu", **options)


def traced(model, qpos, camera, width, height, groups=(0, 1, 2)):
    data, geom, own = mujoco.MjData(model), np.zeros(1, np.int32), model.cam(camera)
    data.qpos = qpos
    mujoco.mj_forward(model, data)
    eye, axes = data.cam(camera).xpos, data.cam(camera).xmat.reshape(3, 3)
    is_flat, sensor = model.cam_projection[own.id], model.cam_sensorsize[own.id]
    focal, principal = model.cam_intrinsic[own.id].reshape(2, 2)
    depth, geoms = np.zeros((height, width)), np.zeros((height, width), int)
    shown = np.isin(range(6), groups).astype(np.uint8)
    for row, column in np.ndindex(height, width):
        at = np.array([column + 0.5 - width / 2, height / 2 - row - 0.5]) / height
        if sensor[1]:
            at = (at * sensor[1] + principal * [1, -1]) / focal
        else:
            at *= own.fovy[0] if is_flat else 2 * np.tan(np.radians(own.fovy[0]) / 2)
        start, ray = (eye + axes[:, :2] @ at, -axes[:, 2]) if is_flat else (eye, axes @ [*at, -1])
        depth[row, column] = max(mujoco.mj_ray(model, data, start, ray, shown, 1, -1, geom), 0)
        geoms[row, column] = geom[0]
    return depth, geoms


def assert_agrees(images, world, expected):
    agrees = (abs(images.depth[world] - expected[0]) < 1e-4) & (
        images.segmentation[world] == expected[1]
    )
    assert float(agrees.mean()) > 0.998
    assert len(np.unique(expected[1])) > 3


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("camera", ["fixed", "lens", "flat", "aimed", "carried", "tracking"])
def test_pixels_are_mujocos_rays(studio, camera, is_compiled):
    theirs = mujoco.MjModel.from_xml_path(studio)
    model = stiction.Model.from_mujoco(theirs) if is_compiled else stiction.Model.load(studio)
    batch = stiction.Batch(model, 19, backend="cpu")
    batch.qvel = np.random.default_rng(0).normal(size=batch.qvel.shape)
    batch.step(40)
    images = batch.render(camera, 60, 45, ALL)
    assert_agrees(images, 17, traced(theirs, batch.qpos[17], camera, 60, 45))


def test_groups_choose_the_geoms(studio):
    theirs, batch = (
        mujoco.MjModel.from_xml_path(studio),
        stiction.Batch(stiction.Model.load(studio)),
    )
    images = batch.render("fixed", 60, 45, ALL, groups=[0])
    assert_agrees(images, 0, traced(theirs, batch.qpos[0], "fixed", 60, 45, [0]))
    assert (batch.render("fixed", 8, 8, ALL, groups=[]).segmentation == -1).all()


def test_a_varied_world_looks_like_the_model_with_its_values(studio):
    edited, random = mujoco.MjModel.from_xml_path(studio), np.random.default_rng(0)
    known = ("cam_", "light_", "mat_", "geom_rgba")
    names = [n for n in stiction._core.parameter_names() if n.startswith(known)]
    names = [name for name in names if getattr(edited, name).dtype.kind == "f"]
    for name in names:
        getattr(edited, name)[:] *= random.uniform(0.8, 1, getattr(edited, name).shape)
    edited.geom_matid[0], edited.geom_matid[5], edited.mat_texid[0, 1] = 1, 2, 2
    edited.light_active[1], edited.light_castshadow[0], edited.mat_texuniform[1] = 0, 0, 1
    names += ["geom_matid", "mat_texid", "light_active", "light_castshadow", "mat_texuniform"]
    edited.cam_quat /= np.linalg.norm(edited.cam_quat, axis=1, keepdims=True)
    model = stiction.Model.from_mujoco(mujoco.MjModel.from_xml_path(studio))
    batch = stiction.Batch(model, 18, backend="cpu", vary=names)
    before = batch.render("fixed", 40, 30, ALL, shadows=True)
    for name in names:
        getattr(batch.params, name)[17] = getattr(edited, name)
    np.testing.assert_array_equal(batch.render("fixed", 40, 30, shadows=True).rgb, before.rgb)
    batch.update_params()
    assert not batch.status.any()
    alone = stiction.Batch(stiction.Model.from_mujoco(edited))
    for camera in ("fixed", "lens", "tracking"):
        found, expected = (b.render(camera, 40, 30, shadows=True).rgb[-1] for b in (batch, alone))
        assert (abs(found.astype(int) - expected).max(axis=2) <= 1).mean() > 0.99
    after = batch.render("fixed", 40, 30, shadows=True).rgb
    np.testing.assert_array_equal(after[:17], before.rgb[:17])
    assert (after[17] != before.rgb[17]).mean() > 0.5
    np.testing.assert_allclose(batch.cam_xpos[17], alone.cam_xpos[0], atol=1e-6)


def test_a_material_that_does_not_exist_flags_its_world(studio):
    batch = stiction.Batch(stiction.Model.load(studio), 2, vary="geom_matid")
    batch.params.geom_matid[1, 0] = 3
    batch.update_params()
    assert batch.status.tolist() == [0, stiction.Status.BAD_PARAMETER]
    assert batch.render("fixed", 8, 8).rgb[1].any()


def color_from_above(contents, **options):
    batch = batch_of(f'{DARK}{contents}<worldbody><camera pos="0 0 2" fovy="1"/></worldbody>')
    return batch.render(0, 1, 1, **options).rgb[0, 0, 0] / 255


FLOOR = """<asset><material name="m" rgba=".8 .4 .2 1" specular=".6" shininess=".25"
    emission=".1"/></asset>
    <worldbody><geom type="plane" size="0 0 1" material="m"/></worldbody>"""


@pytest.mark.parametrize(
    ("light", "strength"),
    [
        ('type="directional" dir="-.6 0 -.8"', 1),
        ('type="point" pos="3 0 4" attenuation="1 .1 .02"', 1 / 2),
        ('pos="3 0 4" dir="0 0 -1" exponent="3"', 0.8**3),
        ('pos="3 0 4" dir="0 0 -1" cutoff="30"', 0),
    ],
)
def test_lights_follow_blinn_and_phong(light, strength):
    lamp = f'<worldbody><light {light} ambient=".1 .1 .1" specular="1 1 1"/></worldbody>'
    rgb, highlight = np.array([0.8, 0.4, 0.2]), 0.6 * np.sqrt(0.9) ** 32
    expected = 0.1 * rgb + strength * (rgb * (0.1 + 0.7 * 0.8) + highlight)
    np.testing.assert_allclose(color_from_above(FLOOR + lamp), expected, atol=0.004)


@pytest.mark.parametrize("light", ['type="directional" dir="-3 0 -4"', 'type="point" pos="3 0 4"'])
def test_a_shadow_leaves_only_ambient_light(light):
    scene = f"""{FLOOR}<worldbody><light {light} ambient=".2 .2 .2"/>
        <geom size=".1" pos=".6 0 .8"/></worldbody>"""
    np.testing.assert_allclose(
        color_from_above(scene, shadows=True), [0.24, 0.12, 0.06], atol=0.004
    )
    assert color_from_above(scene)[0] > 0.6


def test_translucent_geoms_blend_and_have_a_depth():
    scene = """<asset><material name="glow" emission="1"/></asset><worldbody>
        <geom size=".1" pos="0 0 1" rgba="1 0 0 .5" material="glow"/>
        <geom size=".1" rgba="0 1 0 .5" material="glow"/></worldbody>"""
    found = color_from_above(scene, background=(0, 0, 1))
    np.testing.assert_allclose(found, [0.5, 0.25, 0.25], atol=0.004)


# The last column was read from MuJoCo 4.2's own renderer.
@pytest.mark.parametrize(
    ("geom", "material", "point", "normal", "uv"),
    [
        ('type="plane" size="2 3 1"', 'texrepeat="2 3"', (0.3, 0.5, 0), (0, 0, 1), (0.15, 0.25)),
        ('type="plane" size="0 0 1"', 'texrepeat="2 3"', (0.3, 0.5, 0), (0, 0, 1), (0.8, 0.75)),
        ('type="plane" size="2 3 1"', 'texuniform="true"', (0.3, 0.5, 0), (0, 0, 1), (0.15, 0.25)),
        ('type="box" size=".5 .4 .3"', "", (-0.5, 0.1, 0.2), (-1, 0, 0), (0.63, 0.16)),
        ('type="box" size=".5 .4 .3"', "", (0.2, 0.1, 0.3), (0, 0, 1), (0.7, 0.38)),
        ('size=".5"', "", (0.327, 0.238, 0.294), (0.327, 0.238, 0.294), (0.1, 0.3)),
        ('type="cylinder" size=".5 .3"', "", (0.2, 0.1, 0.3), (0, 0, 1), (0.7, 0.6)),
        (
            'type="capsule" size=".5 .3"',
            "",
            (0.327, 0.238, 0.594),
            (0.327, 0.238, 0.294),
            (0.1, 0.6),
        ),
    ],
)
def test_textures_lie_as_in_mujoco(geom, material, point, normal, uv):
    ramps, file = np.zeros((256, 256, 3), np.uint8), io.BytesIO()
    ramps[..., 1], ramps[..., 0] = np.indices((256, 256))
    Image.fromarray(ramps).save(file, "PNG")
    eye, axis = (" ".join(map(str, vector)) for vector in (np.add(point, normal), normal))
    batch = batch_of(
        f"""{DARK}<asset><texture name="t" type="2d" file="t.png"/>
        <material name="m" texture="t" emission="1" {material}/></asset><worldbody>
        <geom {geom} material="m"/><camera pos="{eye}" zaxis="{axis}" fovy=".01"/></worldbody>""",
        assets={"t.png": file.getvalue()},
    )
    np.testing.assert_allclose(batch.render(0, 1, 1).rgb[0, 0, 0, :2] / 255, uv, atol=0.012)
    assert (batch.render(0, 1, 1, textures=False).rgb == 255).all()


def test_a_distant_texture_is_its_mean():
    scene = """<asset><texture name="t" type="2d" builtin="checker" rgb1="1 1 1" rgb2="0 0 0"
        width="32" height="32"/>
        <material name="m" texture="t" emission="1" texrepeat="999 999"/></asset>
        <worldbody><geom type="plane" size="0 0 1" pos=".0123 .0045 0" material="m"/></worldbody>"""
    np.testing.assert_allclose(color_from_above(scene), 0.5, atol=0.01)


def test_a_camera_sees_out_of_the_shape_that_it_is_in():
    cube = " ".join(f"{x - 0.5} {y - 0.5} {z - 0.5}" for x, y, z in np.ndindex(2, 2, 2))
    batch = batch_of(
        f"""<asset><mesh name="cube" vertex="{cube}"/></asset><worldbody>
        <geom type="plane" size="0 0 1"/><geom size=".1" pos="0 0 2"/><geom size=".1" pos="0 0 1"/>
        <geom type="mesh" mesh="cube" pos="0 0 2"/><camera pos="0 0 2"/></worldbody>"""
    )
    assert batch.render(0, 1, 1, "depth").depth.item() == pytest.approx(0.9)
    assert batch.render(0, 1, 1, "depth", near=1.5).depth.item() == pytest.approx(2)


def test_a_free_camera_tracks_each_worlds_body():
    batch = batch_of(
        '<worldbody><body name="b"><freejoint/><geom size=".1"/></body></worldbody>', 2
    )
    batch.qpos[1, :3] = 5, 6, 7
    camera = stiction.FreeCamera(distance=3, azimuth=20, elevation=-10, track="b")
    np.testing.assert_allclose(batch.render(camera, 1, 1, "depth").depth.ravel(), 2.9, atol=1e-5)
    batch.qpos[1, :3] = 0, 1, 1
    camera = stiction.FreeCamera(azimuth=90, elevation=45, distance=1, lookat=(0, 0.9, 0.9))
    found = batch.render(camera, 1, 1, "depth").depth[1].item()
    assert found == pytest.approx(0.9 + np.hypot(0.1, 0.1))


def test_soft_bodies_are_drawn_where_mujocos_rays_find_them():
    text = """<worldbody><camera pos=".05 0 1"/><flexcomp name="f" type="grid" dim="2" count="5 4 1"
        spacing=".1 .1 .1" radius=".02" euler="20 10 0"><edge equality="true"/></flexcomp>
        </worldbody>"""
    batch, theirs = batch_of(text), mujoco.MjModel.from_xml_string(f"<mujoco>{text}</mujoco>")
    batch.qpos = np.random.default_rng(0).uniform(-0.02, 0.02, batch.qpos.shape)
    data, expected = mujoco.MjData(theirs), np.zeros((30, 30))
    data.qpos = batch.qpos[0]
    mujoco.mj_forward(theirs, data)
    for row, column in np.ndindex(30, 30):
        ray = (
            np.array([column - 14.5, 14.5 - row, -15 / np.tan(np.pi / 8)]) * np.tan(np.pi / 8) / 15
        )
        expected[row, column] = max(
            mujoco.mj_rayFlex(theirs, data, 0, 1, 1, 1, 0, 0, data.cam_xpos[0], ray), 0
        )
    found = batch.render(0, 30, 30, "depth").depth[0]
    assert ((found > 0) == (expected > 0)).mean() > 0.99
    assert np.median(abs(found - expected)[expected > 0]) < 0.021


def test_a_urdf_link_shows_its_visuals_and_rays_hit_its_collision_shapes():
    text = """<robot name="r"><link name="l">
        <visual><geometry><sphere radius=".3"/></geometry>
        <material name="m"><color rgba="0 1 0 1"/></material></visual>
        <collision><geometry><sphere radius=".4"/></geometry></collision></link></robot>"""
    batch, camera = stiction.Batch(stiction.Model.from_string(text)), stiction.FreeCamera()
    images = batch.render(camera, 1, 1, ALL)
    assert (images.depth.item(), images.segmentation.item()) == (pytest.approx(1.7), 1)
    assert images.rgb.argmax() == 1
    assert batch.render(camera, 1, 1, "depth", groups=[3]).depth.item() == pytest.approx(1.6)
    assert batch.raycast([[0, 0, 2]], [0, 0, -1]).item() == pytest.approx(1.6)


def test_a_missing_mesh_is_named_only_when_something_needs_it(tmp_path, studio):
    ring = tmp_path / "ring.obj"
    ring.write_bytes(Path(studio).with_name("ring.obj").read_bytes())
    text = """<asset><mesh name="ring" file="ring.obj"/></asset><worldbody><camera pos=".2 0 1"/>
        <geom type="mesh" mesh="ring" contype="0" conaffinity="0" group="2"/></worldbody>"""
    batch = batch_of(text)
    carried = pickle.dumps(batch.model)
    ring.unlink()
    batch.step()
    batch.raycast([[0, 0, 1]], [0, 0, -1], groups=[0])
    with pytest.warns(ModelWarning, match="ring.obj"):
        assert batch.render(0, 1, 1, "depth").depth.item() == 0
    found = stiction.Batch(pickle.loads(carried)).render(0, 1, 1, "depth").depth.item()
    assert found == pytest.approx(0.93)


def test_out_and_a_mask_leave_other_worlds_alone(studio):
    batch = stiction.Batch(stiction.Model.load(studio), 3)
    out = stiction.Images(depth=np.full((3, 6, 7), 9, np.float32))
    assert batch.render("fixed", 7, 6, out=out, mask=[False, True, False]) is out
    assert (out.depth[::2] == 9).all()
    np.testing.assert_array_equal(out.depth[1], batch.render(0, 7, 6, "depth").depth[1])
    assert (batch.render(0, 7, 6, ALL, mask=[False, True, False]).segmentation[0] == -1).all()


def test_a_world_that_is_not_finite_spoils_no_other(studio):
    batch = stiction.Batch(stiction.Model.load(studio), 2)
    expected = batch.render("tracking", 20, 20, ALL, shadows=True)
    batch.qpos[1] = np.nan
    for camera in ("fixed", "tracking"):
        found = batch.render(camera, 20, 20, ALL, shadows=True)
        assert np.isfinite(found.depth).all()
    np.testing.assert_array_equal(found.rgb[0], expected.rgb[0])


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        (("fxed", 8, 8), ArgumentError, "unknown camera 'fxed'.*fixed"),
        ((6, 8, 8), ValueError, "no camera 6"),
        ((None, 8, 8), TypeError, "FreeCamera"),
        ((0, 0, 8), ValueError, "positive width"),
        ((0, 60_000, 60_000, ALL), MemoryError, "too large.*memory"),
        ((0, 8, 8, "colour"), ValueError, "rgb"),
    ],
)
def test_a_bad_request_says_why(studio, arguments, kind, message):
    with pytest.raises(kind, match=message):
        stiction.Batch(stiction.Model.load(studio), 4096, backend="cpu").render(*arguments)


def test_pixels_have_the_shape_of_the_cameras_own():
    batch = batch_of(
        """<worldbody><geom type="box" size=".1 .1 .1"/><camera pos="0 0 1.1" sensorsize="1 1"
        focalpixel="100 100" resolution="64 48"/></worldbody>"""
    )
    seen = batch.render(0, 64, 48, "depth").depth[0] > 0
    assert (seen.any(axis=0).sum(), seen.any(axis=1).sum()) == (20, 20)


@pytest.mark.parametrize("kind", ["2d", "cube"])
@pytest.mark.parametrize("shape", ['"box" size=".4 .4 .005"', '"cylinder" size=".4 .005"'])
def test_a_thin_table_keeps_its_texture(kind, shape):
    batch = batch_of(
        f"""{DARK}<asset><texture name="t" type="{kind}" builtin="checker" rgb1="1 1 1" rgb2="0 0 0"
        width="32" height="32"/><material name="m" texture="t" emission="1"/></asset>
        <worldbody><geom type={shape} material="m"/><camera pos="0 0 .6"/></worldbody>"""
    )
    assert batch.render(0, 32, 32).rgb.std() > 110


def test_a_flat_ellipsoid_keeps_its_texture():
    batch = batch_of(
        f"""{DARK}<asset><texture name="t" type="2d" builtin="checker" rgb1="1 1 1" rgb2="0 0 0"
        width="32" height="32"/><material name="m" texture="t" emission="1"/></asset><worldbody>
        <geom type="ellipsoid" size=".4 .4 .002" material="m"/><camera pos="0 0 .6"/></worldbody>"""
    )
    assert batch.render(0, 32, 32).rgb.std() > 100


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize(
    "shape",
    [
        'size="100" pos="0 0 -100"',
        'type="cylinder" size="100 100" pos="0 0 -100" euler="90 0 0"',
        'type="box" size="100 100 1" pos="0 0 -1" euler="3 2 10"',
        'type="mesh" mesh="slab" euler="3 2 10"',
    ],
)
def test_a_large_convex_shape_does_not_shade_itself(shape, precision):
    slab = " ".join(f"{200 * x - 100} {200 * y - 100} {z - 1}" for x, y, z in np.ndindex(2, 2, 2))
    batch = batch_of(
        f"""<asset><mesh name="slab" vertex="{slab}"/></asset>
        <worldbody><light type="directional" dir=".3 .2 -1"/><geom {shape}/></worldbody>""",
        precision=precision,
    )
    camera = stiction.FreeCamera((0, 0, 0), 0.05, 70, -50)
    plain = batch.render(camera, 48, 48).rgb
    assert plain.min() > 0
    np.testing.assert_array_equal(batch.render(camera, 48, 48, shadows=True).rgb, plain)


def test_a_translucent_cloth_is_one_layer_over_the_floor_that_it_lies_on():
    batch = batch_of(
        f"""{DARK}<asset><material name="glow" emission="1"/></asset><worldbody>
        <geom type="plane" size="0 0 1" rgba="1 0 0 1" material="glow"/>
        <camera pos="0 0 1" fovy="20"/>
        <flexcomp name="c" type="grid" dim="2" count="6 6 1" spacing=".1 .1 .1" pos="0 0 .005"
        radius=".005" rgba="0 0 0 .2" mass=".1"><edge equality="true"/></flexcomp></worldbody>"""
    )
    colors = batch.render(0, 24, 24, background=(0, 0, 1)).rgb.reshape(-1, 3)
    assert np.unique(colors, axis=0).tolist() == [[204, 0, 0]]


@pytest.mark.parametrize(
    ("camera", "fovy", "is_valid"),
    [
        ('projection="orthographic" fovy="150"', 200, True),
        ('projection="orthographic" fovy="200"', 0, False),
        ('fovy="45"', 179, True),
        ('fovy="45"', 180, False),
    ],
)
def test_a_varied_field_of_view_is_checked_by_its_projection(camera, fovy, is_valid):
    batch = batch_of(f"<worldbody><camera/><camera {camera}/></worldbody>", 2, vary="cam_fovy")
    batch.params.cam_fovy[1, 1] = fovy
    batch.update_params()
    assert (batch.status == 0).tolist() == [True, is_valid]


def test_shadows_keep_their_size_far_from_the_origin():
    def shaded_pixels(x):
        batch = batch_of(
            f"""{DARK}<worldbody><light type="directional" dir="1 0 -1"/>
            <geom type="plane" size="0 0 1"/><geom type="box" size=".02 .02 .02" pos="{x} 0 .02"/>
            <camera pos="{x} 0 .3"/></worldbody>"""
        )
        return (batch.render(0, 100, 100, shadows=True).rgb[0, ..., 0] == 0).sum()

    assert shaded_pixels(100) == pytest.approx(shaded_pixels(0), rel=0.01)


def test_a_geom_that_is_only_drawn_chooses_its_mesh():
    cube = " ".join(f"{x - 0.5} {y - 0.5} {z - 0.5}" for x, y, z in np.ndindex(2, 2, 2))
    model = stiction.Model.from_string(
        f"""<mujoco><asset><mesh name="large" vertex="{cube}"/>
        <mesh name="small" vertex="{cube}" scale=".2 .2 .2"/></asset><worldbody>
        <camera pos="0 0 2"/><body><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
        <geom type="mesh" mesh="large" contype="0" conaffinity="0"/></body></worldbody></mujoco>""",
        all_meshes=True,
    )
    batch = stiction.Batch(model, 2, vary="geom_dataid")
    batch.params.geom_dataid[1] = model.find("mesh", "small")
    batch.update_params()
    np.testing.assert_allclose(batch.render(0, 1, 1, "depth").depth.ravel(), [1.5, 1.9], atol=1e-6)


def urdf_with_mesh(folder):
    text = """<robot name="r"><link name="l"><visual><geometry><mesh filename="m.obj"/></geometry>
        <material name="m"><color rgba="0 1 0 1"/></material></visual>
        <collision><geometry><sphere radius=".4"/></geometry></collision></link></robot>"""
    (folder / "r.urdf").write_text(text)
    (folder / "m.mtl").write_text("newmtl None\nKd .8 0 0\n")
    (folder / "m.obj").write_text(
        "mtllib m.mtl\nusemtl None\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3"
    )
    return stiction.Model.load(folder / "r.urdf")


def test_a_urdfs_colour_replaces_a_files_only_one(tmp_path):
    batch = stiction.Batch(urdf_with_mesh(tmp_path))
    assert batch.render(stiction.FreeCamera(), 1, 1).rgb.argmax() == 1


def test_a_link_whose_visual_has_gone_is_pickled_and_shows_its_collision_shapes(tmp_path):
    model = urdf_with_mesh(tmp_path)
    (tmp_path / "m.obj").unlink()
    assert pickle.loads(pickle.dumps(model)).hash == model.hash
    with pytest.warns(ModelWarning, match="m.obj"):
        images = stiction.Batch(model).render(stiction.FreeCamera(), 1, 1, "depth")
    assert images.depth.item() == pytest.approx(1.6)


def test_a_pickle_does_not_lose_a_mesh_that_has_been_drawn(tmp_path):
    model = urdf_with_mesh(tmp_path)
    stiction.Batch(model).render(stiction.FreeCamera(), 1, 1, "depth")
    (tmp_path / "m.obj").unlink()
    with pytest.raises(stiction.Error, match=r"m\.obj has changed"):
        pickle.dumps(model)


def test_a_snapshot_names_a_parameter_of_another_size():
    one, two = (f"<worldbody>{count * '<light/>'}</worldbody>" for count in (1, 2))
    batch_of(one, 2, vary="light_diffuse").save("lit.h5")
    with pytest.raises(stiction.Error, match="light_diffuse has 3 numbers for each world"):
        stiction.Batch.load(batch_of(two).model, "lit.h5")
