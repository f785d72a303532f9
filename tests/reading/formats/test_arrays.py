"""Arrays and tensors, in memory and on disk; archives; folders; and input that would take all the memory."""

import io
import json
import pickle
import subprocess
import sys
import zipfile
from collections import namedtuple
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from commands import posix_only
from helpers import as_csv, assert_reads_as, compare_text, one_model, refusal, values, write
from pyarrow import feather
from tensors import Tensor

import reportgen

FRAME, SCORES = one_model()
TRUTH, LOGITS = FRAME.y_true.to_numpy(), np.log(SCORES) + 2


Output = namedtuple("PredictionOutput", "predictions label_ids metrics")


def saved(name, *array, **arrays):
    (np.save if array else np.savez_compressed)(name, *array, **arrays)
    return name


def zipped(**files):
    with zipfile.ZipFile("m.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return "m.zip"


def as_feather(frame):
    feather.write_feather(frame, "m.feather")
    return "m.feather"


WIDE = FRAME.assign(**{f"p{code}": SCORES[:, code] for code in range(3)})
SOURCES = {
    "npy": lambda: (saved("m.npy", np.asfortranarray(LOGITS.astype(">f4"))), saved("y.npy", TRUTH.astype(np.uint8))),
    "npz": lambda: (saved("m.npz", logits=LOGITS, labels=TRUTH, epoch=3, paths=np.array([{}] * 150)), None),
    "npz of one array": lambda: (saved("m.npz", arr_0=LOGITS), TRUTH.tolist()),
    "feather": lambda: (as_feather(WIDE), None),
    "zip": lambda: (zipped(**{"out/m.csv": as_csv(WIDE), "__MACOSX/out/._m.csv": "x"}), None),
    "tensors": lambda: ({"m": Tensor(LOGITS, is_half=True)}, Tensor(TRUTH)),
    "a tensor alone": lambda: (Tensor(LOGITS), Tensor(TRUTH[:, None])),
    "a tensor for each case": lambda: ({"y_true": list(Tensor(TRUTH)), "logits": list(Tensor(LOGITS))}, None),
    "a tensor for each batch": lambda: ([Tensor(LOGITS[:64]), Tensor(LOGITS[64:])], TRUTH),
    "tensors in a frame": lambda: (WIDE.assign(y_true=np.fromiter(Tensor(TRUTH), object)), None),
    "printed tensors": lambda: (
        {
            "y_true": [f"tensor({y}, device='cuda:0')" for y in TRUTH],
            "logits": [f"tensor({row}, grad_fn=<SelectBackward0>)" for row in LOGITS.tolist()],
        },
        None,
    ),
    "a prediction output": lambda: (Output(LOGITS, TRUTH, {"loss": 0.3}), None),
    "one with hidden states": lambda: ({"m": Output((LOGITS, np.zeros((150, 2, 2))), TRUTH, None)}, None),
    "lists": lambda: (SCORES.tolist(), tuple(TRUTH)),
    "log-probabilities": lambda: ({"y_true": TRUTH, "log_probs": np.log(SCORES)}, None),
    "logits as scores": lambda: ({"y_true": TRUTH} | {f"score_{c}": LOGITS[:, c] for c in range(3)}, None),
}


@pytest.mark.parametrize("form", SOURCES)
def test_what_deep_learning_users_save(form):
    source, truth = SOURCES[form]()
    results = reportgen.compare(source, truth=truth).results
    assert results.classes == ["0", "1", "2"] and len(results.models) == 1
    assert_reads_as(results, FRAME, SCORES)


def test_a_list_of_answers_is_one_model():
    for answers, truth in ((FRAME.y_pred.tolist(), TRUTH), (FRAME.y_pred.astype(str).tolist(), pa.array(TRUTH))):
        assert_reads_as(reportgen.compare(answers, truth=truth).results, FRAME)


@pytest.mark.parametrize(
    ("name", "options"), [("decision_function", {}), ("margins", {}), ("logits", {"raw_scores": True})]
)
def test_margins_are_only_ranked(name, options):
    found = values(reportgen.compare({"y_true": TRUTH, name: LOGITS}, **options).results)
    assert found["log_loss"] is None and found["auc"] > 0.9


def test_votes_are_shares_and_an_answers_log_probability_is_its_confidence():
    votes = np.array([[8, 1, 1], [2, 6, 2], [5, 0, 5], [1, 1, 8]])
    found = values(reportgen.compare({"y_true": [0, 1, 2, 2], "scores": votes}).results)
    assert found["log_loss"] == pytest.approx(-np.log([0.8, 0.6, 0.5, 0.8]).mean())
    frame, scores = one_model(classes=2)
    assert_reads_as(reportgen.compare(frame.assign(logprob=np.log(scores.max(axis=1)))).results, frame, scores)


class Trap:
    def __reduce__(self):
        return Path("unpickled").touch, ()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (lambda: saved("m.npy", np.array([Trap()] * 3)), "pickled objects.*astype"),
        (lambda: saved("m.npz", y_true=np.array([Trap()] * 3), y_pred=TRUTH[:3]), "pickled objects"),
        (lambda: write(pickle.dumps(Trap()), "m.pt"), "numpy.savez"),
        (lambda: zipped(**{"m/data.pkl": pickle.dumps(Trap()), "m/version": "3"}), "numpy.savez"),
        (lambda: zipped(a="x", b="y"), "archive of 'a' and 'b'"),
        (lambda: write(Path(saved("m.npy", LOGITS)).read_bytes()[:-9], "m.npy"), "cut short"),
        (lambda: np.zeros((4, 5, 3)), r"shape \(4, 5, 3\).*reshape"),
    ],
)
def test_what_cannot_be_opened_safely_says_how_to_save_it(source, words):
    with refusal(words):
        reportgen.compare(source(), truth=TRUTH)
    assert not Path("unpickled").exists()


def test_a_folders_notes_are_passed_over_and_its_partitions_stay_text():
    for site, rows in (("007", FRAME[:70]), ("7", FRAME[70:])):
        write(rows.to_parquet(index=False), f"m/site={site}/part-0.parquet")
    write("# Predictions", "m/README.md")
    results = reportgen.compare("m", by="site").results
    assert [(item.value, item.rows) for item in results.slices] == [("007", 70), ("7", 80)]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"train-0000.parquet": None, "test-0000.parquet": None}, "parts for 'test' and 'train'"),
        ({"data/a.parquet": None, "metadata/v1.metadata.json": "{}"}, "Iceberg"),
        ({"a.parquet": None, f"_delta_log/{10:020}.json": "{}"}, "Delta"),
        (
            {
                "a.parquet": None,
                f"_delta_log/{0:020}.json": '{"add": {"path": "a.parquet", "deletionVector": 1}}',
            },
            "Delta",
        ),
    ],
)
def test_a_folder_whose_parts_are_not_all_one_test_set(files, words):
    for name, content in files.items():
        write(content or FRAME.to_parquet(), f"m/{name}")
    with refusal(words):
        reportgen.compare("m")


def test_dates_and_huge_ids_stay_the_text_they_were():
    ids, days = [2**64 + 1, 2**64 + 2, 2**64 + 3], ["2026-01-02", "2026-01-02", "2026-02-01"]
    rows = zip(ids, days, [1, 0, 1], strict=True)
    file = write("\n".join(json.dumps({"id": i, "day": day, "y_true": y, "y_pred": 0}) for i, day, y in rows))
    reportgen.compare(file, errors="e.csv", errors_with="day")
    assert pd.read_csv("e.csv", dtype=str).day.tolist() == days[1:]
    assert pd.read_csv("e.csv", dtype=str).id.tolist() == [str(ids[0]), str(ids[2])]


@posix_only
def test_a_pipe_is_called_by_its_models_name():
    command = f"'{sys.executable}' -m reportgen compare base=<(true) -o r.json"
    assert (
        "Error: base: the file is empty"
        in subprocess.run(["bash", "-c", command], capture_output=True, text=True).stderr
    )


def varying_keys(first_varying):
    rows = enumerate(one_model(rows=20_000)[0].to_dict("records"))
    usage = (row | {"usage": {f"k{n}" if n >= first_varying else "k": n}} for n, row in rows)
    return write("\n".join(map(json.dumps, usage)))


def far_cell():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["y_true", "y_pred"], [1, 1], [0, 0]):
        book.active.append(row)
    book.active["ZZ200000"] = "x"
    book.save(content)
    return write(content.getvalue(), "m.xlsx")


def nested(depth, opening="[", closing="]"):
    return write("".join(f'{{"y_true": {y}, "y_pred": 1, "x": {opening * depth}1{closing * depth}}}\n' for y in (0, 1)))


@pytest.mark.parametrize(
    ("make", "code", "words"),
    [
        (lambda: varying_keys(0), 0, "20,000 cases"),
        (lambda: varying_keys(600), 0, "20,000 cases"),
        (far_cell, 2, "column ZZ and row 200,000"),
        (lambda: nested(500), 0, "2 cases"),
        (lambda: nested(500, '{"a": ', "}"), 0, "2 cases"),
        (lambda: nested(200_000), 2, "nested too deeply"),
    ],
)
@posix_only
def test_a_small_file_costs_little_memory(make, code, words):
    measured = (
        "import resource, subprocess, sys\n"
        "code = subprocess.call([sys.executable, '-m', 'reportgen', 'compare', sys.argv[1], '-o', 'r.json'])\n"
        "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss\n"
        "sys.exit(code if peak < (1e9 if sys.platform == 'darwin' else 1e6) else 99)"
    )
    done = subprocess.run([sys.executable, "-c", measured, make()], capture_output=True, text=True)
    assert done.returncode == code and words in done.stdout + done.stderr


def test_weights_of_any_size_give_a_result_or_name_the_limit():
    text = "y_true,y_score,w\n1,.9,{}\n0,.2,{}\n1,.4,{}\n0,.6,{}\n"
    for weights in (["1e160"] * 4, ["1e-160"] * 4):
        with refusal("between 1e-15 and 1e15"):
            compare_text(text.format(*weights), weight="w")
    for weights, accuracy in ((["1e15"] * 4, 0.5), (["1e-15"] * 4, 0.5), ([1, 1, "1e-200", "2e-15"], 1)):
        assert values(compare_text(text.format(*weights), weight="w"))["accuracy"] == pytest.approx(accuracy)


def test_a_blank_score_is_named_as_the_cause():
    with refusal("line 5: there is no score in 'prob_c'.*--missing"):
        compare_text("y_true,prob_a,prob_b,prob_c\na,.7,.2,.1\nb,.1,.8,.1\nc,.1,.1,.8\na,.9,.1,\n")


def test_rs_row_names_have_no_heading_but_a_stray_comma_is_no_row_name():
    assert values(compare_text('"obs" "pred"\n"1" "a" "a"\n"2" "b" "a"\n'))["accuracy"] == 0.5
    with refusal("line 2: it has 4 fields"):
        compare_text("id,y_true,y_score\n1,1,0,9\n2,0,0,2\n")
