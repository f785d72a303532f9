"""A suite refuses sets that overlap, by a sketch from which no id can be read."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from helpers import refusal

import reportgen
from reportgen.reading.rows.fingerprint import BITS, _mixed
from reportgen.results.records import SKETCH_DIGITS
from reportgen.statistics import across_reports

IDS = {
    "numbers": lambda rows: rows,
    "large numbers": lambda rows: 10**12 + 7919 * rows,
    "counters": lambda rows: [f"row_{row}" for row in rows],
    "hashes": lambda rows: [hashlib.sha256(str(row).encode()).hexdigest()[:16] for row in rows],
    "none": None,
}


def cases(seed, rows, ids="numbers", shares=(0.5, 0.5), start=0, truth=None):
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(shares), rows, p=shares) if truth is None else truth
    answers = {f"pred_{name}": np.where(rng.random(rows) < 0.9, truth, (truth + 1) % len(shares)) for name in "ab"}
    frame = pd.DataFrame({"y_true": truth, **answers, "part": rng.choice(["x", "y", "z"], rows)})
    return frame.assign(id=IDS[ids](start + np.arange(rows))) if IDS[ids] else frame


def report(frame, **options):
    return reportgen.compare(frame, metric="accuracy", **options)


@pytest.mark.parametrize("ids", IDS)
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.85, 0.15), (0.2,) * 5])
def test_a_set_and_its_subsets_are_refused_by_name_and_its_parts_are_not(ids, shares):
    frame = cases(0, 3000, ids, shares)
    whole, x, y = report(frame), report(frame, where="part=x"), report(frame, where="part=y")
    with refusal("^chat shares cases with all and news shares cases with all. "):
        reportgen.combine({"all": whole, "chat": x, "news": y})
    assert not [note for note in reportgen.combine([x, y]).results.notes if "share" in note]


@pytest.mark.parametrize("ids", ["numbers", "counters", "hashes"])
def test_sets_that_share_half_their_cases_in_another_order_and_format(ids):
    frame = cases(0, 1500, ids)
    frame[500:].sample(frac=1, random_state=0).to_csv("later.csv", index=False)
    report("later.csv").save("later.json")
    first, later = report(frame[:1000]), reportgen.load("later.json")
    assert across_reports.sketch_correlation(first.results.sketch, later.results.sketch) == pytest.approx(0.5, abs=0.1)
    with refusal("later.json shares cases with first"):
        reportgen.combine({"first": first, "second": "later.json"})
    assert len(reportgen.combine([first, report("later.csv", no_id=True)]).results.sets) == 2


@pytest.mark.parametrize("ids", ["numbers", "counters", "none"])
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.97, 0.03), (0.6, 0.3, 0.1)])
def test_sets_that_only_number_their_rows_alike_do_not_overlap(ids, shares):
    reports = [report(cases(seed, rows, ids, shares)) for seed, rows in enumerate([1000, 1001, 300, 4000, 2500, 60])]
    assert not [note for note in reportgen.combine(reports).results.notes if "share" in note]


@pytest.mark.parametrize("ids", ["numbers", "counters"])
@pytest.mark.parametrize("truth", [lambda row: row // 400 % 2, lambda row: row % 2], ids=["sorted", "in turns"])
def test_regular_labels_on_numbered_rows_prove_nothing(ids, truth):
    frames = [
        cases(rows, rows, ids, truth=truth(np.arange(rows))).sample(frac=1, random_state=0) for rows in (700, 800)
    ]
    assert any("may share cases" in note for note in reportgen.combine(list(map(report, frames))).results.notes)


@pytest.mark.parametrize("rows", [300, 3000, 30_000])
@pytest.mark.parametrize("shift", [0.7, 1.2, 3])
def test_sets_that_were_numbered_in_the_order_of_a_score_are_not_refused(rows, shift):
    def ranked(seed):
        rng = np.random.default_rng(seed)
        truth = rng.integers(0, 2, rows + seed)
        return cases(seed, len(truth), truth=truth[np.argsort(rng.normal(shift * truth))])

    assert len(reportgen.combine([report(ranked(seed)) for seed in range(4)]).results.sets) == 4


def test_a_subset_shows_although_neighbours_often_share_their_label():
    truth = np.random.default_rng(0).integers(0, 2, 1500).repeat(2)
    frame = cases(0, 3000, "counters", truth=truth)
    with refusal("shares cases with"):
        reportgen.combine([report(frame, pool=True), report(frame, where="part!=x", pool=True)])


def test_a_subset_of_a_sorted_set_shows_by_the_gaps_in_its_numbers():
    frame = cases(0, 3000, truth=np.arange(3000) // 1500)
    with refusal("shares cases with"):
        reportgen.combine([report(frame), report(frame, where="part=x")])


@pytest.mark.parametrize("rows", [40, 200, 1000])
def test_no_id_can_be_read_back(rows):
    """Someone knows that every case's id is under 20 times their number, and tries each id against the sketch."""
    rng = np.random.default_rng(rows)
    ids, truth = rng.choice(20 * rows, rows, replace=False), rng.integers(0, 2, rows)
    sums = np.array(
        [
            SKETCH_DIGITS.index(digit) - 12
            for digit in report(cases(0, rows, truth=truth).assign(id=ids)).results.sketch.sums
        ]
    )
    sign, cell = np.divmod(_mixed(np.arange(20 * rows, dtype=np.uint64)) >> np.uint64(63 - BITS), 1 << BITS)
    evidence = sums[cell % len(sums)] * (1 - 2 * sign.astype(int))
    assert abs(evidence[ids] @ (truth - 0.5)) > rows / 2  # so this is the right way to try
    assert np.isin(np.argsort(-np.abs(evidence), kind="stable")[: rows // 2], ids).mean() < 0.3


def test_the_sketch_is_stored_data():
    frame = cases(0, 40, truth=np.arange(40) ** 2 % 7 % 2)
    assert report(frame).results.sketch.sums == report(frame[::-1]).results.sketch.sums == "jmktlqnjjiljokko"


def test_a_damaged_sketch_is_refused():
    stored = report(cases(0, 100)).to_dict()
    with open("r.json", "w") as file:  # noqa: PTH123
        json.dump(stored | {"sketch": stored["sketch"] | {"sums": "?" * 32}}, file)
    with refusal("damaged"):
        reportgen.load("r.json")
