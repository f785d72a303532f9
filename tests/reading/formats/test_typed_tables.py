"""Arrow's less common types, and tables that are stored in parts."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import as_csv, assert_reads_as, one_model, refusal, write
from pyarrow import parquet

import reportgen

FRAME, SCORES = one_model()
ROWS = len(FRAME)
IDS = [uuid.UUID(bytes=np.random.default_rng(row).bytes(16)) for row in range(ROWS)]
MONTHS = pd.PeriodIndex(["2020-01", "2020-02", "2020-03"] * 50, freq="M")


def with_column(name, values):
    return pa.table(FRAME).append_column(name, values)


def saved(table, name="m.parquet"):
    parquet.write_table(table, name)
    return name


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16)], ids=str)
def test_uuids_match_their_text(kind):
    table = with_column("id", pa.array([key.bytes for key in IDS], kind))
    text = write(as_csv(FRAME.assign(id=IDS)[::-1]))
    results = reportgen.compare({"a": saved(table), "b": text, "c": FRAME.assign(id=IDS)}, errors="e.csv").results
    assert_reads_as(results, FRAME, model=1)
    assert set(pd.read_csv("e.csv").id) == {str(IDS[row]) for row in FRAME.index[FRAME.y_true != FRAME.y_pred]}


UNUSED = {
    "uuid": lambda: pa.array([IDS[row % 3].bytes if row else None for row in range(ROWS)], pa.uuid()),
    "json": lambda: pa.array(['{"a": 1}'] * ROWS, pa.json_()),
    "bool8": lambda: pa.array([1, 0] * 75, pa.bool8()),
    "tensor": lambda: pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((ROWS, 2, 2))),
    "interval": lambda: pa.array(pd.arrays.IntervalArray.from_breaks(range(ROWS + 1))),
    "bytes": lambda: pa.array([b"\xff" + bytes([row]) for row in range(ROWS)]),
    "map": lambda: pa.array([[("a", 1)]] * ROWS, pa.map_(pa.string(), pa.int8())),
    "year 0": lambda: pa.array([-719_600] * ROWS, pa.date32()),
    "nanoseconds": lambda: pa.array(range(ROWS), pa.time64("ns")),
    "tags": lambda: pa.array([["red", "big"]] * ROWS),
    "nothing": lambda: pa.nulls(ROWS),
}


@pytest.mark.parametrize("kind", UNUSED)
@pytest.mark.parametrize("name", ["extra", "topics"])
def test_a_column_with_no_role_stops_nothing(kind, name):
    table = with_column(name, UNUSED[kind]())
    results = reportgen.compare({"a": table, "b": saved(table)}, find_slices=True).results
    assert len(results.models) == 2
    assert_reads_as(results, FRAME)


def test_unused_images_and_tokens():
    crops = [np.zeros((2, row % 3 + 1)) for row in range(ROWS)]
    assert_reads_as(reportgen.compare(FRAME.assign(crop=crops, site="a")).results, FRAME)
    tokens = {"tokens": [["The", "end"]] * ROWS, "logprobs": [[-0.5, -1.5]] * ROWS}
    assert_reads_as(reportgen.compare({**FRAME, "images": np.zeros((ROWS, 2, 2, 3))}).results, FRAME)
    assert_reads_as(reportgen.compare({**FRAME, **tokens}, no_scores=True).results, FRAME)


@pytest.mark.parametrize(("kind", "words"), [("map", "nested fields"), ("tags", "lists"), ("bytes", "binary data")])
def test_a_refusal_names_no_type_of_arrow(kind, words):
    with refusal(f"column 'extra' holds {words}, where"):
        reportgen.compare(with_column("extra", UNUSED[kind]()), group="extra")


def test_two_columns_of_one_name_are_told_apart():
    with refusal("more than one column is named 'y_pred', and they differ"):
        reportgen.compare(saved(with_column("y_pred", pa.array(FRAME.y_true))))


def test_months_by_period():
    frame = FRAME.assign(month=MONTHS)
    frame.to_parquet("m.parquet")
    for source in (frame, frame.astype({"month": "category"}), pa.table(frame), "m.parquet"):
        assert [item.value for item in reportgen.compare(source, by="month").results.slices] == [*map(str, MONTHS[:3])]
    # In a process that has not imported pandas, Arrow does not know the type.
    code = "import reportgen; print(reportgen.compare('m.parquet', where='month>=2020-02').results.rows)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "100\n"


def delta_table(features=None, settings=None, **details):
    """Three commits, in the form of Delta's protocol: an overwritten part, then two with `site` in the log alone."""
    Path("m/_delta_log").mkdir(parents=True)
    FRAME.assign(y_pred=0).to_parquet("m/old.parquet")
    FRAME[:50].to_parquet("m/a.parquet")
    FRAME[50:].assign(channel="web").to_parquet("m/b.parquet")
    protocol = {"minReaderVersion": 3, "readerFeatures": features} if features else {"minReaderVersion": 1}
    commits = [
        [{"protocol": protocol}, {"metaData": {"configuration": {}}}, {"add": {"path": "old.parquet"}}],
        [{"remove": {"path": "old.parquet"}}, {"add": {"path": "a.parquet", "partitionValues": {"site": "007"}}}],
        [{"metaData": {"configuration": settings}}, {"add": {"path": "b.parquet", "partitionValues": {}, **details}}],
    ]
    for version, actions in enumerate(commits):
        write("\n".join(map(json.dumps, actions)), f"m/_delta_log/{version:020}.json")
    return "m"


@pytest.mark.parametrize("features", [None, ["timestampNtz", "deletionVectors", "columnMapping"]])
def test_a_delta_table_keeps_its_later_columns_and_its_partitions(features):
    results = reportgen.compare(delta_table(features), by=["channel", "site"]).results
    assert_reads_as(results, FRAME)
    slices = [(item.value, item.rows) for item in results.slices]
    assert slices == [("web", 100), ("(empty)", 50), ("007", 50), ("(empty)", 100)]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"features": ["catalogManaged"]}, "the feature 'catalogManaged'"),
        ({"settings": {"delta.columnMapping.mode": "name"}}, "column mapping"),
        ({"deletionVector": {"cardinality": 2}}, "deletion vectors"),
    ],
)
def test_a_delta_table_that_cannot_be_read_whole(table, words):
    with refusal(f"Delta table with {words}"):
        reportgen.compare(delta_table(**table))
