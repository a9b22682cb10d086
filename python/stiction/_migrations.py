"""Rewrites the files in the pickles of earlier releases, so that they give the same model now."""

import codecs
import re


def migrate_1_0_file(content: bytes) -> bytes:
    """Rewrites a text file so that it reads as it did in 1.0, and returns a binary file unchanged.

    Release 1.0 ignored the XML declaration and guessed UTF-16, UTF-8 or Latin-1. The result is the
    same text in UTF-8, behind a byte order mark, which overrides the declaration.
    """
    # 1.0 took bytes for UTF-8 if they had its pattern, even where Python's decoder refuses them.
    tail = rb"[\x80-\xbf]"
    utf_8 = rb"(?:[\0-\x7f]|[\xc0-\xdf]%b|[\xe0-\xef]%b{2}|[\xf0-\xf7]%b{3})*+" % (tail, tail, tail)
    if content.startswith((codecs.BOM_UTF16_LE, b"<\0")):
        text = content.decode("utf-16-le", "ignore").encode()
    elif content.startswith((codecs.BOM_UTF16_BE, b"\0<")):
        text = content.decode("utf-16-be", "ignore").encode()
    elif re.fullmatch(utf_8, content):
        text = content
    else:
        text = content.decode("latin-1").encode()
    return content if b"\0" in text else codecs.BOM_UTF8 + text.removeprefix(codecs.BOM_UTF8)


def migrate_1_6_file(content: bytes) -> bytes:
    """Removes the attributes of `<compiler>` and `<body>` that had no effect up to release 1.6."""
    attribute = rb"""\s(?:fusestatic|discardvisual|conflict|sleep)\s*=\s*(?:"[^"]*"|'[^']*')"""
    if b"\0" in content:
        return content
    return re.sub(
        rb"<(?:compiler|body)\s[^>]*>", lambda tag: re.sub(attribute, b"", tag[0]), content
    )
