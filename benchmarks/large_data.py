"""Compares two models on 100 million rows through DuckDB: accuracy, time against the engine's own, and peak memory.

Usage: python benchmarks/large_data.py FILE.parquet [ROWS]. The file is written if it is not there, with the exact
figures beside it, which takes about 3 GB of memory. Each measurement has a process of its own.
"""

import json
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import parquet

MODELS = {"old": 0.9, "new": 0.6}  # the noise in each one's logit
BLOCK = 2_000_000
BINS_BY_HAND = (32, 256)  # to a logit; average precision needs about the second


def write_rows(path, rows):
    rng = np.random.default_rng(0)
    schema = pa.schema({"actual": pa.int8()} | {f"score_{name}": pa.float32() for name in MODELS})
    with parquet.ParquetWriter(path, schema, use_dictionary=["actual"]) as writer:
        for start in range(0, rows, BLOCK):
            actual = rng.random(min(BLOCK, rows - start)) < 0.1
            shared = rng.standard_normal(len(actual), "f4") + 2 * actual.astype("f4") - 3
            logits = (shared + noise * rng.standard_normal(len(actual), "f4") for noise in MODELS.values())
            writer.write(pa.table([actual.astype("i1"), *(1 / (1 + np.exp(-x)) for x in logits)], schema=schema))
    path.with_suffix(".json").write_text(json.dumps({name: exact_figures(path, name) for name in MODELS}))


def exact_figures(path, name):
    actual, scores = (column.to_numpy() for column in parquet.read_table(path, columns=["actual", f"score_{name}"]))
    pos, neg = (np.sort(scores[actual == code]).astype("f8") for code in (1, 0))
    below, up_to = (np.searchsorted(neg, pos, side) for side in ("left", "right"))
    found = len(pos) - np.searchsorted(pos, pos)
    return {
        "accuracy": ((pos >= 0.5).sum() + (neg < 0.5).sum()) / len(actual),
        "auc": (below + up_to).mean() / 2 / len(neg),
        "average_precision": (found / (found + len(neg) - below)).mean(),
        "log_loss": -(np.log(pos).sum() + np.log1p(-neg).sum()) / len(actual),
        "brier": (((1 - pos) ** 2).sum() + (neg**2).sum()) / len(actual),
    }


def group_by_hand(path, bins):
    keys = ", ".join(f"floor(ln(score_{name}::DOUBLE / (1 - score_{name})) * {bins}) AS {name}_bin" for name in MODELS)
    groups = duckdb.read_parquet(str(path)).query("rows", f"SELECT actual, {keys}, count(*) FROM rows GROUP BY ALL")
    return f"{len(groups.to_arrow_table()):,} groups"


def compare(path):
    import reportgen

    results = reportgen.compare(duckdb.read_parquet(str(path))).results
    exact = json.loads(path.with_suffix(".json").read_text())
    errors = {
        key: max(abs(results.model(name).metrics[key].value - exact[name][key]) for name in MODELS)
        for key in exact["old"]
    }
    account = [choice.text for choice in results.reading if choice.subject == "Grouping"]
    return "\n  ".join([*account, "Errors: " + ", ".join(f"{key} {error:.1e}" for key, error in errors.items())])


def measured(job, *arguments):
    duckdb.execute("SET enable_progress_bar = false")
    start, cpu = time.perf_counter(), time.process_time()
    text = job(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (
        f"{time.perf_counter() - start:.1f} s, {time.process_time() - cpu:.1f} s of CPU, {peak / 1e9:.2f} GB\n  {text}"
    )


def main(path, rows=100_000_000):
    path = Path(path)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        if not path.exists():
            pool.submit(write_rows, path, int(rows)).result()
        for bins in BINS_BY_HAND:
            print(f"GROUP BY with {bins} bins to a logit:", pool.submit(measured, group_by_hand, path, bins).result())
        print("reportgen.compare:", pool.submit(measured, compare, path).result())


if __name__ == "__main__":
    main(*sys.argv[1:])
