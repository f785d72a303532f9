"""No text or list of a saved report is without a bound."""

import json
from pathlib import Path

import msgspec
from helpers import ROOT, refusal, write

import reportgen
from reportgen.reading.formats.sources import MAX_MODELS
from reportgen.reading.tables.values import MAX_CLASSES
from reportgen.results import bounds, overviews, records

SAVED = sorted((ROOT / "tests/saved").glob("format-1*.json"))


def places(value, path=()):
    """The path of every text and list, through the first item of each list."""
    if isinstance(value, str) or (isinstance(value, list) and value):
        yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value[:1])):
            yield from places(value[key], (*path, key))


def test_every_text_and_list_of_the_summary_has_a_bound():
    stored = json.loads(SAVED[0].read_bytes())
    summary = {key: stored[key] for key in ("title", "date", "notes", "findings", "worked", "verdict", "reading")}
    paths = list(places(summary))
    assert len(paths) > 20
    for *parents, last in paths:
        changed = node = json.loads(SAVED[0].read_bytes())
        for key in parents:
            node = node[key]
        node[last] = (node[last][:1] or "x") * (bounds.MAX_ITEMS + 1)
        with refusal(r"larger than a report may be: .* has 100,001 "):
            reportgen.load(write(json.dumps(changed), "r.json"))


def test_a_record_that_is_added_later_is_bounded_too(breast_cancer):
    class Later(records.Record, frozen=True):
        pairs: list[tuple[int, str]] = []  # noqa: RUF012
        named: dict[str, list[float]] = {}  # noqa: RUF012

    def excess(record):
        return bounds.first_excess(msgspec.structs.replace(breast_cancer.results, gate=record))

    long = "x" * (bounds.MAX_TEXT_LENGTH + 1)
    assert excess(Later([(1, "a")], {"a": [0.5]})) is None
    assert excess(Later([(1, "a"), (2, long)])).startswith("'pairs' has 100,001 characters")
    assert excess(Later(named={long: []})).startswith("'named' has 100,001 characters")
    assert excess(Later(named={"a": [0.5] * 1_000_000})).startswith("'named' has 1,000,000 items")
    assert excess(Later(named={"a": [0.5, -1e308]})) == "'named' has a number beyond 1e+300"
    assert excess(records.CutOff(1e308, 1, 1, 1, 1, {})) is None


def test_a_chart_for_each_of_many_columns_is_refused(breast_cancer):
    slices = [records.Slice(f"column {number}", "a", 5, [], []) for number in range(201)]
    assert "201 columns" in bounds.first_excess(msgspec.structs.replace(breast_cancer.results, slices=slices))


def test_the_bounds_name_real_fields_and_admit_what_reading_does():
    for record, field in (key.split(".") for key in bounds.TEXT_LIMITS | bounds.LIST_LIMITS):
        assert field in (vars(records) | vars(overviews))[record].__struct_fields__
    assert bounds.LIST_LIMITS["Results.models"] >= MAX_MODELS and bounds.LIST_LIMITS["Results.classes"] >= MAX_CLASSES


def test_what_would_not_open_is_not_written():
    table = {"y_true": [0, 1], "y_pred": [0, 1]}
    reportgen.compare({"x" * bounds.MAX_NAME_LENGTH: table}).save("r.json")
    assert len(reportgen.load("r.json").verdict.leader) == bounds.MAX_NAME_LENGTH
    with refusal("too large to save: 'name' has 10,001 characters"):
        reportgen.compare({"x" * (bounds.MAX_NAME_LENGTH + 1): table}).save("long.json")
    assert not Path("long.json").exists()


def test_the_largest_logo_opens(breast_cancer):
    breast_cancer.save("r.json", logo=write(b"\x89PNG".ljust(1_000_000), "logo.png"))
    assert len(reportgen.load("r.json").results.logo) > 1_333_000
