"""Text files are decoded as their byte order mark or their declaration says, and else as UTF-8."""

import codecs

import pytest

WEDGE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
COLLADA = """<COLLADA><asset><author>René</author></asset>
<library_geometries><geometry id="g"><mesh>
<source id="s"><float_array>0 0 0 1 0 0 0 1 0 0 0 1</float_array></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles><input semantic="VERTEX" source="#v"/><p>0 2 1 0 1 3 0 3 2 1 2 3</p></triangles>
</mesh></geometry></library_geometries><library_visual_scenes><visual_scene>
<node><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes></COLLADA>"""


def declaration(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>' if encoding else ""


def mjcf(name, declared=None):
    """Returns a model whose one body is on line 3."""
    return (
        f'{declaration(declared)}\n<mujoco><worldbody>\n<body name="{name}"/></worldbody></mujoco>'
    )


def with_mesh(path):
    return (
        f'<mujoco><asset><mesh name="m" file="{path}"/></asset>'
        '<worldbody><body><geom type="mesh" mesh="m"/></body></worldbody></mujoco>'
    )


def bodies(program, content):
    return program.json("info", program.write("modèle 1/Scene.XML", content))["bodies"]


def mass(program, content):
    return program.json("info", program.write("a.xml", content))["total_mass"]


def refusal(program, content):
    program.write("a.xml", content)
    return program.call("info", "a.xml", status=1).stderr


@pytest.mark.parametrize(
    ("declared", "saved_as", "name"),
    [
        (None, "utf-8", "épaule 🦾"),
        ("utf8", "utf-8", "épaule"),
        ("ISO-8859-1", "latin-1", "épaule"),
        ("latin-1", "latin-1", "épaule"),
        ("windows-1252", "cp1252", "œil" + "€" * 500),
        ("windows-1258", "cp1258", "đùi"),
        ("UTF-16", "utf-16", "épaule 🦾"),
        ("UTF-16LE", "utf-16-le", "épaule"),
        ("UTF-16BE", "utf-16-be", "épaule"),
        ("Shift_JIS", "shift_jis", "表の肩"),
        ("ISO-2022-JP", "iso2022_jp", "肩"),
        ("GBK", "gbk", "肩膀"),
        ("gb2312", "gbk", "機械臂"),
        ("KOI8-R", "koi8-r", "плечо"),
    ],
    ids=lambda value: value if value and value.isascii() else "",
)
def test_the_declared_encoding_gives_the_names(program, declared, saved_as, name):
    assert bodies(program, mjcf(name, declared).encode(saved_as)) == [name]
    urdf = f'{declaration(declared)}<robot name="r"><link name="{name}"/></robot>'
    assert bodies(program, urdf.encode(saved_as)) == [name]


@pytest.mark.parametrize("declared", [None, "UTF-8", "ISO-8859-1", "no-such-encoding"])
@pytest.mark.parametrize("saved_as", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_overrides_the_declaration(program, declared, saved_as):
    assert bodies(program, ("\ufeff" + mjcf("épaule", declared)).encode(saved_as)) == ["épaule"]


@pytest.mark.parametrize(
    "before",
    [
        "\r\n  ",
        "робот\n",
        "<!-- run with --steps 5 -->\n",
        f"<!-- {declaration('GBK')} -->",
        '<?xml-model href="a"?>',
    ],
)
def test_text_and_comments_may_precede_the_declaration(program, before):
    assert bodies(program, (before + mjcf("плечо", "KOI8-R")).encode("koi8-r")) == ["плечо"]


@pytest.mark.parametrize(
    ("declared", "saved_as", "stray"),
    [
        (None, "utf-8", b"mod\xe8le \xe9"),
        ("Shift_JIS", "shift_jis", b"\x81"),
        ("UTF-16LE", "utf-16-le", b"\x00\xd8"),
    ],
)
def test_stray_bytes_in_a_comment_are_harmless(program, declared, saved_as, stray):
    mark = codecs.BOM_UTF16_LE if saved_as == "utf-16-le" else b""
    before, after = mjcf("肩", declared).replace("<body", "<!--|--><body").split("|")
    content = mark + before.encode(saved_as) + stray + after.encode(saved_as)
    assert bodies(program, content) == ["肩"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("declared", [None, "UTF-8", "US-ASCII"])
def test_stray_bytes_elsewhere_are_refused_by_line(program, declared, line_end):
    text = mjcf("épaule", declared).replace("<mujoco>", "<mujoco><!-- é -->")
    message = refusal(program, text.replace("\n", line_end).encode("latin-1"))
    assert message.startswith(
        f"a.xml:3: this line has bytes that are not valid {declared or 'UTF-8'}"
    )
    assert "declare the file's encoding" in message
    assert "save it as UTF-8" in message


@pytest.mark.parametrize(
    ("content", "start"),
    [
        ("\n" + mjcf("a", "Klingon"), "a.xml:2: unknown encoding 'Klingon'"),
        (mjcf("a", "utf-16"), "a.xml:1: the file declares the encoding 'utf-16', but is not"),
        (mjcf("a").encode("utf-16-be"), "a.xml:1: this is not a text file in UTF-8"),
        (mjcf("a").encode("utf-16") + b"\n", "a.xml:3: this line has bytes that are not valid"),
    ],
    ids=["unknown", "misdeclared", "unmarked", "cut off"],
)
def test_a_wrong_encoding_is_named(program, content, start):
    assert refusal(program, content).startswith(start)


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        (b'<?xml encoding="ISO-8859-1"?>', "the XML declaration is malformed"),
        (b'<?xml encoding="ISO-8859-1" version="1.0"?>', "the XML declaration is malformed"),
        (codecs.BOM_UTF8 + declaration("ISO-8859-1").encode(), "byte order mark chose"),
    ],
    ids=["no version", "wrong order", "mark"],
)
def test_a_declaration_that_has_no_effect_is_explained(program, head, cause):
    assert cause in refusal(program, head + mjcf("épaule").encode("latin-1"))


def test_an_included_file_has_its_own_encoding(program):
    main = declaration("ISO-8859-1") + '<mujoco><include file="é.xml"/></mujoco>'
    program.write("modèle 1/é.xml", mjcf("плечо", "KOI8-R").encode("koi8-r"))
    assert bodies(program, main.encode("latin-1")) == ["плечо"]
    program.write("é.xml", mjcf("épaule").encode("latin-1"))
    assert refusal(program, main.encode("latin-1")).startswith("é.xml:3: this line has bytes")


def test_a_backslash_in_shift_jis_separates_folders(program):
    program.write("表/m.obj", WEDGE)
    text = declaration("Shift_JIS") + with_mesh("表\\m.obj")
    assert mass(program, text.encode("shift_jis")) == pytest.approx(1000 / 6)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.obj", WEDGE.encode("utf-8-sig")),
        ("m.obj", WEDGE.encode("utf-16")),
        ("m.obj", ("# modèle\no Würfel\n" + WEDGE).encode("latin-1")),
        ("m.dae", COLLADA.encode("utf-8-sig")),
        ("m.dae", COLLADA.encode("utf-16")),
        ("m.dae", (declaration("windows-1252") + COLLADA).encode("cp1252")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_meshes_are_decoded_too(program, name, content):
    program.write(name, content)
    assert mass(program, with_mesh(name)) == pytest.approx(1000 / 6)
