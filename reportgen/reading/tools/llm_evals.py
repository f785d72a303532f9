"""Adapters for the logs of language-model evaluations: lm-evaluation-harness and Inspect AI.

Both hold targets, written answers, and the tool's verdict on each. The harness logs a log-likelihood for each choice,
or the answer that a filter took. Inspect AI writes one JSON document, or an .eval archive with one for each sample.
"""

import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.arrays import Floats
from reportgen.errors import InputError, option_with_value
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.formats.archives import ZIP, read_zip_member
from reportgen.reading.formats.json_records import from_document
from reportgen.reading.tables.table import Origin, Table, as_strings
from reportgen.reading.tables.values import SPACES, as_floats, as_objects, as_text, from_numpy, read_column
from reportgen.reading.tables.views import AdaptedTable
from reportgen.reading.vocabulary import column_names
from reportgen.reading.vocabulary.column_names import ParsedName
from reportgen.reading.vocabulary.conventions import OutputKind
from reportgen.reading.vocabulary.spelling import as_formatted_number, label_key, tidy_label

TARGET, INVALID = "target", "[invalid]"
GradedAnswer = tuple[str | None, bool | None]  # an answer, and whether the tool found it right
NO_CLASSES = "so the task has no classes, and reportgen compares classifiers"
HARNESS_NAME, RESPONSES = "lm-evaluation-harness", "filtered_resps"

_INSPECT_START = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_VERDICTS = {**dict.fromkeys(["c", "1", "yes", "true"], True), **dict.fromkeys(["i", "n", "0", "no", "false"], False)}


def refuse_open_answers(table: Table, ids: list[str], targets: list[str], options: ReadingOptions) -> None:
    """Refuse targets that are mostly one of a kind, or scattered numbers, as the results of sums are."""
    counts = Counter(dict(zip(ids, targets, strict=True)).values())
    lone = sum(count == 1 and len(target) > 1 for target, count in counts.items())
    values = [value for value in map(as_formatted_number, counts) if value is not None]
    are_scattered = len(values) == len(counts) > 10 and max(values) - min(values) > 3 * len(counts)
    if not options.classes and (2 * lone > counts.total() or (lone and are_scattered)):
        raise table.error(
            f"its {counts.total():,} questions have {len(counts):,} different targets, {NO_CLASSES}. If the targets "
            "are classes, list them with --classes."
        )


def graded_labels(targets: list[str], answers: Iterable[GradedAnswer], options: ReadingOptions) -> pa.Array:
    """Return answers that are the target just where the tool found them right, unless --extract judges instead."""
    classes = {*targets, *options.classes}
    # A lone letter keeps its case, or "a" would name the choice A.
    patterns = {name: re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.I * (len(name) > 1)) for name in classes}

    def label(target: str, answer: str | None, is_right: bool | None) -> str | None:
        if answer is None or is_right is None or options.extract not in (None, "none"):
            return answer if answer is None else answer.strip() or INVALID
        if is_right:
            return target
        named = [name for name in classes if label_key(name) == label_key(answer)]
        named = named or [name for name in classes if not options.extract and patterns[name].search(answer)]
        return named[0] if len(named) == 1 and named[0] != target else INVALID

    return pa.array([label(target, *judged) for target, judged in zip(targets, answers, strict=True)], pa.string())


def with_answers(
    table: Table, tool: str, made: Mapping[str, pa.Array], kind: OutputKind, options: ReadingOptions, **known: Any
) -> Table:
    """Return the log with its target and answers. The data set's own fields, such as `doc.score`, are no model's."""
    named = set(map(table.find, options.named_columns))
    fields = [column for column in table.columns if column_names.parse(column) and column not in named]
    answers = {name: ParsedName(kind) for name in made if name != TARGET}
    return AdaptedTable(table, tool, made, fields, actual=TARGET, names=answers, **known)


def adapt_lm_eval_harness(table: Table, options: ReadingOptions) -> Table | None:
    """Return the samples that lm-evaluation-harness logged as targets with answers or scores; None for other tables."""
    if not {"doc_id", TARGET, RESPONSES} <= set(table.columns) or set(options.predicted) - {RESPONSES}:
        return None
    responses = as_objects(read_column(table, RESPONSES))
    are_texts = all(isinstance(row, list) and len(row) == 1 and isinstance(row[0], str) for row in responses)
    if are_texts and not any("perplexity" in column for column in table.columns):
        made, kind = _written_answers(table, [row[0] for row in responses], options), OutputKind.PREDICTION
    else:
        likelihoods, kind = _likelihoods(table, responses), OutputKind.LOGIT
        lists = pa.FixedSizeListArray.from_arrays(from_numpy(likelihoods.ravel()), likelihoods.shape[1])
        made = {TARGET: from_numpy(_gold_choices(table, likelihoods)), RESPONSES: lists}
    filters = list(dict.fromkeys(_texts(table, "filter"))) if "filter" in table.columns else []
    if len(filters) > 1 and "filter" not in options.named_columns:
        raise table.error(
            f"it has each question once for each of the filters {quoted(filters)}. Choose one, as with "
            f"{option_with_value('--where', f'filter={filters[0]}')}.",
            remedies=[{"where": [f"filter={name}"]} for name in filters],
        )
    return with_answers(table, HARNESS_NAME, made, kind, options, id="doc_id")


def _texts(table: Table, column: str) -> list[str]:
    return as_strings(read_column(table, column).values)


def _written_answers(table: Table, answers: list[str], options: ReadingOptions) -> dict[str, pa.Array]:
    """Return the columns of targets and answers for a generative task."""
    targets = _texts(table, TARGET)
    refuse_open_answers(table, _texts(table, "doc_id"), targets, options)
    verdicts: list[bool | None] = [None] * len(targets)
    if "exact_match" in table.columns:
        verdicts = (as_floats(read_column(table, "exact_match")) == 1).tolist()
    if all(map(str.isdecimal, targets)):  # they may be places among the choices, whose text a right answer shows
        rows = zip(targets, answers, verdicts, strict=True)
        choices = {target: answer for target, answer, is_right in rows if is_right and not re.search(r"\d", answer)}
        targets = [choices.get(target, target) for target in targets]
    return {TARGET: pa.array(targets), RESPONSES: graded_labels(targets, zip(answers, verdicts, strict=True), options)}


def _likelihoods(table: Table, responses: list[Any]) -> Floats:
    """Return the log-likelihoods in the shape (rows, choices). A question with fewer choices rules the others out."""
    copies = 2 if "acc_mutual_info" in table.columns else 1  # it asks for each choice again, without the question
    try:
        rows = [[float(likelihood) for likelihood, _ in row[: len(row) // copies]] for row in responses]
    except (TypeError, ValueError):
        rows = [[]]
    if min(map(len, rows)) < 2:
        raise table.error(f"'{RESPONSES}' holds neither one answer nor a score for each choice, {NO_CLASSES}.")
    likelihoods = np.full((len(rows), max(map(len, rows))), -np.inf)
    for padded, row in zip(likelihoods, rows, strict=True):
        padded[: len(row)] = row
    return likelihoods


def _gold_choices(table: Table, likelihoods: Floats) -> np.ndarray:
    """Return the index of each row's right choice. The harness's own `acc` confirms how the target is to be read."""
    is_right = as_floats(read_column(table, "acc")) == 1 if "acc" in table.columns else None
    choices = _choices(table, likelihoods.shape[1])
    if is_right is not None and choices and all(len(texts) == 2 and texts[0] == texts[1] for texts in choices):
        # As in WinoGrande, the contexts differ and the target is the ending that they share.
        chosen = likelihoods.argmax(axis=1)
        return np.array(np.where(is_right, chosen, 1 - chosen))
    for indexes in _target_readings(table, choices, likelihoods.shape[1]):
        if None not in indexes and (
            is_right is None or np.array_equal(likelihoods.argmax(axis=1) == indexes, is_right)
        ):
            return np.array(indexes)
    raise table.error(
        f"'{TARGET}' does not name one of the choices in a way that agrees with 'acc'. A task with several right "
        "choices has no classes; for any other, save the gold choice and the model's as two columns."
    )


def _choices(table: Table, width: int) -> list[list[str]]:
    """Return each row's continuations. Older versions log a list of pairs, and newer ones a field for each."""
    names = [f"arguments.gen_args_{place}.arg_1" for place in range(width)]
    if set(names) <= set(table.columns):
        return [*map(list, zip(*(as_text(read_column(table, name)).to_pylist() for name in names), strict=True))]
    try:
        pairs = as_objects(read_column(table, "arguments")) if "arguments" in table.columns else []
        return [[text.strip(SPACES + '"') for _, text in row] for row in pairs]
    except (TypeError, ValueError, AttributeError):
        return []


def _target_readings(table: Table, choices: list[list[str]], width: int) -> Iterator[list[int | None]]:
    """Yield the index of each row's target among its choices, reading it as an index, as the text, and as a letter."""
    targets = as_text(read_column(table, TARGET)).to_pylist()
    yield [{str(place): place for place in range(width)}.get(target) for target in targets]
    if choices:
        yield [texts.index(target) if target in texts else None for target, texts in zip(targets, choices, strict=True)]
    letters = {chr(ord("A") + place): place for place in range(width)}
    yield [letters.get((target or "").strip("()")) for target in targets]


def open_inspect_log(origin: Origin, data: bytes, options: ReadingOptions) -> Table | None:
    """Open a log of Inspect AI with a row for each sample and epoch, or return None if this is no such log."""
    try:
        log = (
            json.loads(data)
            if _INSPECT_START.match(data)
            else _read_eval_archive(data)
            if data.startswith(ZIP)
            else None
        )
        return None if log is None else _inspect_table(origin, log, options)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{origin.path} cannot be read as a log of Inspect AI ({error}).") from None


def _read_eval_archive(data: bytes) -> dict[str, Any] | None:
    """Return an .eval archive as one log document, or None for any other archive."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = dict.fromkeys(archive.namelist())  # a sample that was written again is listed twice
        if not names.keys() & {"header.json", "_journal/start.json"}:
            return None
        header = (
            json.loads(read_zip_member(archive, "header.json")) if "header.json" in names else {"status": "started"}
        )
        samples = (
            json.loads(read_zip_member(archive, name)) for name in names if re.fullmatch(r"samples/.+\.json", name)
        )
        return header | {"samples": [sample | {"events": None, "messages": None} for sample in samples]}


def _inspect_table(origin: Origin, log: dict[str, Any], options: ReadingOptions) -> Table:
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
        made[name] = graded_labels(targets, (_answer(table, sample, name) for sample in samples), options)
    if log["status"] != "success" and not options.missing:
        raise table.error(
            f"the evaluation did not finish: its status is '{log['status']}'. To judge the {len(samples):,} samples "
            f"that it logged, pass {option_with_value('--missing', 'drop')}.",
            remedies=[{"missing": "drop"}],
        )
    return with_answers(table, "Inspect AI", made, OutputKind.PREDICTION, options, id="id", divisions=("epoch",))


def _target(table: Table, target: str | list[str]) -> str:
    targets = [target] if isinstance(target, str) else target
    if len(targets) != 1 or not targets[0]:
        raise table.error(f"a sample has {'several right answers' if any(targets) else 'no target'}, {NO_CLASSES}.")
    return targets[0]


def _answer(table: Table, sample: dict[str, Any], scorer: str) -> GradedAnswer:
    """Return the answer and the scorer's verdict; neither for a sample that ended in an error, or was not scored."""
    score = (sample.get("scores") or {}).get(scorer, {})
    value = tidy_label(str(score.get("value", "nan"))).lower()
    if value == "nan":
        return None, None
    if value not in _VERDICTS:
        raise table.error(
            f"the scorer '{scorer}' gives {quoted([str(score['value'])])}, which is neither right nor wrong. Name "
            "another scorer with --predicted, or score the log again with one such as choice() or match()."
        )
    answer = score["answer"] if score.get("answer") is not None else sample["output"].get("completion", "")
    return answer, _VERDICTS[value]
