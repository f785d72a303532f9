"""Bytes as UTF-8 text."""

from reportgen.errors import InputError
from reportgen.reading.tables.table import Origin

# With more to choose from, a short file's `café` is read as `cafť`.
ENCODINGS = {
    **dict.fromkeys(["ascii", "utf-8", "utf-8-sig"], "UTF-8"),
    **dict.fromkeys(["utf-16", "utf-16-le", "utf-16-be"], "UTF-16"),
    "cp1252": "cp1252",
}


def as_utf8(data: bytes, origin: Origin, given: str | None) -> tuple[str, bytes]:
    """The encoding's name, and the text."""
    if not given and data.isascii() and 0 not in data[:2]:  # nothing to convert, and the library takes 60 ms to load
        return "UTF-8", data
    import chardet

    codec = given or chardet.detect(
        data, max_bytes=len(data), include_encodings=ENCODINGS, no_match_encoding=None, compat_names=False
    ).get("encoding")
    if codec is None:
        raise InputError(
            f"{origin.path} is not text in UTF-8, UTF-16 or cp1252, nor Parquet or a workbook. "
            "If it is text, name its encoding with --encoding."
        )
    name = given or ENCODINGS[codec]
    try:
        return name, data if name == "UTF-8" and not given else data.decode(codec).encode()
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{origin.path} cannot be read {'with --encoding' if given else 'as'} {name}: {error}."
        ) from None


def with_plain_breaks(data: bytes) -> bytes:
    """Every kind of line break as a line feed."""
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
