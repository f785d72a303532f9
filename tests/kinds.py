"""A report of each kind, made once."""

import functools

import numpy as np
import pandas as pd
from helpers import BREAST_CANCER, DIGITS, ROOT, SAMPLES
from series import commits

import reportgen


def _sample(name, **options):
    return reportgen.compare(sorted((SAMPLES / name).glob("*.csv")), **options)


def _with_a_bad_slice():
    rng = np.random.default_rng(0)
    cases = pd.DataFrame({"y_true": rng.integers(0, 2, 2000), "site": rng.choice(["a", "b"], 2000)})
    cases["device"] = rng.choice(["phone", "tablet", "desk"], 2000)
    rates = {"old": 0.1, "new": 0.25 * (cases.site == "b") + 0.2 * (cases.device == "tablet")}
    models = {name: cases.assign(y_pred=cases.y_true ^ (rng.random(2000) < rate)) for name, rate in rates.items()}
    return reportgen.compare(models, baseline="old", by="site", find_slices=True, fail_if_worse=True)


MAKERS = {
    "binary": lambda: reportgen.compare(BREAST_CANCER, baseline="knn", require="recall>=0.95", cost="fp=1,fn=5"),
    "multiclass": lambda: reportgen.compare(DIGITS),
    "ordinal": lambda: _sample("grades", ordinal=True),
    "multilabel": lambda: _sample("tags"),
    "runs": lambda: _sample("runs"),
    "folds": lambda: _sample("folds"),
    "slices": _with_a_bad_slice,
    "cut-offs": lambda: reportgen.compare(SAMPLES / "fraud/test.csv", positive="fraud", metric="recall@fpr:1%"),
    "suite": lambda: reportgen.combine({own: made(own) for own in ("multilabel", "multiclass", "binary")}, metric="f1"),
    "trend": lambda: reportgen.trend(commits(200, 100, 101)),
    **{path.stem: functools.partial(reportgen.load, path) for path in sorted((ROOT / "tests/saved").glob("*.json"))},
}


@functools.cache
def made(kind):
    return MAKERS[kind]()
