"""Synthetic multi-label data, written in every layout that reading takes."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, special

from reportgen.options import ReadingOptions, parse_options
from reportgen.reading.formats.sources import list_sources
from reportgen.reading.read import read

LABELS = ["law", "money", "sport", "tech", "world"]


def read_set(sources, **options):
    reading = parse_options(ReadingOptions, options)
    return read(list_sources(sources, reading.truth), reading)


def flags_of(test_set, codes):
    """Rows by labels."""
    return test_set.label_sets[codes].toarray()


def random_labels(seed=0, rows=120, labels=5, models=1, share=0.3):
    """The truth, and each model's answers and probabilities, as rows by labels. The answers use a cut-off of 0.4."""
    rng = np.random.default_rng(seed)
    truth = rng.random((rows, labels)) < share * rng.uniform(0.5, 1.5, labels)
    truth[rng.choice(rows, labels, replace=labels > rows), np.arange(labels)] = True
    scores = [special.expit(3 * truth - 2 + rng.standard_normal(truth.shape)).round(6) for _ in range(models)]
    return truth.astype(int), {f"m{place}": ((own >= 0.4).astype(int), own) for place, own in enumerate(scores)}


def _lists(flags, labels):
    return [[labels[place] for place in np.flatnonzero(row)] for row in flags]


def _cells(form):
    return lambda name, flags, labels: {name: [form(own) for own in _lists(flags, labels)]}


def _columns(heading, spelt=(0, 1)):
    def columns(name, values, labels):
        own = values if values.dtype.kind == "f" else np.array(spelt)[values]
        return {heading.format(name=name, label=label): own[:, place] for place, label in enumerate(labels)}

    return columns


def _pipeline(name, scores, labels):
    ranked = ([{"label": labels[place], "score": float(row[place])} for place in np.argsort(-row)] for row in scores)
    return {name: list(ranked)}


def _positions(name, values, labels):
    return {name: values.tolist()}


# Each gives the columns for a role's name, a table of rows by labels, and the labels.
SETS = {
    "lists": _cells(list),
    "printed lists": _cells(str),
    "printed sets": _cells(lambda own: str(set(own))),
    "printed tuples": _cells(lambda own: str(tuple(own))),
    "printed arrays": _cells(lambda own: str(np.array(own))),
    "JSON lists": _cells(json.dumps),
    "bars": _cells("|".join),
    "semicolons": _cells("; ".join),
    "commas": _cells(",".join),
    "spaces": _cells(" ".join),
    "indices": lambda name, flags, labels: {name: _lists(flags, range(len(labels)))},
    "lists of flags": _positions,
    "prefixed": _columns("{name}_{label}"),
    "suffixed": _columns("{label}_{name}"),
    "booleans": _columns("{name}.{label}", (False, True)),
    "yes and no": _columns("{name} {label}", ("No", "Yes")),
    "floats": _columns("{name}_{label}", (0.0, 1.0)),
}
SCORES = {
    "prefixed": _columns("{name}_{label}"),
    "suffixed": _columns("{label}_{name}"),
    "lists": _positions,
    "pipeline": _pipeline,
    "dicts": lambda name, scores, labels: {name: [json.dumps(dict(zip(labels, row, strict=True))) for row in scores]},
}


def save(columns, name, form):
    """A source in one of csv, jsonl, parquet and frame."""
    frame = pd.DataFrame(columns)
    if form == "frame":
        return frame
    path = f"{name}.{form}"
    if form == "csv":
        frame.to_csv(path, index=False)
    elif form == "parquet":
        frame.to_parquet(path)
    else:
        Path(path).write_text("".join(json.dumps(row) + "\n" for row in frame.to_dict("records")))
    return path


@dataclass(frozen=True)
class Tables:
    """A file for each model, with ids; each side in a layout of its own."""

    truth: str
    answers: str
    scores: str
    form: str
    has_truth_file: bool = False

    def __call__(self, truth, models, labels):
        ids = {"id": np.arange(len(truth)) * 3 + 7}
        actual, sources = SETS[self.truth]("y_true", truth, labels), {}
        for name, (answers, scores) in models.items():
            columns = ids | ({} if self.has_truth_file else actual)
            columns |= {} if answers is None else SETS[self.answers]("y_pred", answers, labels)
            columns |= {} if scores is None else SCORES[self.scores]("y_score", scores, labels)
            sources[name] = save(columns, name, self.form)
        options = {"truth": save(ids | actual, "truth", self.form)} if self.has_truth_file else {}
        if {self.truth, self.answers} & {"indices", "lists of flags"} or self.scores == "lists":
            options["class_names"] = labels
        return sources, options | {"multi_label": True}


def _bare(truth, models, labels):
    """The models list their rows and columns backwards."""
    ids, sources = {"id": np.arange(len(truth)) * 3 + 7}, {}
    for name, (answers, scores) in models.items():
        own = _columns("{label}")("", scores if answers is None else answers, labels)
        more = {} if answers is None or scores is None else SCORES["prefixed"]("proba", scores, labels)
        sources[name] = save(pd.DataFrame(ids | own | more).iloc[::-1, ::-1], name, "csv")
    return sources, {"truth": save(ids | _columns("{label}")("", truth, labels), "truth", "csv"), "multi_label": True}


def _arrays(convert):
    def layout(truth, models, labels):
        sources = {}
        for name, (answers, scores) in models.items():
            own = {"y_pred": None if answers is None else convert(answers), "y_score": scores}
            sources[name] = {key: values for key, values in own.items() if values is not None}
        return sources, {"truth": convert(truth), "class_names": labels, "multi_label": True}

    return layout


def _npz(truth, models, labels):
    sources, options = _arrays(np.asarray)(truth, models, labels)
    for name, arrays in sources.items():
        np.savez(name, **arrays)
    np.save("truth", truth)
    return {name: f"{name}.npz" for name in sources}, options | {"truth": "truth.npy"}


def _side_by_side(truth, models, labels):
    columns = SETS["prefixed"]("true", truth, labels)
    for name, (answers, scores) in models.items():
        columns |= {} if answers is None else SETS["prefixed"](f"{name}_pred", answers, labels)
        columns |= {} if scores is None else SCORES["prefixed"](f"proba_{name}", scores, labels)
    return {next(iter(models)): save(columns, "all", "csv")}, {"multi_label": True}


def _stacked(truth, models, labels):
    frames, options = Tables("bars", "lists", "prefixed", "frame")(truth, models, labels)
    together = pd.concat([frame.assign(model=name) for name, frame in frames.items()], ignore_index=True)
    return [save(together, "all", "parquet")], options | {"model_column": "model"}


LAYOUTS = {
    "lists in JSON": Tables("lists", "lists", "pipeline", "jsonl"),
    "lists in Parquet": Tables("lists", "lists", "lists", "parquet"),
    "lists in frames": Tables("lists", "lists", "pipeline", "frame", has_truth_file=True),
    "printed lists": Tables("printed lists", "printed sets", "pipeline", "csv"),
    "other printed lists": Tables("printed arrays", "printed tuples", "dicts", "csv"),
    "bars": Tables("bars", "bars", "prefixed", "csv"),
    "semicolons and commas": Tables("semicolons", "commas", "suffixed", "csv", has_truth_file=True),
    "commas beside a pipeline": Tables("lists", "commas", "pipeline", "jsonl"),
    "spaces": Tables("spaces", "spaces", "lists", "csv"),
    "indices": Tables("indices", "indices", "lists", "jsonl"),
    "lists of flags": Tables("lists of flags", "lists of flags", "lists", "csv"),
    "columns": Tables("prefixed", "prefixed", "prefixed", "csv"),
    "columns in Parquet": Tables("booleans", "floats", "prefixed", "parquet"),
    "suffixed columns": Tables("suffixed", "yes and no", "suffixed", "csv"),
    "columns against lists": Tables("prefixed", "JSON lists", "pipeline", "csv", has_truth_file=True),
    "lists against columns": Tables("lists", "booleans", "prefixed", "jsonl", has_truth_file=True),
    "bare columns": _bare,
    "arrays": _arrays(np.asarray),
    "sparse matrices": _arrays(sparse.csr_matrix),
    "npz": _npz,
    "side by side": _side_by_side,
    "stacked": _stacked,
}


def in_layout(layout, truth, models, labels=LABELS):
    """The sources and options for `compare` or `read_set`. Files are written to the working folder.

    `truth` is 0 and 1 as rows by labels. `models` gives each name its answers and scores in that shape; either may be
    None. The labels are single words in natural order, each with a case.
    """
    return LAYOUTS[layout](truth, models, list(labels))
