"""What Inspect AI and lm-evaluation-harness really write (see logs/make.py), against the figures that they gave."""

import gzip
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import refusal, values, write
from sklearn.metrics import confusion_matrix

import reportgen
from reportgen.reading.formats.archives import read_zip_member

LOGS = Path(__file__).parent / "logs"
REPORTED = json.loads((LOGS / "reported.json").read_text())
TRUTH, ANSWERS = np.array(REPORTED["truth"]), np.array(REPORTED["answers"])


def content(name):
    return (LOGS / name).read_bytes() if name.endswith(".eval") else gzip.decompress((LOGS / f"{name}.gz").read_bytes())


def read(name, **options):
    return reportgen.compare(write(content(name), name), **options).results


def edited(name, change):
    log = json.loads(content(name))
    change(log)
    return write(json.dumps(log))


@pytest.mark.parametrize(
    ("name", "metric", "options"),
    [
        ("choice.json", "choice", {}),
        ("choice.eval", "choice", {}),
        ("epochs.eval", "choice", {}),
        ("words.json", "pattern", {"missing": "drop"}),
        ("words.json", "includes", {"missing": "drop", "predicted": "includes", "extract": "mention"}),
        ("words.json", "includes", {"missing": "drop", "predicted": "includes"}),
        ("mutual_info.jsonl", "acc,none", {}),
        ("filters.jsonl", "exact_match,strict", {"where": "filter=strict"}),
        ("filters.jsonl", "exact_match,flexible", {"where": "filter=flexible"}),
        ("indexed.jsonl", "exact_match,flexible", {}),
    ],
)
def test_the_accuracy_is_the_tools_own(name, metric, options):
    results = read(name, **options)
    assert values(results)["accuracy"] == pytest.approx(REPORTED[name][metric])
    assert (len(results.models), len(results.classes)) == (1, 3)


@pytest.mark.parametrize("name", ["mutual_info.jsonl", "indexed.jsonl"])
def test_wrong_answers_keep_their_class(name):
    assert read(name).models[0].matrix.counts == confusion_matrix(TRUTH, ANSWERS).tolist()


def test_epochs_are_runs_and_metadata_slices_but_is_no_score():
    results = read("epochs.eval", by="metadata.topic")
    assert (results.rows, len(results.models[0].runs), len(results.slices)) == (24, 2, 2)
    assert results.models[0].calibration is None


def test_logs_in_both_formats_are_paired_by_id():
    backwards = edited("choice.json", lambda log: log["samples"].reverse())
    results = reportgen.compare({"a": backwards, "b": LOGS / "choice.eval"}).results
    assert values(results, 0) == values(results, 1) and results.rows == 24


def test_an_older_archive_is_deflated():
    with zipfile.ZipFile(LOGS / "choice.eval") as new, zipfile.ZipFile("old.eval", "w", zipfile.ZIP_DEFLATED) as old:
        for name in new.namelist():
            old.writestr(name, read_zip_member(new, name))
    assert values(reportgen.compare("old.eval").results) == values(read("choice.json"))


def test_the_tools_verdict_stands_where_only_the_spelling_differs():
    def fail_first(log):
        log["samples"][0]["scores"]["choice"]["value"] = "I"

    results = reportgen.compare(edited("choice.json", fail_first)).results
    assert values(results)["accuracy"] == pytest.approx(REPORTED["choice.json"]["choice"] - 1 / 24)


@pytest.mark.parametrize("name", ["sums.json", "worked.jsonl", "aliases.jsonl", "last_word.jsonl"])
def test_a_task_without_classes_is_said_to_have_none(name):
    with refusal("the task has no classes") as caught:
        read(name)
    assert not caught.value.remedies


def test_each_filter_is_offered():
    with refusal("filters 'strict' and 'flexible'") as caught:
        read("filters.jsonl")
    assert caught.value.remedies == ({"where": ["filter=strict"]}, {"where": ["filter=flexible"]})


def test_a_sample_that_ended_in_an_error_is_missing():
    with refusal("--missing"):
        read("words.json")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda log: log.update(status="cancelled"), "did not finish.*--missing drop"),
        (lambda log: log.pop("samples"), "no scored samples"),
        (lambda log: log["samples"][3].update(target=["A", "B"]), "several right answers"),
        (lambda log: log["samples"][3]["scores"]["choice"].update(value="P"), "'P', which is neither right nor wrong"),
        (lambda log: log.update(samples=[1]), "cannot be read as a log"),
    ],
)
def test_a_log_that_cannot_be_judged(change, words):
    with refusal(words):
        reportgen.compare(edited("choice.json", change))


def test_a_damaged_log_and_the_harnesses_totals():
    whole = content("choice.eval")
    start = zipfile.ZipFile(io.BytesIO(whole)).getinfo("samples/3_epoch_1.json").header_offset + 300
    for damaged in (whole[:-99], whole[:start] + b"xx" + whole[start + 2 :], content("choice.json")[:9000]):
        with refusal("cannot be read"):
            reportgen.compare(write(damaged))
    with refusal("totals, and no case.*--log_samples"):
        reportgen.compare(write(json.dumps({"results": {"a": {}}, "configs": {"a": {}}, "n-shot": {"a": 0}}, indent=2)))


def test_a_wrong_sentence_counts_for_the_class_that_it_names():
    (model,) = read("words.json", predicted="includes", missing="drop").models
    assert model.matrix.counts == confusion_matrix(np.delete(TRUTH, 7), np.delete(ANSWERS, 7)).tolist()
