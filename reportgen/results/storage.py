"""Results to and from JSON. A file may come from anyone's pull request, so nothing in it is taken on trust."""

from pathlib import Path

import msgspec

from reportgen.errors import InputError
from reportgen.results.consistency import first_misfit
from reportgen.results.records import FORMAT, Results


class _Stamp(msgspec.Struct):
    format: int


def encode(results: Results) -> bytes:
    return msgspec.json.encode(results) + b"\n"


def read(path: Path) -> Results:
    try:
        content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        version = msgspec.json.decode(content, type=_Stamp).format
        if version > FORMAT:
            raise InputError(
                f"{path} was saved by a newer reportgen: its format is {version}, and this one reads up to {FORMAT}. "
                "Upgrade reportgen to open it."
            )
        results = msgspec.json.decode(content, type=Results)
        fault = first_misfit(results)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = str(error)
    else:
        if fault is None:
            return results
        cause = f"its {fault} do not fit the rest"
    raise InputError(
        f"{path} is damaged, or is not a report ({cause}). Make one with `reportgen compare -o report.json`."
    )
