"""Turn bytes into text, in the encoding that the user states or else the one that chardet detects."""

import codecs
import re

import chardet

from headscarp.core.errors import DataError
from headscarp.core.notes import Notes
from headscarp.io.source import Source

# Among all the encodings that chardet knows, a few place names are too little evidence.
_CANDIDATES = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp950", "gb18030", "cp932", "cp949"]
# chardet calls all Big5 by its Hong Kong form, whose punctuation differs, and gives None for what looks binary.
_CODECS = {"big5hkscs": "cp950", None: "utf-8"}
_WORD_BEYOND_ASCII = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][^\s,;]*")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def encoding_of(content: bytes, source: Source, notes: Notes | None = None) -> str:
    """The encoding that the user states for a file, or else the one that its bytes suggest.

    Parameters
    ----------
    content : bytes
        All of the file's text, since the first character beyond ASCII may come at its very end.
    source : Source
        The file.
    notes : Notes, optional
        Receives the name of a detected encoding other than Unicode, which is only a guess.

    Returns
    -------
    str
        The name of a Python codec.

    Raises
    ------
    DataError
        If the stated encoding does not exist.
    """
    if source.encoding:
        require_known_encoding(source)
        return codecs.lookup(source.encoding).name
    if content.isascii():
        return "utf-8"
    # A table is mostly numbers, which would drown the evidence of its few names.
    words = b" ".join(dict.fromkeys(_WORD_BEYOND_ASCII.findall(content)))
    found = chardet.detect(words, max_bytes=len(words), include_encodings=_CANDIDATES, compat_names=False)
    encoding = _CODECS.get(found["encoding"]) or str(found["encoding"])
    if notes is not None and not encoding.startswith("utf"):
        advice = f"if names look wrong, set {source.setting('encoding')}"
        notes.add("assumed", source.name, f"its text is not UTF-8, and is read as {encoding}; {advice}")
    return encoding


def decode(content: bytes, source: Source, notes: Notes | None = None) -> str:
    """The text of a file, without any byte-order mark.

    Parameters
    ----------
    content : bytes
        The whole file.
    source : Source
        The file, with any stated encoding.
    notes : Notes, optional
        Receives the name of a guessed encoding.

    Returns
    -------
    str
        The text, with its line endings as they are.

    Raises
    ------
    DataError
        If the encoding does not exist, or the bytes are not valid in it.

    Examples
    --------
    >>> from pathlib import Path
    >>> decode("玉山".encode("cp950"), Source(Path("gauges.csv"), encoding="cp950"))
    '玉山'
    """
    encoding = encoding_of(content, source, notes)
    if content.startswith(_BYTE_ORDER_MARKS) and not encoding.startswith("utf"):
        raise wrong_encoding(source)
    try:
        return content.decode(encoding).lstrip("\ufeff")
    except UnicodeError:
        raise wrong_encoding(source) from None


def require_known_encoding(source: Source) -> None:
    """Check that a file's stated encoding, if it has one, is a text encoding that Python knows.

    Parameters
    ----------
    source : Source
        The file.

    Raises
    ------
    DataError
        If it is not.
    """
    try:
        "a".encode(source.encoding or "utf-8")
    except (LookupError, ValueError):
        raise DataError(
            f'"{source.encoding}", given for {source.name}, is not a known text encoding.\n'
            f"Set {source.setting('encoding')} to one such as utf-8, cp1252 or cp950, or leave it out."
        ) from None


def wrong_encoding(source: Source) -> DataError:
    """The error for a file whose bytes are not valid in its stated or detected encoding.

    Parameters
    ----------
    source : Source
        The file.

    Returns
    -------
    DataError
        For the caller to raise.
    """
    setting = source.setting("encoding")
    if source.encoding:
        return DataError(f"{source.name} is not {source.encoding} text.\nCorrect {setting}, or leave it out.")
    return DataError(f"{source.name} is not text in a known encoding.\nSave it as UTF-8, or set {setting}.")
