import itertools
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import refusal, write
from label_layouts import LABELS, LAYOUTS, SETS, Tables, flags_of, in_layout, random_labels, read_set, save
from scipy import sparse, special
from sklearn.preprocessing import MultiLabelBinarizer

import reportgen

TRUTH, MODELS = random_labels(models=2)
ANSWERS, SCORES = MODELS["m0"]
TAGS = [own for size in range(5) for own in itertools.combinations("abcde", size)]


def assert_holds(test_set, truth, models, labels=LABELS):
    (sample,) = test_set.samples
    assert (test_set.task, test_set.classes, test_set.positive) == ("multilabel", labels, None)
    sets = test_set.label_sets
    assert isinstance(sets, sparse.csr_array) and sets.has_canonical_format and (sets.data == 1).all()
    assert len(np.unique(sets.toarray(), axis=0)) == sets.shape[0] and not test_set.other_answers
    assert sample.actual.dtype == np.int32 and np.array_equal(flags_of(test_set, sample.actual), truth)
    assert len(sample.runs) == len(models)
    for run, (answers, scores) in zip(sample.runs, models.values(), strict=True):
        assert run.labels.dtype == np.int32 and run.labels_given == (answers is not None)
        assert np.array_equal(flags_of(test_set, run.labels), scores >= 0.5 if answers is None else answers)
        if scores is None:
            assert run.scores is None
        else:
            assert run.is_probability and run.scores.flags.c_contiguous and np.allclose(run.scores.T, scores)


def sets_in(source, **options):
    """The truth and the first model's answers."""
    test_set = read_set(source, **options)
    codes = test_set.samples[0].actual, test_set.runs[0].labels
    return [[set(itertools.compress(test_set.classes, row)) for row in flags_of(test_set, own)] for own in codes]


@pytest.mark.parametrize("has", ["answers", "scores", "both"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_test_set(layout, has):
    models = {
        name: (None if has == "scores" else answers, None if has == "answers" else scores)
        for name, (answers, scores) in MODELS.items()
    }
    sources, options = in_layout(layout, TRUTH, models)
    test_set = read_set(sources, **options)
    assert_holds(test_set, TRUTH, models)
    assert [run.name for run in test_set.runs] == ["m0", "m1"]


@pytest.mark.parametrize("of_truth", SETS)
def test_any_truth_goes_with_any_answers(of_truth):
    for of_answers, form in zip(SETS, itertools.cycle(["csv", "frame", "jsonl"]), strict=False):
        layout = Tables(of_truth, of_answers, "prefixed", form, has_truth_file=len(of_answers) % 2)
        sources, options = layout(TRUTH, {"m": (ANSWERS, SCORES)}, LABELS)
        assert_holds(read_set(sources, **options), TRUTH, {"m": (ANSWERS, SCORES)})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_is_detected_or_the_option_is_named(layout):
    sources, options = in_layout(layout, TRUTH, MODELS)
    del options["multi_label"]
    if layout in ("bars", "semicolons and commas", "commas beside a pipeline", "spaces", "stacked"):
        with refusal("--multi-label"):
            read_set(sources, **options)
    else:
        assert_holds(read_set(sources, **options), TRUTH, MODELS)


@pytest.mark.parametrize("layout", ["columns", "arrays", "bare columns", "lists in JSON", "sparse matrices"])
def test_the_first_case_with_two_labels_may_come_late(layout):
    truth = np.eye(5, dtype=int)[np.random.default_rng(0).integers(5, size=700)]
    truth[690, :2] = 1
    sources, options = in_layout(layout, truth, {"m": (truth[::-1] | truth, None)})
    del options["multi_label"]
    assert_holds(read_set(sources, **options), truth, {"m": (truth[::-1] | truth, None)})


@pytest.mark.parametrize(
    "text",
    [
        "y_true,y_pred\na|c,a\na,a\nb,b\n",
        "y_true,y_pred\n" + "".join(f"{' '.join(['sky', *own])},sky\n" * 2 for own in TAGS),
        '{"y_true": [0, 1, 1], "y_pred": [0, 1, 0]}\n{"y_true": [1, 0], "y_pred": [1, 0]}\n',
        '{"y_true": ["O", "O", "PER"], "y_pred": ["O", "O", "O"]}\n{"y_true": ["O"], "y_pred": ["O"]}\n' * 2,
        '{"gold": ["a", "b"], "pred": "a"}\n{"gold": ["b"], "pred": "b"}\n' * 2,
        "true_a,true_b,pred_a,pred_b\n1,0,1,0\n0,0,0,1\n0,1,0,1\n",
    ],
    ids=["one bar", "words", "batches", "tokens", "acceptable answers", "never two"],
)  # fmt: skip
def test_what_only_may_be_multi_label_is_refused(text):
    with refusal("--multi-label"):
        read_set(write(text))


def test_single_labels_stay_so():
    names = ["tench, Tinca tinca", "great white shark", "goldfish, Carassius auratus"]
    assert read_set({"y_true": names * 3, "y_pred": names * 3}).task == "multiclass"
    twice = {"true_old": [1, 0, 1], "true_new": [1, 0, 1], "pred_old": [1, 0, 0], "pred_new": [1, 1, 1]}
    assert read_set(twice).task == "binary"
    lists = ["[1, 2]", "[1]", "[2]"]
    assert read_set({"y_true": lists, "y_pred": lists}, classes=lists).task == "multiclass"
    hot = np.eye(3)[[0, 1, 2, 1]]
    assert read_set(sparse.csr_array(hot), truth=sparse.csr_array(hot)).task == "multiclass"
    assert read_set(hot, truth=hot, multi_label=True).task == "multilabel"


def test_a_plain_run_does_not_import_sparse_matrices():
    code = "import sys, reportgen; reportgen.inspect('m.csv'); sys.exit('scipy.sparse' in sys.modules)"
    write("y_true,y_pred\n1,1\n0,1\n")
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("separator", ["|", "; ", None])
def test_labels_with_spaces_and_commas_are_not_cut(separator):
    truth = [["new york", "rock, paper"], ["rock, paper"], [], ["it's", "new york"], ["café"]]
    answers = [["new york"], ["rock, paper"], ["it's"], [], ["café"]]
    for form in [separator.join] if separator else [str, json.dumps]:
        file = save({"y_true": map(form, truth), "y_pred": map(form, answers)}, "m", "csv")
        assert sets_in(file, multi_label=True) == [[*map(set, truth)], [*map(set, answers)]]


def test_words_that_never_come_apart_are_not_guessed_at():
    table = {"y_true": ["new york", "old town", ""] * 10, "y_pred": ["new york", "", "old town"] * 10}
    with refusal("one label or several.*--classes"):
        read_set(table, multi_label=True, pool=True)
    assert sets_in(table, multi_label=True, pool=True, classes="new york,old town")[0][0] == {"new york"}


def test_an_empty_set_is_an_answer_however_it_is_saved():
    wanted = [[{"a", "b"}, set(), {"b"}, set()], [{"a"}, set(), set(), {"b"}]]
    file = write("y_true,y_pred\na|b,a\n,\nb,\n,b\n")
    assert sets_in(file, multi_label=True) == sets_in(pd.read_csv(file), multi_label=True) == wanted
    assert sets_in(write("id,y_true,y_pred\n1,a|b,a\n2,,\n,,\n3,b,\n4,,b\n,,\n"), multi_label=True) == wanted
    truth = write("labels\na|b\n\nb\n\n", "truth.csv")
    assert sets_in(write('y_pred\na\n""\n""\nb\n'), truth=truth, multi_label=True) == wanted


@pytest.mark.parametrize(
    "text",
    [
        '{"y_true": ["a", "b"], "y_pred": null}\n{"y_true": ["a"], "y_pred": []}\n',
        '{"y_true": "a|b", "y_pred": null}\n{"y_true": "a", "y_pred": ""}\n',
        "y_true,y_pred\na|b,\na,[]\n",
        "y_true,y_pred\na|b,NA\na,\n",
        "y_true,pred_a,pred_b\na|b,,\na,0,0\n",
    ],
)
def test_what_is_missing(text):
    with refusal("no prediction.*--missing"):
        read_set(write(text), multi_label=True)
    assert sets_in("m.csv", multi_label=True, missing="drop") == [[{"a"}], [set()]]


@pytest.mark.parametrize(
    ("text", "truth", "answers"),
    [
        ('"c(""a"", ""b"")",a\na,character(0)\nb,"c(""a"", ""b"")"', ["ab", "a", "b"], ["a", "", "ab"]),
        ('"{a,b}",{a}\n{b},{}', ["ab", "b"], ["a", ""]),
        ('"[0,1]","[0,1]"\n"[1,1]","[0,0]"', ["1", "01"], ["1", ""]),
        ('"[0,2,-1]","[1,-1,-1]"\n"[1,-1,-1]","[2,0,-1]"', ["02", "1"], ["1", "02"]),
        ('"tensor([1., 0., 1.])","tensor([.9, .1, .2], device=\'cpu\')"', ["02"], ["0"]),
        ("\"[np.str_('a'), np.str_('b')]\",\"['A', 'a']\"", ["ab"], ["a"]),
    ],
    ids=["R", "Postgres", "no decimal commas", "padded", "tensors", "NumPy strings"],
)
def test_lists_as_tools_print_them(text, truth, answers):
    assert sets_in(write(f"y_true,y_pred\n{text}\n"), multi_label=True) == [[*map(set, truth)], [*map(set, answers)]]


def test_cases_with_no_known_flag_have_no_truth():
    for truth in (pd.DataFrame([[1, 1], [-1, -1], [0, 1]]), np.array([[1, 1], [np.nan, np.nan], [0, 1]])):
        with refusal("no actual label"):
            read_set(np.ones((3, 2)), truth=truth, multi_label=True)
        assert sets_in(np.ones((3, 2)), truth=truth, multi_label=True, missing="drop")[0] == [{"0", "1"}, {"1"}]


def test_wide_sparse_matrices_and_parquet():
    truth, models = random_labels(rows=1100, labels=1000, share=0.004)
    names, answers = [*map(str, range(1000))], {"m": (truth & models["m0"][0], None)}
    assert_holds(read_set(sparse.coo_array(answers["m"][0]), truth=sparse.csc_array(truth)), truth, answers, names)
    truth, models = random_labels(labels=30)
    sources, options = in_layout("columns in Parquet", truth, models, names[:30])
    assert_holds(read_set(sources, **options), truth, models, names[:30])


def test_python_sets_against_scikit_learn():
    rng = np.random.default_rng(1)
    truth, answers = ([set(rng.choice(300, rng.integers(6)).tolist()) for _ in range(2000)] for _ in range(2))
    binarizer = MultiLabelBinarizer(classes=range(300))
    test_set = read_set({"m": answers}, truth=truth, classes=range(300))
    models = {"m": (binarizer.fit_transform(answers), None)}
    assert_holds(test_set, binarizer.fit_transform(truth), models, [*map(str, range(300))])


def test_five_thousand_labels_and_the_limit():
    truth = [[label, (label + 1) % 5000][: 1 + label % 2] for label in range(5000)]
    assert len(read_set({"y_true": truth, "y_pred": truth[::-1]}, answer_map="0=0").classes) == 5000
    with refusal("limit is 10,000"):
        read_set({"y_true": [[label] for label in range(10_001)], "y_pred": [[]] * 10_001}, multi_label=True)


def test_an_array_follows_the_columns_of_the_truth():
    truth = pd.DataFrame(TRUTH, columns=LABELS).iloc[:, ::-1]
    assert_holds(read_set(SCORES[:, ::-1], truth=truth, multi_label=True), TRUTH, {"m": (None, SCORES)})
    assert_holds(read_set(SCORES, truth=truth, multi_label=True, score_order=LABELS), TRUTH, {"m": (None, SCORES)})
    with refusal("--score-order"):
        read_set(SCORES, truth=SETS["lists"]("y_true", TRUTH, LABELS))


def test_bare_truth_beside_the_scores_and_names_of_your_own():
    table = pd.DataFrame(TRUTH, columns=LABELS)
    assert_holds(
        read_set(table.assign(**{f"pred_{own}": SCORES[:, i] for i, own in enumerate(LABELS)})),
        TRUTH,
        {"m": (None, SCORES)},
    )
    table = table.add_prefix("tag_").join(pd.DataFrame(SCORES, columns=LABELS).add_prefix("bert_"))
    assert_holds(read_set(table, actual="tag", score="bert_*"), TRUTH, {"m": (None, SCORES)})


def test_bare_columns_against_lists_in_which_a_label_comes_late():
    truth, models = random_labels(rows=700)
    truth[:600, 2] = 0
    table, actual = pd.DataFrame(models["m0"][1], columns=LABELS), SETS["lists"]("labels", truth, LABELS)
    assert_holds(read_set(table.assign(age=range(700)), truth=actual), truth, {"m": (None, models["m0"][1])})
    with refusal("'arts', which the truth never has"):
        read_set(table.assign(arts=table.law), truth=actual)


def test_one_label_may_be_part_of_another():
    labels = ["p53", "score", "severe_toxic", "toxic", "x 1"]
    for layout in ("columns", "side by side", "bare columns"):
        own = labels if layout != "bare columns" else ["a", *labels[2:], "y"]
        sources, options = in_layout(layout, TRUTH, MODELS, own)
        assert_holds(read_set(sources, **options), TRUTH, MODELS, own)


def test_logits_get_the_sigmoid_and_margins_are_only_ranked():
    logits = special.logit(SCORES)
    for name in ("logits", "predictions"):
        assert_holds(read_set({"labels": TRUTH, name: logits}, class_names=LABELS), TRUTH, {"m": (None, SCORES)})
    (run,) = read_set({"y_true": TRUTH, "decision_function": logits}).runs
    assert run.labels is None and not run.is_probability and np.array_equal(run.scores, logits.T)
    test_set = read_set({"y_true": TRUTH, "decision_function": logits}, threshold=0)
    assert np.array_equal(flags_of(test_set, test_set.runs[0].labels), logits >= 0)


def test_scores_beside_their_labels():
    order, truth = np.argsort(-SCORES), SETS["lists"]("y_true", TRUTH, LABELS)
    table = truth | {"labels": np.array(LABELS)[order].tolist(), "scores": (-np.sort(-SCORES)).tolist()}
    for form in ("jsonl", "csv"):
        assert_holds(read_set(save(table, "m", form)), TRUTH, {"m": (None, SCORES)})
    kept = SETS["lists"]("y_pred", ANSWERS, LABELS) | {"scores": [row[row >= 0.4].tolist() for row in SCORES]}
    assert_holds(read_set(save(truth | kept, "m", "jsonl")), TRUTH, {"m": (ANSWERS, None)})


def test_a_pipeline_that_lists_only_some_labels_gives_answers_alone():
    rows = [[{"label": own, "score": p} for own, p in zip(LABELS, row, strict=True) if p > 0.2] for row in SCORES]
    test_set = read_set(SETS["lists"]("y_true", TRUTH, LABELS) | {"output": rows})
    assert np.array_equal(flags_of(test_set, test_set.runs[0].labels), SCORES >= 0.5)
    assert test_set.runs[0].scores is None and "some labels" in test_set.runs[0].no_scores_reason


def test_inspect_says_how_it_was_read():
    sources, options = in_layout("bars", TRUTH, MODELS)
    facts = {subject: text for subject, text, _ in reportgen.inspect(sources, threshold="law=0.2", **options)}
    assert "parted by bars" in facts["Truth"] and facts["Labels"].startswith("5 labels")
    assert "0.2 for “law”" in facts["m0"] and "“y_score_*”" in facts["m0"] and "said so" in facts["Why multi-label"]
