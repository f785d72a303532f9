"""Reports with exactly chosen figures, for suites and trends."""

import zlib

import numpy as np

import reportgen


def truth_of(name, rows):
    """Balanced, with ids and an order of its own."""
    seed = zlib.crc32(name.encode())
    return {"id": seed + np.arange(rows), "y_true": np.random.default_rng(seed).permutation(rows) % 2}


def with_mistakes(truth, wrong):
    """`wrong` is the number of rows that the model gets wrong, from the first on, or a range of them."""
    is_wrong = np.isin(np.arange(len(truth["y_true"])), range(wrong) if isinstance(wrong, int) else wrong)
    return truth | {"y_pred": truth["y_true"] ^ is_wrong}


def report_on(name, models, rows=400, **options):
    return reportgen.compare({own: with_mistakes(truth_of(name, rows), n) for own, n in models.items()}, **options)


def saved_set(name, models, **options):
    report_on(name, models, **options).save(f"{name}.json")
    return f"{name}.json"


def commits(*mistakes, on="test", first=0, rows=1000, **options):
    """A tagged report for each number of mistakes of the model m, or for each dict of them by model."""
    models = (own if isinstance(own, dict) else {"m": own} for own in mistakes)
    return [report_on(on, own, rows, tag=f"v{place}", **options) for place, own in enumerate(models, first)]
