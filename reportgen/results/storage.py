"""Results to and from JSON. A file may come from anyone's pull request, so nothing in it is taken on trust."""

import base64
from pathlib import Path

import msgspec

from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.metrics.one_class import key_for
from reportgen.results.bounds import first_excess
from reportgen.results.consistency import first_misfit
from reportgen.results.records import FORMAT, Results


class _Stamp(msgspec.Struct):
    format: int


def encode(results: Results) -> bytes:
    if excess := first_excess(results):
        raise InputError(f"The report is too large to save: {excess}. Use shorter names, or fewer slices and rules.")
    return msgspec.json.encode(results) + b"\n"


def read(path: Path) -> Results:
    results = _decode(path)
    if excess := first_excess(results):
        raise InputError(f"{path} is larger than a report may be: {excess}.")
    if misfit := first_misfit(results):
        if unknown := [key for key in results.models[0].metrics if not _is_metric(key)]:
            raise _newer(path, f"this one does not know the metric {quoted(unknown[:1])}")
        raise _damaged(path, f"its {misfit} do not fit the rest")
    return results


def _decode(path: Path) -> Results:
    try:
        content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    try:
        version = msgspec.json.decode(content, type=_Stamp).format
        if version <= FORMAT:
            results = msgspec.json.decode(content, type=Results)
            base64.b64decode((results.logo or "").partition(",")[2], validate=True)
            return results
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        cause = str(error)[:200]
        if cause.startswith("Invalid enum value"):  # such as a task, or an outcome of the gate
            raise _newer(path, f"this one does not know the value {cause.split(maxsplit=3)[3]}") from None
        raise _damaged(path, cause) from None
    raise _newer(path, f"its format is {version}, and this one reads up to {FORMAT}")


def _is_metric(key: str) -> bool:
    try:
        key_for(key, "")
    except InputError:
        return False
    return True


def _newer(path: Path, sign: str) -> InputError:
    return InputError(f"{path} was saved by a newer reportgen: {sign}. Upgrade reportgen to open it.")


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} is damaged, or is not a report ({cause}). Make one with `reportgen compare -o report.json`."
    )
