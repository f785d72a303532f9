"""The fingerprint follows the test set, and nothing else."""

import numpy as np
import pandas as pd
import pytest
from helpers import BREAST_CANCER

import reportgen

ROWS = 300
IDS = {
    "row numbers": lambda n: n,
    "integers": lambda n: 10**12 - 7 * n,
    "texts of one length": lambda n: f"case-{n:011}",
    "texts": lambda n: f"{'é/' * (n % 13)}x{n}",
}


def table(ids="integers", rows=ROWS):
    truth = np.random.default_rng(0).choice(["cat", "dog", "eel"], rows)
    answers = np.where(np.arange(rows) % 5, truth, "cat")
    return pd.DataFrame({"id": list(map(IDS[ids], range(rows))), "y_true": truth, "y_pred": answers})


def digests(sources, **options):
    results = reportgen.compare(sources, **options).results
    return results.fingerprint, results.landmark


@pytest.mark.parametrize("ids", IDS)
def test_the_same_set_has_one_fingerprint(ids):
    frame = table(ids)
    shuffled = frame.sample(frac=1, random_state=0)
    shuffled.to_csv("a.csv", index=False)
    frame.to_parquet("a.parquet")
    frame.astype(str).to_json("a.jsonl", orient="records", lines=True)
    frame.to_excel("a.xlsx", index=False)
    found = {digests(path) for path in ("a.csv", "a.parquet", "a.jsonl", "a.xlsx")} | {
        digests(frame.assign(id=" " + frame.id.astype(str))),
        digests(frame.assign(y_pred=frame.y_true), classes="eel,dog,cat"),
        digests({"a": frame, "b": shuffled}),
        digests({"a": frame.drop(columns="id"), "b": frame}),
        digests({"a": frame[10:], "b": shuffled}, missing="drop"),
        digests(pd.concat([shuffled.assign(run=1), frame.assign(run=2)])),
        digests(pd.concat([shuffled.assign(model="a"), frame.assign(model="b")]), model_column="model"),
        digests(shuffled.drop(columns="y_true"), truth=frame[["id", "y_true"]]),
    }
    assert found == {digests(frame)}


@pytest.mark.parametrize("ids", IDS)
def test_other_cases_or_labels_with_the_same_totals_have_another(ids):
    frame = table(ids)
    swapped, renamed = frame.copy(), frame.copy()
    rows = [frame.y_true.eq(label).idxmax() for label in ("cat", "dog")]
    swapped.loc[rows, "y_true"] = ["dog", "cat"]
    renamed.loc[7, "id"] = IDS[ids](ROWS + 7)
    prints = [digests(own)[0] for own in (frame, swapped, renamed)]
    assert len(set(prints)) == 3 and len({own.split("-")[0] for own in prints}) == 1


def test_every_block_of_a_large_set_counts():
    frame = table("texts", rows=70_000)
    assert digests(frame) == digests(frame[::-1]) != digests(frame.assign(id=[*frame.id[:-1], "other"]))


def test_without_ids_it_is_that_of_the_class_totals():
    frame = table().drop(columns="id")
    counts = frame.value_counts().reset_index(name="n")
    assert digests(frame)[0] == digests(frame[::-1])[0] == digests(counts, count="n")[0] != digests(frame[1:])[0]


def test_an_index_that_was_kept_from_a_larger_frame_is_an_id():
    frame = table().drop(columns="id")
    assert digests(frame.set_axis(np.arange(ROWS) * 3))[0] != digests(frame.set_axis(np.arange(ROWS) * 5))[0]


def test_it_is_the_same_in_every_release():
    """Saved reports hold these."""
    assert digests(BREAST_CANCER) == ("54ac30c42f2ae6d8-0c61a81948f8bc1d", "cb188271e355479a")
    assert digests(table("texts")) == ("9659e1c55ec886a9-0ea3359a0834122e", "0ea3359a0834122e")
