"""Checks lights, materials, lenses, triangle meshes and textures against MuJoCo's."""

import gc
import io
import json
import pickle
import struct
import warnings
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np
import pytest
from PIL import Image

import stiction
from stiction import Model
from stiction.errors import ModelWarning

pytestmark = pytest.mark.filterwarnings("error::stiction.errors.ModelWarning")

ARRAYS = """geom_matid geom_rgba cam_fovy cam_intrinsic cam_sensorsize cam_resolution cam_projection
light_bodyid light_mode light_targetbodyid light_type light_active light_castshadow light_pos
light_dir light_ambient light_diffuse light_specular light_attenuation light_cutoff light_exponent
mat_rgba mat_emission mat_specular mat_shininess mat_texrepeat mat_texuniform mat_texid tex_type"""

POINTS = np.array([[0, 0, 0], [3, 0, 0], [0, 2, 0], [0, 0, 1], [0.5, 0.4, 0.1]])
# The last vertex is a dent in the slanted face, so the hull has fewer triangles.
FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 4], [2, 3, 4], [3, 1, 4]])
UV = np.array([[0.1, 0.2], [0.9, 0.3], [0.4, 0.8], [0.6, 0.7], [0.5, 0.05]])
ONLY_DRAWN = 'contype="0" conaffinity="0" mass="0"'


def words(values):
    return " ".join(map(str, np.ravel(values)))


def png(height, width, mode="RGB", seed=0):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 4), np.uint8)
    file, image = io.BytesIO(), Image.fromarray(pixels)
    (image if mode == "RGBA" else image.convert("RGB").convert(mode)).save(file, "png")
    return file.getvalue()


def obj(header="", materials=None):
    lines = [header, *(f"v {words(p)}" for p in POINTS), *(f"vt {words(t)}" for t in UV[::-1])]
    for index, face in enumerate(FACES):
        lines += [f"usemtl {materials[index]}"] if materials else []
        lines.append("f " + " ".join(f"{v + 1}/{len(UV) - v}" for v in face))
    return "\n".join(lines).encode()


def stl(corners):
    facets = np.zeros(len(corners), [("normal", "3f4"), ("corners", "(3,3)f4"), ("spare", "u2")])
    facets["corners"] = corners
    return bytes(80) + struct.pack("<I", len(facets)) + facets.tobytes()


def msh():
    arrays = [np.int32([5, 0, 5, 6]), np.float32(POINTS), np.float32(UV), np.int32(FACES)]
    return b"".join(array.tobytes() for array in arrays)


def mjcf(assets="", world="", rest=""):
    return f"<mujoco>{rest}<asset>{assets}</asset><worldbody>{world}</worldbody></mujoco>"


def drawn(mesh, files=None):
    geom = f'<geom type="mesh" mesh="m" {ONLY_DRAWN}/>'
    return Model.from_string(mjcf(f'<mesh name="m" {mesh}/>', geom), files)


def urdf(visuals, rest=""):
    return f'<robot name="r">{rest}<link name="base">{visuals}</link></robot>'


def visual(shape, rest=""):
    return f"<visual><geometry>{shape}</geometry>{rest}</visual>"


def unseen(model):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model._warn_of_unseen(1)
    return [str(warning.message) for warning in caught]


def both_ways(text, files):
    """Returns MuJoCo's model, and ours from the text and from MuJoCo's."""
    theirs = mujoco.MjModel.from_xml_string(text, files)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*collides as its convex hull")
        return theirs, [Model.from_string(text, files), Model.from_mujoco(theirs)]


def assert_same_appearance(text, files=None):
    theirs, models = both_ways(text, files)
    for model in models:
        for name in ARRAYS.split():
            ours, wanted = getattr(model, name), getattr(theirs, name)
            assert ours.shape == wanted.shape, name
            np.testing.assert_allclose(ours, wanted, rtol=1e-6, atol=1e-12, err_msg=name)
        for kind, count in [("light", "nlight"), ("material", "nmat"), ("texture", "ntex")]:
            names = [getattr(theirs, kind)(i).name for i in range(getattr(theirs, count))]
            assert model.names(kind) == names
    return models


SCENE = mjcf(
    """<texture type="skybox" builtin="gradient" width="4"/>
    <material name="plain"/>
    <material name="tiled" class="shiny" texture="wood" texrepeat="2 3" texuniform="true"/>
    <material name="layered" rgba=".1 .2 .3 .4" emission=".2">
      <layer role="rgba" texture="wood"/><layer role="normal" texture="bumps"/></material>
    <texture file="wood.png" type="2d"/><texture name="bumps" class="shiny"/>
    <mesh name="m" file="m.obj" material="layered"/>""",
    f"""<light name="sun" directional="true" dir="1 2 -3" castshadow="false"/>
    <geom size="1" material="tiled" rgba="1 0 0 1"/><geom size="1" class="shiny"/>
    <geom type="mesh" mesh="m" {ONLY_DRAWN}/><geom type="mesh" mesh="m" material="plain"/>
    <camera/><camera fovy="3" projection="orthographic" resolution="64 48"/>
    <camera sensorsize=".2 .1" focal=".05 .06" principalpixel="3 4" resolution="20 30"/>
    <camera sensorsize=".2 .1" focalpixel="7 8" principal=".01 .02" resolution="20 30"/>
    <body name="arm" childclass="shiny" pos="0 0 1"><geom size=".1"/><camera/>
      <body name="hand"><light type="point" active="false" mode="trackcom"/></body>
      <frame pos="1 2 3" euler="20 30 40">
        <light pos="1 0 0" mode="targetbody" target="hand"/></frame>
      <replicate count="2" euler="0 90 0"><light name="lamp" pos="0 0 1"/></replicate>
    </body>
    <light ambient=".1 .2 .3" specular="0 0 1" attenuation="1 2 3" cutoff="20" exponent="3"/>""",
    """<compiler texturedir="pictures"/><statistic extent="3" center="1 2 3"/>
    <visual><global azimuth="10" elevation="-5" fovy="30"/><map znear=".05"/></visual>
    <default><default class="shiny"><geom material="plain"/><light diffuse="1 .5 0"/>
      <camera fovy="70"/><material specular="1" shininess=".9"/>
      <texture type="2d" builtin="flat" width="2" height="2"/></default></default>""",
)
SCENE_FILES = {"pictures/wood.png": png(4, 4), "m.obj": obj()}


def test_arrays_are_mujocos():
    for model in assert_same_appearance(SCENE, SCENE_FILES):
        assert (model.vis_azimuth, model.vis_elevation, model.vis_fovy) == (10, -5, 30)
        assert (model.stat_extent, *model.stat_center) == (3, 1, 2, 3)
        assert model.find("material", "tiled") == 1
    assert Model.from_string("<mujoco/>").stat_extent == 0


def test_each_attachment_has_its_own_materials():
    def part(name, assets="", inside=""):
        assets += f'<texture file="{name}.png"/><material name="paint" texture="{name}"/>'
        body = f'<body name="b"><geom size="1" material="paint"/><light name="l"/>{inside}</body>'
        return mjcf(assets + '<material name="spare"/>', body).encode()

    def attach(model, prefix):
        return f'<attach model="{model}" body="b" prefix="{prefix}"/>'

    files = {f"{name}.png": png(2, 2) for name in ("inner", "outer")}
    files["inner.xml"] = part("inner")
    files["outer.xml"] = part("outer", '<model name="i" file="inner.xml"/>', attach("i", "in/"))
    text = mjcf(
        '<model name="o" file="outer.xml"/><material name="paint"/>',
        f"""<body>{attach("o", "a/")}</body><geom size="1" material="b/in/paint"/>
        <replicate count="2" offset="1 0 0"><body>{attach("o", "b/")}</body></replicate>""",
    )
    assert assert_same_appearance(text, files)[0].nmat == 9


def test_discarded_visuals_take_their_materials_along():
    rest = '<compiler discardvisual="true"/>'
    assets = '<texture name="t" builtin="flat" width="2"/><material name="m" texture="t"/>'
    assert assert_same_appearance(mjcf(assets, '<geom size="1" material="m"/>', rest))[0].nmat == 0


def test_soft_bodies_rods_and_cables_have_materials():
    model = Model.from_string(
        mjcf(
            '<material name="a"/><material name="b"/><material name="c"/>',
            """<flexcomp name="jelly" count="2 2 2" spacing=".1 .1 .1" dim="3" material="a"
              rgba="0 1 0 1"><elasticity young="1e4"/></flexcomp>
            <flexcomp name="rod" count="3 1 1" spacing=".1 .1 .1" dim="1" pos="0 0 1" material="b"/>
            <composite type="cable" curve="s" count="3 1 1" size="1" offset="0 0 2">
              <geom type="capsule" size=".01" material="c"/></composite>""",
        )
    )
    assert model.geom_matid.tolist() == [0] * 8 + [1] * 2 + [2] * 2
    assert (model.geom_rgba[:8] == [0, 1, 0, 1]).all()


@pytest.mark.parametrize(
    ("assets", "world", "rest", "cause"),
    [
        ("", '<geom size="1" material="gold"/>', "", "unknown material 'gold'"),
        ('<material name="m" texture="oak"/>', "", "", "unknown texture 'oak'"),
        ('<material name="m" rgba="1,0,0"/>', "", "", "rgba of <material>"),
        ('<material name="m"/><material name="m"/>', "", "", "material name 'm'"),
        ('<material name="m"><body/></material>', "", "", "unknown element <body>"),
        ('<material name="m"><layer role="rgb"/></material>', "", "", "'texture'"),
        ('<texture name="t" gridsize="4 4"/>', "", "", "gridsize"),
        ('<texture name="t" class="none"/>', "", "", "unknown class 'none'"),
        ("", '<light name="l"/><light name="l"/>', "", "light name 'l'"),
        ("", '<light dir="0 0 0"/>', "", "dir of <light>"),
        ("", '<light target="moon"/>', "", "unknown body 'moon'"),
        ("", '<light difuse="1 1 1"/>', "", "did you mean 'diffuse'"),
        ("", '<camera fovy="wide"/>', "", "fovy of <camera>"),
        ("", '<camera fovy="200"/>', "", "fovy between 0 and 180"),
        ("", '<camera sensorsize="1 1"/>', "", "focal length"),
        ("", "", '<default><light pos="1"/></default>', "pos of <light>"),
        ("", "", '<visual><headlight ambient="x"/></visual>', "ambient of <headlight>"),
        ("", "", '<statistic extent="-1"/>', "extent of <statistic>"),
        ('<mesh name="m" scale="x"/>', f'<geom type="mesh" mesh="m" {ONLY_DRAWN}/>', "", "scale"),
    ],
)
def test_a_fault_in_appearance_is_a_warning(assets, world, rest, cause):
    with pytest.warns(ModelWarning, match=f"<string>:1: .*{cause}"):
        Model.from_string(mjcf(assets, world, rest))


def test_a_light_does_not_keep_a_body_from_being_fused():
    body, rest = '<body name="b"><geom size="1"/></body>', '<compiler fusestatic="true"/>'
    with pytest.warns(ModelWarning, match="unknown body 'b'"):
        lit = Model.from_string(mjcf("", body + '<light mode="targetbody" target="b"/>', rest))
    assert lit.hash == Model.from_string(mjcf("", body, rest)).hash


def test_distortion_is_noted_as_ignored():
    lens = 'sensorsize="1 1" focal="1 1" resolution="9 9" distortion="0.1 0 0 0"'
    for model in both_ways(mjcf("", f"<camera {lens}/>"), None)[1]:
        assert any("distortion" in note for note in model.ignored)


@pytest.mark.parametrize("prefix", ["tex_", "mat_", "light_", "cam_fovy", "vis.", "mesh_texcoord"])
def test_a_compiled_model_needs_no_appearance(prefix):
    whole = both_ways(SCENE, SCENE_FILES)[1][1]
    fields = {n: a for n, a in whole._arguments.fields.items() if not n.startswith(prefix)}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = Model(whole._arguments._replace(fields=fields))
    assert model.hash == whole.hash
    assert len(model._trimesh(0, "corners")) == len(FACES)
    named = any(f"the field {prefix}" in str(warning.message) for warning in caught)
    assert named == (prefix != "mesh_texcoord")


def canonical(triangles):
    """Sorts triangles [n, 3, k], and starts each at its least corner, which keeps its winding."""
    rows = [min(tuple(np.roll(t, k, 0).ravel()) for k in range(3)) for t in triangles.round(3)]
    return np.array(sorted(rows))


def placed(corners, model, geom):
    rotation = np.empty(9)
    mujoco.mju_quat2Mat(rotation, np.array(model.geom_quat[geom]))
    return corners @ rotation.reshape(3, 3).T + model.geom_pos[geom]


def volume(corners):
    return np.linalg.det(corners).sum() / 6


INLINE = f'vertex="{words(POINTS)}" face="{words(FACES)}"'
MESH_FILES = {"m.obj": obj(), "m.stl": stl(POINTS[FACES]), "m.msh": msh()}


@pytest.mark.parametrize("geom", ['type="mesh"', f'type="mesh" {ONLY_DRAWN}', 'type="sdf"'])
@pytest.mark.parametrize(
    "mesh",
    [
        'file="m.obj" scale="1 2 .5" refpos="1 0 0" refquat="0 .6 0 .8"',
        'file="m.obj" scale="-1 1 1"',
        'file="m.stl"',
        'file="m.msh"',
        f'{INLINE} texcoord="{words(UV)}"',
        f'{INLINE} texcoord="{words(UV)}" facetexcoord="{words(4 - FACES)}"',
        f'vertex="{words(POINTS)}"',
    ],
    ids=["moved", "mirrored", "stl", "msh", "inline", "facetexcoord", "hull"],
)
def test_triangles_are_mujocos(mesh, geom):
    text = mjcf(f'<mesh name="m" {mesh}/>', f'<geom mesh="m" pos="1 2 3" euler="9 8 7" {geom}/>')
    theirs, models = both_ways(text, MESH_FILES)
    wanted = placed(theirs.mesh_vert[theirs.mesh_face], theirs, 0)
    if len(theirs.mesh_texcoord):
        wanted = np.dstack([wanted, theirs.mesh_texcoord[theirs.mesh_facetexcoord]])
    for model in models:
        index = (model.geom_dataid if "sdf" in geom else model.geom_trimeshid)[0]
        corners, texcoords = model._trimesh(index, "corners"), model._trimesh(index, "texcoords")
        found = placed(corners, model, 0)
        found = np.dstack([found, texcoords]) if len(texcoords) else found
        np.testing.assert_allclose(canonical(found), canonical(wanted), atol=2e-3)
        assert volume(corners) > 0
        assert not unseen(model)


def test_drawn_meshes_follow_the_others():
    meshes = "".join(f'<mesh name="{name}" vertex="{words(POINTS)}"/>' for name in "ab")
    geoms = [("a", ONLY_DRAWN), ("b", ""), ("b", ONLY_DRAWN), ("a", ONLY_DRAWN)]
    world = "".join(f'<geom type="mesh" mesh="{name}" {rest}/>' for name, rest in geoms)
    model = Model.from_string(mjcf(meshes, world + '<geom size="1"/>'))
    assert (model.nmesh, model.ntrimesh) == (1, 3)
    assert model.geom_trimeshid.tolist() == [1, 0, 2, 1, -1]
    with pytest.raises(ValueError, match="no triangle mesh 3"):
        model._trimesh(3, "corners")


def test_an_analytic_shape_has_triangles():
    dish = '<custom><numeric name="stiction/dish/g" data=".05 .004"/></custom>'
    model = Model.from_string(mjcf("", '<geom name="g" type="cylinder" size=".1 .02"/>', dish))
    wanted = model.mesh_vert[model.mesh_face]
    assert volume(model._trimesh(0, "corners")) == pytest.approx(volume(wanted), rel=1e-4)


def test_normals_are_smooth_around_a_cylinder_and_sharp_at_its_rim():
    angles = np.arange(24) * np.pi / 12
    rim = [(np.cos(a), np.sin(a), z) for a in angles for z in (-1, 1)]
    model = drawn(
        'file="m.stl"', {"m.stl": stl(drawn(f'vertex="{words(rim)}"')._trimesh(0, "corners"))}
    )
    corners, normals = model._trimesh(0, "corners"), model._trimesh(0, "normals")
    is_cap = np.ptp(corners[..., 2], axis=1) == 0
    np.testing.assert_allclose(normals[is_cap], corners[is_cap] * [0, 0, 1], atol=0.01)
    np.testing.assert_allclose(normals[~is_cap], corners[~is_cap] * [1, 1, 0], atol=0.01)


TEXTURE_FILES = {
    "wide.png": png(6, 8),
    **{f"{mode}.png": png(5, 5, mode, 1) for mode in ("RGB", "RGBA", "L", "LA", "P", "1")},
}
COLORS = 'rgb1=".9 .5 .1" rgb2=".2 .3 1" markrgb="0 .7 0"'


@pytest.mark.parametrize(
    "texture",
    [
        *(
            f'type="{kind}" builtin="{builtin}" mark="{mark}" width="9" height="14" {COLORS}'
            for kind in ("2d", "cube")
            for builtin, mark in [("gradient", "none"), ("checker", "edge"), ("flat", "cross")]
        ),
        'type="skybox" builtin="gradient" width="32" rgb1=".3 .5 .7" rgb2="0 0 0"',
        f'type="2d" builtin="checker" width="5" height="7" hflip="true" vflip="true" {COLORS}',
        *(f'type="2d" file="{name}"' for name in TEXTURE_FILES),
        'type="2d" file="RGBA.png" nchannel="4"',
        'type="2d" file="LA.png" nchannel="4"',
        'type="2d" file="RGB.png" nchannel="1"',
        'type="2d" file="wide.png" hflip="true"',
        'type="2d" file="wide.png" vflip="true"',
        'type="2d" file="wide.png" hflip="true" vflip="true"',
        'type="cube" file="RGB.png"',
        f'type="skybox" file="wide.png" gridsize="3 4" gridlayout=".U..LFR..D.." {COLORS}',
        'type="cube" file="wide.png" gridsize="3 4" gridlayout=".U..LFRB.D.." vflip="true"',
        f'type="cube" fileright="RGB.png" filedown="L.png" fileback="P.png" hflip="true" {COLORS}',
    ],
)
def test_texels_are_mujocos(texture):
    theirs, models = both_ways(mjcf(f'<texture name="t" {texture}/>'), TEXTURE_FILES)
    channels = theirs.tex_nchannel[0]
    wanted = np.full((theirs.tex_height[0], theirs.tex_width[0], 4), 255)
    wanted[..., : max(channels, 3)] = theirs.tex_data.reshape(*wanted.shape[:2], channels)
    for model in models:
        texels = model._texture(0)
        assert len(texels) == (1 if "2d" in texture or 'file="RGB' in texture else 6)
        np.testing.assert_array_equal(texels.reshape(wanted.shape), wanted)


def test_random_marks_have_their_probability():
    marks = 'mark="random" random=".2" markrgb="1 1 1" rgb1="0 0 0" rgb2="0 0 0"'
    model = Model.from_string(mjcf(f'<texture name="t" builtin="flat" width="64" {marks}/>'))
    assert (model._texture(0)[..., 0] == 255).mean() == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    ("texture", "cause"),
    [
        ('file="absent.png"', "absent.png: cannot read"),
        ('file="cut.png"', "cut.png: this is not a whole PNG"),
        ('file="photo.jpg"', "photo.jpg: a texture must be a PNG"),
        ('file="wide.png"', "wide.png is 8 by 6"),
        ('fileup="L.png" filedown="wide.png"', "wide.png is 8 by 6"),
        ('builtin="flat" width="100000"', "passes the limit"),
        ('builtin="flat"', "positive width"),
        ("", "texture 't' has no image"),
    ],
)
def test_an_unreadable_texture_is_empty(texture, cause):
    files = TEXTURE_FILES | {"cut.png": png(9, 9)[:-40], "photo.jpg": b"\xff\xd8\xff\xe0" * 9}
    model = Model.from_string(mjcf(f'<texture name="t" {texture}/>'), files)
    assert not unseen(model)
    assert model._texture(0) is None
    (note,) = unseen(model)
    assert cause in note


@pytest.mark.parametrize(
    ("mesh", "cause"),
    [
        ('file="cut.stl"', "cut.stl: this STL file is cut off"),
        ('file="m.stl" scale="1e12 1 1"', "out of range"),
        ('vertex="0 0 0 1 0 0 0 1 0" face="0 1 3"', "names a vertex"),
        ('vertex="0 0 zero"', "'zero' is not a finite number"),
        ("", "no faces"),
    ],
)
def test_an_unreadable_mesh_is_empty(mesh, cause):
    model = drawn(mesh, MESH_FILES | {"cut.stl": MESH_FILES["m.stl"][:-9]})
    assert not len(model._trimesh(0, "corners"))
    (note,) = unseen(model)
    assert cause in note


def test_a_missing_mesh_is_named_at_load_and_once_when_it_is_needed():
    with pytest.warns(ModelWarning, match="absent.stl is missing"):
        model = drawn('file="absent.stl"')
    assert not unseen(model)
    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(lambda _: len(model._trimesh(0, "corners")), range(8)))
    (note,) = unseen(model)
    assert "absent.stl: cannot read the file" in note
    assert not unseen(model)


@pytest.mark.parametrize("replacement", [b"", stl(2 * POINTS[FACES])], ids=["emptied", "grown"])
def test_a_colliding_mesh_whose_file_has_changed_is_its_hull(tmp_path, replacement):
    (file := tmp_path / "m.stl").write_bytes(MESH_FILES["m.stl"])
    with pytest.warns(ModelWarning, match="convex hull"):
        model = Model.from_string(
            mjcf(f'<mesh name="m" file="{file}"/>', '<geom type="mesh" mesh="m"/>')
        )
    file.write_bytes(replacement)
    assert len(model._trimesh(0, "corners")) == 4
    (note,) = unseen(model)
    assert "m.stl" in note


def test_files_are_found_after_a_chdir_and_travel_in_a_pickle(tmp_path, monkeypatch):
    files = {"m.obj": obj(), "t.png": png(2, 3)}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    assets = '<mesh file="m.obj"/><texture file="t.png" type="2d"/><texture file="absent.png"/>'
    model = Model.from_string(mjcf(assets, f'<geom type="mesh" mesh="m" {ONLY_DRAWN}/>'))
    monkeypatch.chdir("/")
    pickled = pickle.dumps(model)
    corners, texels = model._trimesh(0, "corners"), model._texture(0)
    for name in files:
        (tmp_path / name).unlink()
    copy = pickle.loads(pickled)
    assert (len(corners), texels.shape) == (len(FACES), (1, 2, 3, 4))
    np.testing.assert_array_equal(copy._trimesh(0, "corners"), corners)
    np.testing.assert_array_equal(copy._texture(0), texels)


def test_a_batch_keeps_the_inputs_of_its_model():
    models = both_ways(SCENE, dict(SCENE_FILES))[1]
    batches = [
        stiction.Batch(model, 1) for model in [*models, pickle.loads(pickle.dumps(models[1]))]
    ]
    del models
    gc.collect()
    for batch in batches:
        texels = batch.model._texture(batch.model.find("texture", "wood"))
        wanted = np.asarray(Image.open(io.BytesIO(SCENE_FILES["pictures/wood.png"])))
        np.testing.assert_array_equal(texels[0, ..., :3], wanted)


def test_urdf_visuals_are_not_geoms():
    visuals = [
        visual('<box size="2 4 6"/>', '<origin xyz="1 2 3" rpy="3.14159265359 0 0"/>'),
        visual('<cylinder radius="1" length="4"/>', '<material name="red"/>'),
        visual('<sphere radius="3"/>', '<material name="own"><color rgba="0 1 0 .5"/></material>'),
        visual('<mesh filename="m.stl" scale="-2 2 2"/>', '<material name="own"/>'),
        visual('<mesh filename="package://robot/m.stl" scale="-2 2 2"/>'),
    ]
    red = '<material name="red"><color rgba="1 0 0 1"/></material>'
    model = Model.from_string(urdf("".join(visuals), red), MESH_FILES)
    assert (model.ngeom, model.nmesh, model.hash) == (0, 0, Model.from_string(urdf("")).hash)
    assert model.visual_bodyid.tolist() == [1] * 5
    assert model.visual_type.tolist() == [6, 5, 2, 7, 7]
    assert model.visual_hasrgba.tolist() == [0, 1, 1, 1, 0]
    assert model.visual_size[:3].tolist() == [[1, 2, 3], [1, 2, 0], [3, 0, 0]]
    assert model.visual_rgba[1:4].tolist() == [[1, 0, 0, 1], [0, 1, 0, 0.5], [0, 1, 0, 0.5]]
    np.testing.assert_allclose(
        [*model.visual_pos[0], *model.visual_quat[0]], [1, 2, 3, 0, 1, 0, 0], atol=1e-9
    )
    for index in model.visual_trimeshid[3:]:
        assert volume(model._trimesh(index, "corners")) == pytest.approx(8 * volume(POINTS[FACES]))


@pytest.mark.parametrize(
    ("element", "cause", "kept"),
    [
        ("<visual/>", "needs a <geometry>", 0),
        (visual('<box size="${width} 1 1"/>'), "size of <box>", 0),
        (visual('<sphere radius="-1"/>'), "cannot be negative", 0),
        (visual("<cone/>"), "<cone> is not drawn", 0),
        (visual("<mesh/>"), "filename", 0),
        (visual('<sphere radius="1"/>', '<material name="gold"/>'), "unknown material 'gold'", 1),
        (visual('<mesh filename="package://a/b.stl"/>'), "package://a/b.stl is missing", 1),
    ],
)
def test_a_fault_in_a_urdf_visual_is_a_warning(element, cause, kept):
    with pytest.warns(ModelWarning, match=cause):
        assert Model.from_string(urdf(element)).nvisual == kept


def collada():
    def effect(name, color):
        return f"""<effect id="{name}-fx"><profile_COMMON><technique><phong><diffuse>
          <color>{color} 1</color></diffuse></phong></technique></profile_COMMON></effect>"""

    def part(symbol, faces):
        return f"""<triangles material="{symbol}"><input semantic="VERTEX" source="#v" offset="0"/>
          <p>{words(faces)}</p></triangles>"""

    return f"""<COLLADA><library_effects>{effect("red", "1 0 0")}{effect("sky", "0 .2 1")}
      </library_effects><library_materials>
      <material id="red"><instance_effect url="#red-fx"/></material>
      <material id="sky"><instance_effect url="#sky-fx"/></material></library_materials>
      <library_geometries><geometry id="g"><mesh>
      <source id="p"><float_array>{words(POINTS)}</float_array></source>
      <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
      {part("a", FACES[:1])}{part("a", [])}{part("b", FACES[1:3])}{part("c", FACES[3:])}
      </mesh></geometry></library_geometries><library_visual_scenes><visual_scene><node>
      <instance_geometry url="#g"><bind_material><technique_common>
      <instance_material symbol="b" target="#sky"/><instance_material symbol="a" target="#red"/>
      </technique_common></bind_material></instance_geometry>
      </node></visual_scene></library_visual_scenes></COLLADA>""".encode()


def gltf():
    counts, colors = [3, 6, 9], [[1, 0, 0, 1], [0, 0.0331, 1, 1], [1, 1, 1, 1]]
    starts = np.cumsum([0, *counts]).tolist()
    accessor = {"bufferView": 0, "componentType": 5126, "type": "VEC3"}
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": k}, "material": k} for k in range(3)]}
        ],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": color}} for color in colors],
        "accessors": [
            accessor | {"byteOffset": 12 * starts[k], "count": counts[k]} for k in range(3)
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 216}],
        "buffers": [{"uri": "m.bin", "byteLength": 216}],
    }
    return json.dumps(document).encode()


COLORED_FILES = {
    "m.dae": collada(),
    "m.obj": obj("mtllib my paints.mtl", ["red", "sky blue", "sky blue", "none", "none", "none"]),
    "my paints.mtl": b"newmtl sky blue\r\nKd 0 .2 1\r\nnewmtl red\r\nKa 0 1 0\r\nKd 1 0 0\r\n",
    "m.gltf": gltf(),
    "m.bin": np.float32(POINTS[FACES]).tobytes(),
}


@pytest.mark.parametrize("name", ["m.dae", "m.obj", "m.gltf"])
def test_only_a_urdf_visual_has_the_colours_of_its_file(tmp_path, name):
    for file, content in COLORED_FILES.items():
        (tmp_path / file).write_bytes(content)
    pickled = pickle.dumps(Model.from_string(urdf(visual(f'<mesh filename="{tmp_path / name}"/>'))))
    for file in COLORED_FILES:
        (tmp_path / file).unlink()
    model = pickle.loads(pickled)
    colors = np.array([[1, 0, 0]] + [[0, 0.2, 1]] * 2 + [[1, 1, 1]] * 3)
    found = [model._trimesh(0, "corners"), model._trimesh(0, "colors")[:, None].repeat(3, 1)]
    wanted = [POINTS[FACES], colors[:, None].repeat(3, 1)]
    np.testing.assert_allclose(canonical(np.dstack(found)), canonical(np.dstack(wanted)), atol=2e-3)
    assert not len(drawn(f'file="{name}"', COLORED_FILES)._trimesh(0, "colors"))
