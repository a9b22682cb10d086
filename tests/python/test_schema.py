"""Checks that every element and attribute in MuJoCo's schema is known to the reader."""

import re

import mujoco
import pytest

import stiction


def schema():
    """Yields the path to each element, with its attributes."""
    path, lines = [], mujoco.mj_printSchema(False, False).splitlines()
    entries = []
    for line in lines:
        if found := re.match(r"( *)(?:\(world\))?(\w+) \([!?*R]\)(.*)", line):
            path[len(found[1]) // 3 :] = [found[2]]
            entries.append((tuple(path), found[3].split()))
        elif entries:
            entries[-1][1].extend(line.split())
    return entries


def document(path, attribute):
    tags = [*path[:1], *(["worldbody"] if path[1:2] == ("body",) else []), *path[1:]]
    text = f"<{tags[-1]} {attribute}/>"
    for tag in reversed(tags[:-1]):
        text = f"<{tag}>{text}</{tag}>"
    return text


@pytest.mark.filterwarnings("ignore::stiction.errors.ModelWarning")
def test_nothing_valid_is_called_unknown():
    unknown, entries = [], schema()
    for path, attributes in entries:
        for attribute in ["", *(f'{name}="1"' for name in attributes)]:
            try:
                stiction.Model.from_string(document(path, attribute))
            except stiction.Error as error:
                if re.search("unknown (element|attribute)", str(error)):
                    unknown.append((path, attribute))
    assert not unknown
    assert sum(len(attributes) for _, attributes in entries) > 1000


def test_the_same_documents_do_show_an_unknown_name():
    with pytest.raises(stiction.Error, match="unknown attribute"):
        stiction.Model.from_string(document(("mujoco", "body", "geom"), 'sighs="1"'))
