import label_layouts
import numpy as np
import pandas as pd
import pytest
from helpers import refusal, write
from label_layouts import LABELS, SETS, Tables, flags_of, in_layout, random_labels, read_set

import reportgen

TRUTH, MODELS = random_labels(rows=300, models=2)
ANSWERS, SCORES = MODELS["m0"]
SCORED = {name: (None, scores) for name, (_, scores) in MODELS.items()}


def frames(models=MODELS, truth="prefixed", answers="bars"):
    return Tables(truth, answers, "prefixed", "frame")(TRUTH, models, LABELS)[0]


def answers_of(test_set):
    return [flags_of(test_set, run.labels) for run in test_set.runs]


@pytest.mark.parametrize(
    ("threshold", "first", "second"),
    [
        (0.3, [0.3] * 5, [0.3] * 5),
        ("m1=0.7", [0.5] * 5, [0.7] * 5),
        (["money=0.2", "0.6"], [0.6, 0.2, 0.6, 0.6, 0.6], [0.6, 0.2, 0.6, 0.6, 0.6]),
        ({"m1:law": 0.1, "law": 0.2, "m1": 0.3, "tech": 0.9}, [0.2, 0.5, 0.5, 0.9, 0.5], [0.1, 0.3, 0.3, 0.9, 0.3]),
    ],
)
def test_thresholds(threshold, first, second):
    found = answers_of(read_set(frames(SCORED), threshold=threshold))
    assert np.array_equal(found, [SCORED["m0"][1] >= first, SCORED["m1"][1] >= second])


def test_labels_with_no_threshold_keep_the_files_answers():
    assert np.array_equal(answers_of(read_set(frames(), threshold="law=0.8"))[0], SCORES >= [0.8, 0.4, 0.4, 0.4, 0.4])


def test_a_name_that_is_a_model_and_a_label():
    sources = dict(zip(["law", "other"], frames(SCORED).values(), strict=True))
    with refusal("a model or a label.*law:=X.*:law=X"):
        read_set(sources, threshold="law=0.2")
    assert np.array_equal(answers_of(read_set(sources, threshold="law:=0.2"))[0], SCORES >= 0.2)
    assert np.array_equal(answers_of(read_set(sources, threshold=":law=0.2"))[0], [0.2, *[0.5] * 4] <= SCORES)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("y_true,y_pred\na|b,a\na,a|c\n", {}, "line 3.*'c', which the truth never has.*--classes a,b,c"),
        ("y_true,y_pred\na|b,[0]\na,[1]\n", {}, "--class-names"),
        ("y_true,p_a,p_b,p_c\na|b,.9,.8,.1\na,.9,.2,.1\n", {}, "'c', which the truth never has"),
        ("y_true,y_pred\na|b,a\nc,a\n", {"classes": "a,b"}, "'c', which --classes does not list"),
        ("true_a,true_b,pred_a,pred_b\n1,1,1,0\n0,1,0,1\n2,0,1,0\n", {}, "line 4.*'true_a' holds '2.*0 or 1"),
        ("true_a,true_b,pred_a,pred_b\n1,1,1,0\n0,1,0,maybe\n", {}, "line 3.*'pred_b' holds 'maybe'"),
        ("true_a,true_b,pred_a,pred_b\n1,1,1,0\n0,,0,1\n", {}, "line 3.*'true_b' holds no value.*Write 0"),
        ("true_a,true_b,pred_a,pred_b\n1,1,1,0\n1,,0,1\n", {"missing": "drop"}, "Write 0"),
        ("true_a,true_b,true_c,pred_a,pred_b\n1,1,0,1,0\n0,1,1,0,1\n", {}, "nothing for 'c'"),
        ("y_true,y_pred\n[1 1 0],[1 0 0]\n[0 2 0],[0 1 0]\n", {}, "line 3.*0 or 1"),
        ("y_true,y_pred\n[1 1 0],[1 0 0]\n[0 0],[0 1 0]\n[0 0 0],[0 1 0]\n", {}, "line 3.*3 flags"),
        ("y_true,y_pred\n[.9 .8 0],[1 0 0]\n[0 .2 0],[0 1 0]\n", {}, "0 or 1"),
        ("y_true,y_pred\n[1 1 0],[1 0]\n[0 1 0],[0 1]\n", {}, "nothing for '2'"),
        ("y_true,y_pred\n[0 1 ... 0 1],[1]\n", {}, "cut short"),
        ("y_true,proba_a,proba_b\na|b,.9,7\na,.9,.2\nb,.1,.3\nb,.2,.3\nb,.1,.4\n", {}, "line 2.*no probability"),
        ("y_true,y_pred\na,a\na,\n", {}, "only the label 'a'"),
        ("y_true,y_pred\na|b,a\n", {"threshold": 0.3}, "needs scores"),
        ("y_true,p_a,p_b\na|b,.9,.8\n", {"threshold": 3}, "from 0 to 1"),
        ("y_true,p_a,p_b\na|b,.9,.8\n", {"threshold": "z=0.3"}, "no model, no label"),
        ("y_true,p_a,p_b\na|b,.9,.8\n", {"threshold": "a=0.3", "raw_scores": True}, "'b' must have one too"),
        ("y_true,y_pred\na|b,a\n", {"positive": "a"}, "--positive does not go"),
        ("y_true,y_pred\na|b,a\n", {"ordinal": True}, "--ordinal does not go"),
    ],
)  # fmt: skip
def test_bad_input(text, options, words):
    with refusal(words):
        read_set(write(text), multi_label=True, **options)


def test_classes_admit_a_label_and_set_the_order():
    test_set = read_set(write("y_true,y_pred\na|b,a\na,a|c\n"), multi_label=True, classes="c,b,a")
    assert test_set.classes == ["c", "b", "a"] and answers_of(test_set)[0].tolist() == [[0, 0, 1], [1, 0, 1]]


def test_a_label_map_pools_labels():
    test_set = read_set(frames(), label_map="law=news,world=news")
    assert test_set.classes == ["money", "news", "sport", "tech"]
    assert np.array_equal(flags_of(test_set, test_set.samples[0].actual)[:, 1], TRUTH[:, 0] | TRUTH[:, 4])
    assert np.array_equal(test_set.runs[0].scores[1], SCORES[:, [0, 4]].max(axis=1))


def test_a_missing_answer_is_never_partly_right():
    truth = [["a", "b", "c"], [], ["a", "c"], ["b"], ["a"]]
    sources = {"m": {"id": [4], "y_pred": [["a"]]}}
    options = {"truth": {"id": range(5), "y_true": truth}}
    with refusal("no row for the id '0'"):
        read_set(sources, **options)
    test_set = read_set(sources, missing="wrong", **options)
    assert answers_of(test_set)[0].tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 0, 0], [1, 0, 0]]
    whole = test_set.samples[0].all_rows
    assert (whole.sample.runs[0].labels < 0).tolist() == whole.absent["m"].tolist() == [True] * 4 + [False]
    assert not test_set.other_answers


def test_a_missing_score_is_a_gap():
    sources = frames(SCORED)
    sources["m1"].loc[5, "y_score_law"] = np.nan
    with refusal("row 6: there is no score in 'law'"):
        read_set(sources)
    sample = read_set(sources, missing="drop").samples[0]
    assert len(sample.actual) == 299 and sample.runs[0].scores.flags.c_contiguous
    assert np.isnan(sample.all_rows.sample.runs[1].scores[0, 5])


@pytest.mark.parametrize("layout", ["bars", "columns", "bare columns", "lists in frames"])
def test_columns_that_describe_the_cases(layout):
    sources, options = in_layout(layout, TRUTH, MODELS)
    rng = np.random.default_rng(0)
    more = {"site": rng.choice(["n", "s"], 300), "user": rng.integers(40, size=300), "w": rng.random(300) + 1}
    more["part"] = rng.choice(["old", "new"], 300)
    holder, key = (options, "truth") if "truth" in options else (sources, "m0")
    holder[key] = (pd.read_csv(holder[key]) if isinstance(holder[key], str) else holder[key]).assign(**more)
    test_set = read_set(sources, by="site", group="user", weight="w", where="part=new", **options)
    sample, kept = test_set.samples[0], more["part"] == "new"
    assert np.array_equal(flags_of(test_set, sample.actual), TRUTH[kept])
    assert np.array_equal(answers_of(test_set)[1], MODELS["m1"][0][kept])
    assert np.array_equal(sample.weight, more["w"][kept]) and sample.attributes["site"].values[:2] == ["n", "s"]
    assert len(set(sample.group)) == len(set(more["user"][kept]))


def test_counts():
    text = "y_true,y_pred,n\na|b,a,10\na|b,a|b,30\n,,50\nb,a,5\n,b,7\n"
    with refusal("--count n"):
        read_set(write(text), multi_label=True)
    test_set = read_set(["m.csv", write(text, "other.csv")], multi_label=True, count="n")
    assert [sample.count.sum() for sample in test_set.samples] == [102, 102]


@pytest.mark.parametrize("has_ids", [True, False])
def test_runs_and_folds(has_ids):
    first, second = (frame if has_ids else frame.drop(columns="id") for frame in frames().values())
    for source in ([first, second], pd.concat([first.assign(seed=1), second.assign(seed=2)], ignore_index=True)):
        test_set = read_set({"m": source})
        assert np.array_equal(answers_of(test_set), [own for own, _ in MODELS.values()])
        assert np.array_equal(test_set.runs[1].scores.T, MODELS["m1"][1]) and test_set.runs[1].scores.flags.c_contiguous
    folds = np.arange(300) % 3
    assert np.array_equal(read_set(first.assign(fold=folds)).samples[0].folds, [folds])


def test_rows_and_structure_are_checked():
    truth, models = random_labels(rows=200, labels=40, models=2)  # no set comes twice
    first, second = Tables("lists", "lists", "prefixed", "frame")(truth, models, [f"t{n}" for n in range(40)])[
        0
    ].values()
    with refusal("--drop-copies"):
        read_set(pd.concat([first, first[:3]]))
    with refusal("2 times over"):
        read_set(pd.concat([first, second], ignore_index=True).drop(columns="id"))
    with refusal("--model-column net"):
        read_set(pd.concat([first.assign(net="a"), second.assign(net="b")]))
    with refusal("--where split=test"):
        read_set(first.assign(split=["train", "test"] * 100))
    with refusal("actual label is not the same"):
        read_set([first, second.assign(y_true=second.y_true[::-1].tolist())])
    assert not read_set([first.drop(columns="id"), second.drop(columns="id")]).notes


@pytest.mark.parametrize("rows", [500, 13_000, 21_000])
def test_sets_that_all_differ_are_not_taken_for_repeats(rows):
    truth, models = random_labels(rows=rows, labels=60)
    assert len(read_set({"y_true": truth, "y_pred": models["m0"][0]}).samples[0].actual) == rows


@pytest.mark.parametrize("values", [ANSWERS, SCORES], ids=["answers", "scores"])
def test_fit(values):
    with refusal("another order.*--answer-map 0=1,1=0"):
        read_set(values[:, [1, 0, 2, 3, 4]], truth=TRUTH)
    with refusal("another order"):
        read_set(np.roll(values, 1, axis=1), truth=TRUTH)
    mended = read_set(values[:, [1, 0, 2, 3, 4]], truth=TRUTH, answer_map="0=1,1=0")
    assert np.array_equal(answers_of(mended)[0], values >= 0.5)
    with refusal("worse than guessing.*--answer-map 0=0"):
        read_set(1 - values, truth=TRUTH)
    assert read_set(1 - values, truth=TRUTH, answer_map="0=0").task == "multilabel"
    with refusal("by rank"):
        read_set(-np.sort(-SCORES), truth=TRUTH)


def test_models_that_guess_or_confuse_labels_are_not_refused():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        rows, labels = rng.choice([20, 100, 1000]), rng.choice([2, 6, 40])
        truth = rng.random((rows, 1)) + rng.random((rows, labels)) * rng.choice([0.2, 3]) < 0.6  # labels go together
        confused = truth.copy()
        confused[:, 0] = truth[:, 1]
        prior = np.tile(np.sort(truth.mean(axis=0))[::-1], (rows, 1)) + 0.001
        models = {"guess": rng.random(truth.shape), "confused": confused, "prior": prior, "none": truth & False}
        assert len(read_set(models, truth=truth, multi_label=True).runs) == 4


@pytest.mark.parametrize(
    ("columns", "remedy"),
    [
        (SETS["bars"]("y_pred", ANSWERS, LABELS), {"multi_label": True}),
        ({"y_pred": ANSWERS.tolist()}, {"multi_label": True, "score_order": ",".join(LABELS)}),
    ],
)
def test_the_remedy_that_is_offered_gives_the_right_sets(columns, remedy):
    table = pd.DataFrame(SETS["bars"]("y_true", TRUTH, LABELS) | columns)
    with refusal("--multi-label") as caught:
        reportgen.inspect(table)
    assert caught.value.remedies == (remedy,)
    assert np.array_equal(answers_of(read_set(table, **remedy))[0], ANSWERS)


def test_a_tools_layout_holds_for_multi_label_data_too():
    frame = frames(SCORED)["m0"].rename(columns={"id": "rowIndex"}).assign(Resample=np.arange(300) % 3)
    assert read_set([frame, frame[::-1]]).samples[0].has_ids
    vectors = [{"type": 1, "size": None, "indices": None, "values": row} for row in SCORES.tolist()]
    test_set = read_set(pd.DataFrame({"label": TRUTH.tolist(), "probability": vectors}))
    assert np.array_equal(test_set.runs[0].scores, SCORES.T)


def test_each_model_in_a_file_may_list_its_labels_with_their_scores():
    columns = SETS["lists"]("y_true", TRUTH, LABELS)
    for name, (_, scores) in MODELS.items():
        columns |= label_layouts.SCORES["pipeline"](f"{name}_scores", scores, LABELS)
    runs = read_set(pd.DataFrame(columns)).runs
    assert {run.name: run.scores.T.tolist() for run in runs} == {
        name: own.tolist() for name, (_, own) in MODELS.items()
    }


@pytest.mark.parametrize(("threshold", "cut"), [(None, 0.5), (0.25, 0.25)])
def test_a_score_equal_to_the_threshold_gives_the_label(threshold, cut):
    scores = np.where(TRUTH, cut, cut - 0.01)
    assert np.array_equal(answers_of(read_set(frames({"m": (None, scores)}), threshold=threshold))[0], TRUTH)
