"""One L-shaped prism of 3 m^3, in each way that STL, OBJ and COLLADA can write it."""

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
    ],
    ids=range(9),
)
def test_a_damaged_mesh_is_refused(program, name, content, message):
    assert message in info(program, name, content, status=1)
