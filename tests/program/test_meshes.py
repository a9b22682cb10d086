"""One L-shaped prism of 3 m^3, in each way that the formats of meshes can write it."""

import base64
import json
import struct

import numpy as np
import pytest

OUTLINE = [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)]
POINTS = np.array([(x, y, z) for z in (0, 1) for x, y in OUTLINE], float)
SIDES = [[k, (k + 1) % 6, (k + 1) % 6 + 6, k + 6] for k in range(6)]
FACES = [[5, 4, 3, 2, 1, 0], [6, 7, 8, 9, 10, 11], *SIDES]
# The fans of the two caps start at the origin, which sees every other corner.
FANS = [[5, 4, 3, 2, 1, 0], [11, 6, 7, 8, 9, 10], *SIDES]
TRIANGLES = [[fan[0], *fan[k : k + 2]] for fan in FANS for k in range(1, len(fan) - 1)]


def words(values):
    return " ".join(f"{value:g}" for value in np.ravel(values))


def obj(corner):
    faces = [f"f {' '.join(corner(k) for k in face)} # a face" for face in FACES]
    return "\r\n".join(["# L", "o prism", *(f"v {words(p)}" for p in POINTS), "vn 0 0 1", *faces])


def text_stl():
    loops = ["".join(f"vertex {words(POINTS[k])}\n" for k in triangle) for triangle in TRIANGLES]
    facets = [f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops]
    return f"solid a vertex\n{''.join(facets)}endsolid\n"


def binary_stl():
    facets = [struct.pack("<12fH", 0, 0, 0, *POINTS[corners].ravel(), 0) for corners in TRIANGLES]
    return b"solid".ljust(80) + struct.pack("<I", len(facets)) + b"".join(facets)


def primitives(tag, lists, extra=""):
    inputs = '<input semantic="NORMAL" source="#s" offset="0"/>'
    inputs += '<input semantic="VERTEX" source="#v" offset="1"/>'
    indices = "".join(f"<p>{words([(0, k) for k in own])}</p>" for own in lists)
    return f"<{tag}>{inputs}{extra}{indices}</{tag}>"


def collada(shape=None, node='<instance_geometry url="#g"/>', unit=1, accessor='count="12"'):
    shape = shape or primitives("polygons", FACES)
    return f"""<COLLADA><asset><unit meter="{unit}"/></asset>
<library_geometries><geometry id="g"><mesh><source id="s">
<float_array id="a" count="36">{words(POINTS / unit)}</float_array><technique_common>
<accessor source="#a" {accessor} stride="3"><param name="X"/><param name="Y"/><param name="Z"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>{shape}</mesh></geometry>
</library_geometries><library_visual_scenes><visual_scene id="w"><node id="n">{node}</node>
</visual_scene></library_visual_scenes></COLLADA>"""


def ply(storage, points=POINTS, faces=FACES):
    header = f"""ply\nformat {storage} 1.0\ncomment an L\nelement vertex {len(points)}
property uchar red\nproperty float x\nproperty float32 y\nproperty double z
element face {len(faces)}\nproperty list uchar int vertex_indices
property short flags\nend_header\n"""
    # The first value is that of a line feed.
    rows = [("Bffd", 10, *point) for point in points]
    rows += [(f"B{len(face)}ih", len(face), *face, -1) for face in faces]
    if storage == "ascii":
        return (header + "".join(f"{words(row[1:])}\n" for row in rows)).encode()
    order = "<" if "little" in storage else ">"
    return header.encode() + b"".join(struct.pack(order + row[0], *row[1:]) for row in rows)


def msh():
    counts = struct.pack("<4i", len(POINTS), 0, 0, len(TRIANGLES))
    return counts + POINTS.astype("<f4").tobytes() + np.array(TRIANGLES, "<i4").tobytes()


def gltf(is_binary):
    """The points are halved and mirrored, which their node corrects."""
    data = (POINTS[np.ravel(TRIANGLES)[::-1]] / (-2, 2, 2)).astype("<f4").tobytes()
    uri = {"uri": f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"}
    accessor = {"bufferView": 0, "componentType": 5126, "count": len(data) // 12, "type": "VEC3"}
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "scale": [-2, 2, 2]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [accessor],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data), **({} if is_binary else uri)}],
    }
    text = json.dumps(document).encode()
    if not is_binary:
        return text
    text += b" " * (-len(text) % 4)
    chunks = (
        struct.pack("<I4s", len(text), b"JSON")
        + text
        + struct.pack("<I4s", len(data), b"BIN")
        + data
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


COUNTS = f"<vcount>{words([len(face) for face in FACES])}</vcount>"
STRIPS = [[5, 4, 3], [5, 3, 2], [5, 2, 1], [5, 1, 0], *TRIANGLES[4:8]]
STRIPS += [[a, b, d, c] for a, b, c, d in SIDES]
MIRRORED = '<rotate>0 0 1 90</rotate><scale>1 -1 1</scale><instance_geometry url="#g"/>'
FILES = {
    "plain.obj": obj(lambda k: f"{k + 1}"),
    "backward.obj": obj(lambda k: f"{k - 12}//1"),
    "text.stl": text_stl(),
    "binary.stl": binary_stl(),
    "polygons.dae": collada(),
    "triangles.dae": collada(primitives("triangles", [np.ravel(TRIANGLES)])),
    "polylist.dae": collada(primitives("polylist", [np.concatenate(FACES)], COUNTS)),
    "fans.dae": collada(primitives("trifans", FANS)),
    "strips.dae": collada(primitives("tristrips", STRIPS)),
    "millimetres.dae": collada(unit=0.001),
    "mirrored.dae": collada(node=MIRRORED),
    "text.ply": ply("ascii"),
    "windows.ply": b"\xef\xbb\xbf" + ply("ascii").replace(b"\n", b"\r\n"),
    "little.ply": ply("binary_little_endian"),
    "big.ply": ply("binary_big_endian"),
    "mujoco.msh": msh(),
    "text.gltf": gltf(is_binary=False),
    "binary.glb": gltf(is_binary=True),
}


def info(program, name, content, status=0):
    program.write(name, content)
    model = f"""<mujoco><asset><mesh name="a" file="{name}" inertia="exact"/></asset>
<worldbody><body><freejoint/><geom type="mesh" mesh="a" density="1"/></body></worldbody></mujoco>"""
    words = ("info", program.write("model.xml", model))
    return program.call(*words, status=status).stderr if status else program.json(*words)


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_prisms_mass_and_inertia(program, name):
    matrix = np.zeros((6, 6))
    matrix[np.tril_indices(6)] = info(program, name, FILES[name])["mass_matrix"]
    np.testing.assert_allclose(np.diag(matrix), [3, 3, 3, 4, 4, 6], rtol=1e-6)
    assert matrix[5, :2] == pytest.approx([-2.5, 2.5])


def test_a_mesh_without_faces_is_its_convex_hull(program):
    points = "".join(f"v {words(point)}\n" for point in POINTS)
    assert info(program, "points.obj", points)["total_mass"] == pytest.approx(3.5)
    assert info(program, "points.ply", ply("ascii", faces=[]))["total_mass"] == pytest.approx(3.5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obj", obj(lambda k: f"{k + 2}"), "a.obj:17: a face names the vertex '13'"),
        ("a.obj", "v 0 nan 0", "a.obj:1: "),
        ("a.stl", binary_stl()[:-9], "cut off"),
        ("a.stl", text_stl()[:-30], "cut off"),
        ("a.dae", collada(node='<instance_node url="#n"/>'), "does a node hold itself?"),
        ("a.dae", collada(node='<instance_geometry url="#h"/>'), "a.dae:7: "),
        ("a.dae", collada(accessor='count="12" offset="200000000"'), "a.dae:"),
        ("a.dae", collada(primitives("polygons", [[0, 1, 12]])), "a.dae:6: "),
        ("a.dae", collada(node='<skew/><instance_geometry url="#g"/>'), "<skew> is not read"),
        ("a.ply", ply("ascii")[:52], "a.ply:5: this PLY file ends before its end_header"),
        ("a.ply", ply("ascii")[:-20], "cut off"),
        ("a.ply", ply("binary_big_endian")[:-1], "cut off"),
        ("a.ply", ply("ascii").replace(b"face 8", b"face 7"), "more than its header says"),
        ("a.ply", ply("ascii", faces=[[0, 1, 12]]), "a.ply:25: a face names a vertex"),
        ("a.msh", msh()[:-4], "does not fit the counts"),
        ("a.glb", gltf(is_binary=True)[:-4], "a.glb: this file cannot be read"),
    ],
    ids=range(16),
)
def test_a_damaged_mesh_is_refused(program, name, content, message):
    assert message in info(program, name, content, status=1)
