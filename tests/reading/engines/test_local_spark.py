"""A real Spark on loopback groups the rows. One test holds the session, since it takes seconds to start."""

import importlib.util
import os
import shutil
import sys

import pandas as pd
import pyarrow as pa
import pytest
from lazy_frames import ROWS, assert_true_to_rows, small_limit, two_models  # noqa: F401

import reportgen

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # starts sooner
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",  # on so few rows, planning and compiling take longer than the work
    "spark.sql.codegen.wholeStage": "false",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.sql.session.timeZone": "Asia/Tokyo",
}


@pytest.fixture
def spark(monkeypatch):
    if not (shutil.which("java") and importlib.util.find_spec("pyspark")):
        (pytest.fail if os.environ.get("CI") and sys.platform == "linux" else pytest.skip)("Spark is not installed")
    from pyspark.sql import SparkSession

    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    session = SparkSession.builder.master("local[1]").config(map=SETTINGS).getOrCreate()
    yield session
    session.stop()


@pytest.mark.usefixtures("small_limit")
def test_spark_groups_the_rows(spark):
    rows = two_models()
    rows.loc[:3, "score_new"] = [0, 1, 0.5, float("nan")]
    rows["time"] = pd.date_range("2026-03-01", periods=ROWS, freq="min", tz="Asia/Tokyo", unit="us")
    frame = spark.createDataFrame(pa.table({name: pa.array(rows[name], from_pandas=False) for name in rows}))
    report = reportgen.compare(frame, by="time", missing="drop")
    assert_true_to_rows(report, rows.dropna())
    days = rows.dropna().time.dt.strftime("%Y-%m-%d").value_counts().to_dict()
    assert {item.value: item.rows for item in report.results.slices} == days

    collected = reportgen.compare(frame.filter("id >= 1000 AND id < 1900"), by="time")
    assert {item.value: item.rows for item in collected.results.slices} == {"2026-03-01": 440, "2026-03-02": 460}
