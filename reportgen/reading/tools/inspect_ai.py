"""The logs of Inspect AI: one JSON document, or an .eval archive with a document for each sample."""

import io
import json
import re
import zipfile
from typing import Any

import pyarrow as pa

from reportgen.errors import InputError, setting
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.formats.archives import ZIP, member
from reportgen.reading.formats.json_records import from_document
from reportgen.reading.tables.table import Origin, Table
from reportgen.reading.tools.judged import NO_CLASSES, TARGET, Judged, as_judged, refuse_open_answers, with_answers
from reportgen.reading.words.conventions import Kind
from reportgen.reading.words.spelling import tidy

_START = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_VERDICTS = {**dict.fromkeys(["c", "1", "yes", "true"], True), **dict.fromkeys(["i", "n", "0", "no", "false"], False)}


def open_log(origin: Origin, data: bytes, options: ReadingOptions) -> Table | None:
    """Return a row for each sample and epoch, or None if this is no such log."""
    try:
        log = json.loads(data) if _START.match(data) else _unzipped(data) if data.startswith(ZIP) else None
        return None if log is None else _as_table(origin, log, options)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{origin.path} cannot be read as a log of Inspect AI ({error}).") from None


def _unzipped(data: bytes) -> dict[str, Any] | None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = dict.fromkeys(archive.namelist())  # a sample that was written again is listed twice
        if not names.keys() & {"header.json", "_journal/start.json"}:
            return None
        header = json.loads(member(archive, "header.json")) if "header.json" in names else {"status": "started"}
        samples = (json.loads(member(archive, name)) for name in names if re.fullmatch(r"samples/.+\.json", name))
        return header | {"samples": [sample | {"events": None, "messages": None} for sample in samples]}


def _as_table(origin: Origin, log: dict[str, Any], options: ReadingOptions) -> Table:
    samples = log.get("samples") or []
    scorers = list(dict.fromkeys(name for sample in samples for name in sample.get("scores") or ()))
    if not scorers:
        raise InputError(f"{origin.path} is a log of Inspect AI with no scored samples, so it holds no answers.")
    fields = [{key: sample.get(key) for key in ("id", "epoch", "input", "metadata")} for sample in samples]
    table = from_document(origin, "evaluation log", fields)
    targets = [_target(table, sample[TARGET]) for sample in samples]
    refuse_open_answers(table, [sample["id"] for sample in samples], targets, options)
    made = {TARGET: pa.array(targets)}
    for name in [name for name in scorers if name in options.predicted] or scorers[:1]:
        made[name] = as_judged(targets, (_answer(table, sample, name) for sample in samples), options)
    if log["status"] != "success" and not options.missing:
        raise table.error(
            f"the evaluation did not finish: its status is '{log['status']}'. To judge the {len(samples):,} samples "
            f"that it logged, pass {setting('--missing', 'drop')}.",
            remedies=[{"missing": "drop"}],
        )
    return with_answers(table, "Inspect AI", made, Kind.PREDICTION, options, id="id", divisions=("epoch",))


def _target(table: Table, target: str | list[str]) -> str:
    targets = [target] if isinstance(target, str) else target
    if len(targets) != 1 or not targets[0]:
        raise table.error(f"a sample has {'several right answers' if any(targets) else 'no target'}, {NO_CLASSES}.")
    return targets[0]


def _answer(table: Table, sample: dict[str, Any], scorer: str) -> Judged:
    """Return the answer and the scorer's verdict; neither for a sample that ended in an error, or was not scored."""
    score = (sample.get("scores") or {}).get(scorer, {})
    value = tidy(str(score.get("value", "nan"))).lower()
    if value == "nan":
        return None, None
    if value not in _VERDICTS:
        raise table.error(
            f"the scorer '{scorer}' gives {quoted([str(score['value'])])}, which is neither right nor wrong. Name "
            "another scorer with --predicted, or score the log again with one such as choice() or match()."
        )
    answer = score["answer"] if score.get("answer") is not None else sample["output"].get("completion", "")
    return answer, _VERDICTS[value]
