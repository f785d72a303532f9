"""Results to and from JSON. A file may come from anyone's pull request, so nothing in it is taken on trust."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from reportgen.errors import InputError
from reportgen.metrics.catalogue import metrics_for
from reportgen.results.records import FORMAT, Matrix, Model, Results

# What format 1 holds. Not shared with analysis: if that adds to it, saved reports must still open.
LEVELS = 101
CUT_OFF_METRICS = {
    *("accuracy", "precision", "recall", "specificity", "f1"),
    *("false_positive_rate", "false_discovery_rate", "false_omission_rate"),
}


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
        fault = next((name for name, holds in _checks(results) if not holds), None)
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


def _checks(r: Results) -> Iterator[tuple[str, bool]]:
    """What the types cannot say: that names and indexes point at things that exist."""
    names, size = {model.name for model in r.models}, len(r.classes)
    keys = r.models[0].metrics.keys()
    yield (
        "metrics",
        keys <= metrics_for(r.task, size, r.cost).keys() and {"accuracy", "auc", "average_precision"} <= keys,
    )
    yield "classes", len(r.class_totals) == size and all(code < size for code in r.worst_classes)
    yield "classes", (r.positive in r.classes and size == 2) if r.task == "binary" else r.positive is None
    yield "models", len(names) == len(r.models) and {r.verdict.leader, r.reference} <= names
    yield "verdict's metrics", {r.verdict.metric, *r.verdict.key_metrics} <= keys
    yield "comparisons", all({c.a, c.b} <= names and c.metric in keys for c in r.comparisons)
    yield "gate's checks", all(check.metric in keys for check in (r.gate.checks if r.gate else []))
    for model in r.models:
        yield "metrics", model.metrics.keys() == keys
        yield "per-class metrics", all(len(column) == size for column in model.per_class.values())
        yield "matrices", model.matrix is None or _matrix_fits(model.matrix, size)
        yield "curves", _curves_fit(model, size)
        yield "thresholds", _thresholds_fit(model, r)
    for change in r.matrix_changes:
        shown = len(change.classes)
        yield "matrix changes", change.model in names and all(code < size for code in change.classes)
        yield "matrix changes", len(change.counts) == shown > 0 and {*map(len, change.counts)} in ({shown}, {shown + 1})
        yield "matrix changes", all(code < size for code, _ in change.recall_changes)
        yield "matrix changes", all("recall" in r.model(name).per_class for name in (change.model, r.reference))
    for item in r.slices:
        yield "slices", {model.name for model in item.models} == names >= set(item.leader_beaten_by)
        yield "slices", all(model.metrics.keys() == keys for model in item.models)


def _matrix_fits(matrix: Matrix, size: int) -> bool:
    width = len(matrix.predicted_totals)
    is_full = matrix.cells is not None if matrix.counts is None else [*map(len, matrix.counts)] == [width] * size
    in_range = all(a < size and p < width for a, p, _ in [*matrix.occupied(), *matrix.top_confusions])
    return len(matrix.actual_totals) == size and width - size in (0, 1) and is_full and in_range


def _curves_fit(model: Model, size: int) -> bool:
    if not (curves := model.curves):
        return True
    lines = filter(None, [curves.roc, curves.precision_recall, curves.gain, curves.lift, *curves.roc_by_class])
    by_class = not curves.roc_by_class or (len(curves.roc_by_class) == size and "auc" in model.per_class)
    return by_class and all(len(line.x) == len(line.y) > 0 for line in lines)


def _thresholds_fit(model: Model, r: Results) -> bool:
    if not (table := model.thresholds):
        return True
    needed = CUT_OFF_METRICS | ({"cost"} if r.cost else set())
    goals = {"youden", "f1"} | ({"cost"} if r.cost else set())
    is_complete = all(cut_off.metrics.keys() >= needed for cut_off in [*table.levels, *table.best.values()])
    has_levels = len(table.levels) == LEVELS and all(level.threshold is not None for level in table.levels)
    return (
        r.task == "binary"
        and has_levels
        and table.best.keys() == goals
        and is_complete
        and needed <= model.metrics.keys()
    )
