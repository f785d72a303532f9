"""A document records its inputs and options, and the recorded command makes it again."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from commands import posix_only
from helpers import BREAST_CANCER, ROOT, SAMPLES, random_models, refusal

import reportgen
from reportgen.reading.formats.digests import BackgroundDigests
from reportgen.report.provenance import command_line
from reportgen.version import __version__

FOLDER = Path("secret folder")


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def stored(frame, name):
    path = FOLDER / name
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False)
    return path


def assert_made_again(report, run):
    """Do as a reviewer does: find each file by its digest, give it the recorded name, and run the command."""
    provenance = report.results.provenance
    assert FOLDER.name not in json.dumps(report.to_dict())
    by_digest = {sha256(path): path for path in FOLDER.rglob("*.*")}
    for item in provenance.inputs:
        shutil.copy(by_digest[item.sha256], item.name)
    done = run(command_line(provenance).removeprefix("reportgen "), "-o", "again.json")
    assert done.exit_code == (0 if report.passed else 1), done.output
    again = reportgen.load("again.json")
    assert again.results.provenance == provenance
    assert {**again.to_dict(), "reading": None} == {**report.to_dict(), "reading": None}


def test_the_record_of_a_plain_run(breast_cancer):
    provenance = breast_cancer.results.provenance
    assert (provenance.version, provenance.options) == (__version__, ["--baseline", "knn", "--require", "recall>=0.95"])
    assert {item.name: item.sha256 for item in provenance.inputs} == {path.name: sha256(path) for path in BREAST_CANCER}


def test_python_values_become_a_command(run):
    frames = random_models(0, rows=200, digits=2)
    truth = frames["m0"][["id", "y_true"]].assign(
        site=["a, b", "c=d", "it's", "e"] * 50, plan=["x"] * 100 + ["y"] * 100
    )
    report = reportgen.compare(
        {name: stored(frame.drop(columns="y_true"), f"{name}/preds.csv") for name, frame in frames.items()},
        truth=stored(truth, "labels.csv"),
        where={"site": ["a, b", "c=d", "it's"]},
        class_names={"id2label": {0: "no, thanks", 1: "yes"}},
        positive="yes",
        threshold={"m1": 0.4},
        cost={"fp": 1, "fn": 2.5},
        by=iter(["site*plan"]),
        baseline="m0",
        max_drop={"recall[no, thanks]": 0.1},
        fact={"m0": {"ms": 3}, "m1": {"ms": 0.25}},
        fail_if_worse=True,
        pool=False,
    )
    assert [item.name for item in report.results.provenance.inputs] == ["preds.csv", "preds-2.csv", "labels.csv"]
    assert_made_again(report, run)


def test_runs_validation_and_class_names(run):
    first, second = random_models(1, rows=100, digits=3).values()
    stored(first, "runs/1.csv"), stored(second, "runs/2.csv")
    (FOLDER / "names.txt").write_text("cat\ndog\n")
    assert_made_again(reportgen.compare({"net": f"{FOLDER}/runs/*.csv"}, class_names=FOLDER / "names.txt"), run)
    validation = stored(random_models(2, digits=3)["m0"].drop(columns="id"), "valid.csv")
    report = reportgen.compare({"net": FOLDER / "runs/1.csv"}, tune_on={"net": validation}, tune_for="f1")
    assert [item.role for item in report.results.provenance.inputs] == ["predictions", "validation"]
    assert_made_again(report, run)


def test_suites_and_trends(run):
    shutil.copytree(SAMPLES / "weekly", FOLDER)
    log = reportgen.trend(FOLDER / "log.csv", truth=FOLDER / "labels.csv", over="date", positive="late", every="month")
    assert_made_again(log, run)
    for seed in (1, 2):
        reportgen.compare(random_models(seed, rows=50 * seed), no_id=True).save(FOLDER / f"set{seed}.json")
    saved = sorted(FOLDER.glob("*.json"))
    assert_made_again(reportgen.combine(saved, metric="accuracy"), run)
    assert_made_again(reportgen.trend(saved, metric="accuracy"), run)
    assert {item.kind for item in reportgen.combine(map(reportgen.load, saved)).results.provenance.inputs} == {"memory"}


def test_data_in_memory_is_named_and_not_recorded():
    frame = random_models(0)["m0"]
    report = reportgen.compare({"net": frame.y_pred}, truth=frame.y_true, weight=frame.id + 0.123, title="Mine")
    provenance = report.results.provenance
    assert (provenance.sources, provenance.options) == (["net=<net>"], ["--truth", "<truth>", "--weight", "<id>"])
    assert {(item.kind, item.sha256) for item in provenance.inputs} == {("memory", None)}


@posix_only
def test_a_pipe_has_the_digest_of_what_it_gave():
    content = random_models(0)["m0"].to_csv(index=False).encode()
    reader, writer = os.pipe()
    os.write(writer, content), os.close(writer)
    (item,) = reportgen.compare(f"/dev/fd/{reader}").results.provenance.inputs
    os.close(reader)
    assert (item.kind, item.sha256) == ("pipe", hashlib.sha256(content).hexdigest())


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="it needs sha256sum")
@posix_only
def test_a_folder_has_the_digest_that_the_manual_gives():
    random_models(0)["m0"].assign(site=["New York", "a-b", "a"] * 20).to_parquet("parts", partition_cols=["site"])
    Path("parts/.hidden").write_text("x")
    (command,) = re.findall(r"find -L .*", (ROOT / "docs/costs-and-context.md").read_text(encoding="utf-8"))
    printed = subprocess.check_output(command, shell=True, cwd="parts", text=True)
    (item,) = reportgen.compare("parts").results.provenance.inputs
    assert (item.name, item.kind, item.sha256) == ("parts", "folder", printed.split()[0])


def test_a_file_that_changes_gets_no_digest():
    path = stored(pd.DataFrame({"a": [1]}), "log.csv")
    with BackgroundDigests([path]) as digests:
        assert digests.of(path) == sha256(path)
        path.write_text("a\n1\n2\n")
        assert digests.of(path) is None


def test_a_saved_digest_must_be_one(breast_cancer):
    document = breast_cancer.to_dict()
    document["provenance"]["inputs"][0]["sha256"] = "<b>"
    Path("odd.json").write_text(json.dumps(document))
    with refusal("sha256"):
        reportgen.load("odd.json")
