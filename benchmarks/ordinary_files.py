"""How often valid, ordinary prediction files are refused or misread, with no option but --truth.

    python benchmarks/ordinary_files.py --files 3000 --seed 0

Each seed gives one test set, saved in one way. Its figures are checked against scikit-learn's.
"""

import argparse
import contextlib
import tempfile
import uuid
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from sklearn import metrics

import reportgen

WORDS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "ibis", "jay"]
HEADINGS = [
    ("y_true", "y_pred"),
    ("label", "prediction"),
    ("actual", "predicted"),
    ("target", "pred"),
    ("gold", "pred"),
]


def among(*values, p=None):
    return lambda rng, rows: np.array(values, object)[rng.choice(len(values), rows, p=p)]


def integers(low, high):
    return lambda rng, rows: rng.integers(low, high, rows)


def lists(make):
    return lambda rng, rows: [make(rng) for _ in range(rows)]


def times(rng, rows):
    """A log in which some events share a second."""
    return (pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.poisson(2.5, rows).cumsum(), "s")).astype(str)


FEATURES = {
    "age": integers(18, 90),
    "sex": among("f", "m"),
    "site": lambda rng, rows: np.char.add("site ", (np.arange(rows) * rng.integers(2, 6) // rows).astype(str)),
    "shift": lambda rng, rows: np.arange(rows) % rng.integers(2, 4),
    "amount": lambda rng, rows: rng.lognormal(4, 1, rows).round(2),
    "time": times,
    "day": lambda rng, rows: (np.datetime64("2026-01-01") + np.sort(rng.integers(0, 40, rows)).astype("m8[D]")).astype(
        str
    ),
    "text": lambda rng, rows: [f'Case {key}: "fine", I said;\nor not' for key in rng.integers(0, 20 * rows, rows)],
    "city": lambda rng, rows: np.char.add("Town ", rng.zipf(1.3, rows).astype(str)),
    "product_id": lambda rng, rows: rng.integers(0, rows // 3, rows),
    "comment": among("", "late", "n/a", p=[0.9, 0.05, 0.05]),
    "note; optional": among("x", "y"),
    "tags": lists(lambda rng: rng.choice(["red", "big", "new"], rng.integers(0, 3), replace=False).tolist()),
    "topics": lists(lambda rng: rng.choice(["tax", "law", "art"], 2, replace=False).tolist()),
    "embedding": lists(lambda rng: rng.normal(size=4).round(5).tolist()),
    "is_new": among(True, False),
    "valid": among(0, 1),
    # These are named like something that has a role.
    "department": among("training", "dev", "test", "legal", "sales"),
    "vehicle": among("train", "bus", "car"),
    "fold": lambda rng, rows: rng.lognormal(0, 0.5, rows).round(2),
    "Fold": among("alpha", "beta", "barrel", p=[0.7, 0.25, 0.05]),
    "model": among("Golf", "Polo", "Passat"),
    "method": among("card", "cash", p=[0.7, 0.3]),
    "variant": among("A", "B"),
    "run": integers(100, 108),
    "repeat": among(0, 1, p=[0.8, 0.2]),
    "stage": among("I", "II", "III", "IV"),
    "role": among("nurse", "doctor", "admin"),
    "dataset": among("news", "forum"),
    "count": lambda rng, rows: rng.poisson(3, rows),
    "size": integers(1, 200),
    "weight": lambda rng, rows: rng.normal(70, 10, rows).round(1),
    "credit_score": integers(300, 850),
    "target_market": among("EU", "US"),
    "class_size": integers(10, 35),
    "p_value": lambda rng, rows: rng.random(rows).round(4),
}
IDS = {
    "id": lambda rng, rows: np.arange(rows) + rng.choice([0, 1, 1000]),
    "sample_id": lambda rng, rows: [f"s{key}" for key in rng.permutation(10 * rows)[:rows]],
    "uuid": lambda rng, rows: [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(rows)],
    "filename": lambda rng, rows: [f"img_{row:05}.png" for row in range(rows)],
}
FORMATS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "indexed.csv": lambda frame, path: frame.to_csv(path),
    "european.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, double_precision=15),
}


class Saved(NamedTuple):
    sources: list[str]
    truth_file: str | None
    actual: np.ndarray
    models: list[tuple[np.ndarray, np.ndarray | None]]  # answers, and probabilities where the files hold them


def pick(rng, choices):
    return list(choices)[rng.integers(len(choices))]


def draw_cases(rng):
    """Return the truth and the features, as sampled at random, in strata, or class by class."""
    classes = pick(rng, [2, 2, 2, 3, 3, 5, 10, 40])
    rows = max(pick(rng, [24, 50, 100, 120, 200, 333, 600, 1000, 3000]), 6 * classes)
    design = pick(rng, ["random", "random", "rare", "balanced", "in turns", "strata"])
    if design == "strata":
        sizes = rng.integers(1, 4, classes) * max(rows // classes // 40, 1) * 5 if rng.random() < 0.5 else 12
        cell = np.repeat(np.arange(classes), sizes)
        cases = pd.DataFrame({"region": np.repeat([*"NNSS"], len(cell)), "band": np.repeat([*"abab"], len(cell))})
        cases["truth"] = np.tile(cell, 4)
    elif design in ("balanced", "in turns"):
        cases = pd.DataFrame({"truth": np.arange(rows) % classes})
        cases = cases if design == "in turns" else cases.sample(frac=1, random_state=rng, ignore_index=True)
    else:
        drawn = rng.choice(classes, rows - 2 * classes, p=rng.dirichlet(np.full(classes, 1 if design == "rare" else 9)))
        cases = pd.DataFrame({"truth": rng.permutation(np.r_[:classes, :classes, drawn])})
    for name in rng.choice(list(FEATURES), rng.integers(0, 7), replace=False):
        cases[str(name)] = FEATURES[name](rng, len(cases))
    sortable = [name for name in ("truth", "age", "sex", "city", "amount", "region") if name in cases]
    if (order := rng.random()) < 0.35:
        cases = cases.sort_values(list(rng.permutation(sortable)[:2]), kind="stable", ignore_index=True)
    elif order < 0.5:
        cases = cases.sample(frac=1, random_state=rng, ignore_index=True)
    return cases.pop("truth").to_numpy(), cases


def class_names(rng, classes):
    choices = [
        range(classes),
        range(1, classes + 1),
        [f"{WORDS[code % 10]}{code // 10 or ''}" for code in range(classes)],
    ]
    return np.array(pick(rng, choices + [["no", "yes"], [False, True], ["ham", "spam"]] * (classes == 2)))


def model_columns(answers, scores, names, heading, kind):
    columns = {heading: names[answers]}
    if kind == "lone":
        return columns | {"score": scores[:, 1]}
    if kind == "confidence":
        return columns | {"confidence": scores.max(axis=1)}
    return columns | {f"proba_{name}": scores[:, code] for code, name in enumerate(names) if kind == "for each class"}


def save_test_set(seed):
    """Write one test set's files to the current folder."""
    rng = np.random.default_rng(seed)
    actual, cases = draw_cases(rng)
    names = class_names(rng, int(actual.max()) + 1)
    has_ids = rng.random() < 0.5
    if has_ids:
        cases.insert(0, key := pick(rng, IDS), IDS[key](rng, len(cases)))
    (truth_heading, heading), suffix = pick(rng, HEADINGS), pick(rng, FORMATS)
    kind = pick(rng, ["none", "lone" if len(names) == 2 else "confidence", "for each class"])
    digits, difficulty = pick(rng, [3, 6, 15]), rng.normal(size=(len(actual), len(names)))
    models, tables = [], []
    for _ in range(rng.integers(1, 4)):
        skill = rng.uniform(0.3, 3) * np.eye(len(names))[actual]
        scores = special.softmax(difficulty + 0.6 * rng.normal(size=skill.shape) + skill, axis=1)
        answers, scores = scores.argmax(axis=1), scores.round(digits)
        models.append((answers, scores if kind in ("lone", "for each class") else None))
        tables.append(pd.DataFrame(model_columns(answers, scores, names, heading, kind)))

    def save(frame, stem):
        FORMATS[suffix](frame, path := f"{stem}.{suffix}")
        return path

    labelled, layout = (
        cases.assign(**{truth_heading: names[actual]}),
        pick(rng, ["files", "side by side", "truth file"]),
    )
    if layout == "side by side":
        frame = pd.concat([labelled, *(table.add_prefix(f"m{place}_") for place, table in enumerate(tables))], axis=1)
        return Saved([save(frame, "all")], None, actual, models)
    beside = labelled if layout == "files" else cases.iloc[:, : int(has_ids)]
    frames = [pd.concat([beside, table], axis=1) for table in tables]
    if has_ids and rng.random() < 0.5:
        frames = [frame.sample(frac=1, random_state=rng, ignore_index=True) for frame in frames]
    sources = [save(frame, f"m{place}") for place, frame in enumerate(frames)]
    return Saved(sources, save(labelled, "truth") if layout == "truth file" else None, actual, models)


def misreading(saved, results):
    """Return what differs from scikit-learn's figures, if anything does."""
    if (results.rows, len(results.models)) != (len(saved.actual), len(saved.models)):
        return f"{results.rows} rows and {len(results.models)} models"
    for model, (answers, scores) in zip(results.models, saved.models, strict=True):
        if model.folds or model.runs:
            return "folds or runs"
        wanted = {"accuracy": metrics.accuracy_score(saved.actual, answers), "auc": None}
        if scores is not None:
            codes = [1] if scores.shape[1] == 2 else range(scores.shape[1])
            wanted["auc"] = np.mean([metrics.roc_auc_score(saved.actual == code, scores[:, code]) for code in codes])
        for key, value in wanted.items():
            read = model.metrics[key].value if key in model.metrics else None
            if (read is None) != (value is None) or (value is not None and abs(read - value) > 1e-6):
                return f"{key} is {read}, not {value}"
    return None


def outcome(seed):
    """Return "right", "refused" or "misread", and the details."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        saved = save_test_set(seed)
        try:
            results = reportgen.compare([*map(Path, saved.sources)], truth=saved.truth_file).results
        except reportgen.InputError as error:
            return "refused", error.for_shell
    return ("misread", fault) if (fault := misreading(saved, results)) else ("right", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0, help="the first of the seeds")
    arguments, tally = parser.parse_args(), Counter()
    for seed in range(arguments.seed, arguments.seed + arguments.files):
        verdict, details = outcome(seed)
        tally[verdict] += 1
        if details:
            print(f"{seed}: {verdict}: {details}", flush=True)
    print(", ".join(f"{tally[verdict]:,} {verdict}" for verdict in ("right", "refused", "misread")))
