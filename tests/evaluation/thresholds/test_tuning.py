"""Cut-offs from validation rows."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES, refusal, values
from sklearn import metrics

import reportgen

TEST, VALID = (pd.read_csv(SAMPLES / f"fraud/{name}.csv")[:2500] for name in ("test", "validation"))
COST = {"fp": 1, "fn": 20}


def tuned(test=TEST, valid=VALID, goal="recall:0.8", **options):
    return reportgen.compare(test, tune_on=valid, tune_for=goal, **{"positive": "fraud"} | options).results


def one(frame, name="candidate"):
    return frame[["id", "actual"]].assign(score=frame[f"score_{name}"])


def brute_force(goal, y, scores, weights):
    cuts = np.unique(scores)[::-1]
    flagged = scores >= cuts[:, None]
    tp, fp = flagged @ (weights * y), flagged @ (weights * ~y)
    recall, alarms, missed = tp / tp[-1], fp / fp[-1], tp[-1] - tp
    return {
        "recall:0.8": cuts[recall >= 0.8].max(),
        "recall:100%": cuts[recall >= 1].max(),
        "precision:0.5": cuts[tp >= fp].min(),
        "fpr:0.01": cuts[alarms <= 0.01].min(),
        "f1": cuts[np.argmax(2 * tp / (2 * tp + fp + missed))],
        "youden": cuts[np.argmax(recall - alarms)],
        "cost": cuts[np.argmin(fp + 20 * missed)],
    }[goal]


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("goal", ["recall:0.8", "recall:100%", "precision:0.5", "fpr:0.01", "f1", "youden", "cost"])
def test_the_cut_off_is_that_of_brute_force(goal, weight):
    weights = np.random.default_rng(0).integers(1, 5, len(VALID)) if weight else np.ones(len(VALID))
    results = tuned(TEST.assign(w=1), VALID.assign(w=weights), goal, cost=COST, weight=weight)
    for model, point in zip(results.models, results.cut_offs[0].points, strict=True):
        scores = TEST[f"score_{model.name}"]
        cut = brute_force(goal, (VALID.actual == "fraud").to_numpy(), VALID[scores.name].to_numpy(), weights)
        assert model.matrix.counts == metrics.confusion_matrix(TEST.actual != "fraud", scores < cut).tolist()
        assert (scores >= point.thresholds[0]).equals(scores >= cut)


def test_the_rate_aimed_at_stands_beside_the_rate_achieved(run):
    files = f"{SAMPLES}/fraud/test.csv --tune-on {SAMPLES}/fraud/validation.csv"
    done = run(f"compare {files} --positive fraud --tune-for sensitivity:80% -o r.json -o r.html")
    results = reportgen.load("r.json").results
    achieved = results.model(results.verdict.leader).metrics["recall"].value
    assert f"aimed at 80% recall, and achieves {achieved:.1%}" in " ".join(results.verdict.outline.mistakes)
    assert all(heading in done.stdout for heading in ("Aimed at", "On validation", "Achieved"))
    assert all(0.8 <= point.on_validation < 0.82 for point in results.cut_offs[0].points)


def test_models_are_matched_by_name_and_the_rest_keep_their_answers():
    both, plain = tuned(), reportgen.compare(TEST, positive="fraud").results
    for valid in ({"candidate": one(VALID)}, {"candidate": VALID}):
        results = tuned(valid=valid)
        assert [model.matrix for model in results.models] == [plain.models[0].matrix, both.models[1].matrix]
        assert "current keeps its own answers" in results.cut_offs[0].note
    assert tuned({"m": one(TEST)}, one(VALID)).models[0].matrix == both.models[1].matrix


def test_a_deciding_key_leaves_the_tuned_matrix():
    results = tuned(metric="recall@fpr:0.02")
    assert results.models[0].matrix == tuned().models[0].matrix
    assert [(table.chosen_on, table.sets_answers) for table in results.cut_offs] == [
        ("validation", True),
        ("test", False),
    ]


def test_the_positive_class_is_the_test_sets_where_the_other_is_rarer_in_validation():
    def answered(frame):
        label = np.where(frame.score_candidate >= 0.3, "x", "y")
        named = frame.actual.map({"fraud": "x", "genuine": "y"})
        return pd.DataFrame(
            {"actual": named, "prediction": label, "p_x": frame.score_candidate, "p_y": 1 - frame.score_candidate}
        )

    valid = answered(pd.concat([VALID[VALID.actual == "fraud"], VALID[VALID.actual != "fraud"][:30]]))
    results = tuned(answered(TEST), valid, positive=None)
    assert results.positive == "x"
    assert results.models[0].matrix.counts == tuned().models[1].matrix.counts


def test_a_score_of_the_other_class():
    def turned(frame):
        return one(frame).assign(score=lambda own: (1 - own.score).round(4))

    assert tuned(turned(TEST), turned(VALID), score_means="genuine").models[0].matrix == tuned().models[1].matrix


def test_one_cut_off_serves_all_runs_and_folds():
    def runs(frame):
        return pd.concat([one(frame, name).assign(seed=seed) for seed, name in enumerate(["current", "candidate"])])

    pooled = runs(VALID)
    cut = brute_force("recall:0.8", (pooled.actual == "fraud").to_numpy(), pooled.score.to_numpy(), 1)
    wanted = reportgen.compare(runs(TEST), positive="fraud", threshold=cut).results
    assert values(tuned(runs(TEST), pooled)) == values(wanted)
    assert tuned(valid=VALID.assign(fold=np.arange(len(VALID)) % 5)).models == tuned().models


def test_options_about_the_test_rows_alone_are_not_asked_of_validation():
    test = pd.concat([TEST.assign(split="test"), VALID.assign(split="train")])
    results = tuned(test, VALID.drop(columns="channel"), where="split=test", by="channel")
    assert results.models[0].matrix == tuned().models[0].matrix


def test_files_that_each_number_their_rows_share_no_case():
    assert tuned(TEST.assign(id=range(len(TEST))), VALID.assign(id=range(len(VALID)))).models == tuned().models


@pytest.mark.parametrize(
    ("valid", "words"),
    [
        (TEST.drop(columns="id").sample(frac=1, random_state=0), "same labels and scores"),
        (TEST.drop(columns="id")[:2000], "most of its labels and scores"),
        (TEST.assign(score_current=TEST.score_current**2), "shares 2,500 ids"),
        (pd.concat([VALID, TEST[:40]]), "shares 40 ids"),
    ],
)
def test_test_cases_are_refused(valid, words):
    with refusal(f"holds test cases: .*{words}"):
        tuned(valid=valid)


def test_the_test_file_is_refused_and_a_validation_file_is_never_overwritten(run):
    TEST.to_csv("test.csv", index=False)
    VALID.to_csv("valid.csv", index=False)
    VALID.to_json("valid.json", orient="records")
    shutil.copy("test.csv", "copy.csv")
    for more, words in [
        ("./test.csv", "is a test file"),
        ("copy.csv", "holds test cases"),
        ("valid.csv --errors valid.csv", "would be overwritten"),
        ("valid.json -o valid.json", "would be overwritten"),
        ("absent.csv", "--tune-on: absent.csv: there is no such file"),
    ]:
        done = run(f"compare test.csv --positive fraud --tune-for f1 --tune-on {more}")
        assert (done.exit_code, words in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"goal": None}, "needs a goal"),
        ({"valid": None}, "needs validation rows"),
        ({"goal": "cost"}, "needs the price of each error"),
        ({"goal": "accuracy:0.9"}, "should look like recall:0.9"),
        ({"goal": "recall"}, "should look like recall:0.9"),
        ({"goal": "recall:90"}, "write 90%"),
        ({"goal": "recall:0"}, "no goal"),
        (
            {"goal": "precision:0.9", "valid": VALID.assign(score_current=VALID.score_current.clip(upper=0.02))},
            "never reaches",
        ),
        ({"valid": {"other": one(VALID)}}, "no tested model is called 'other'"),
        ({"valid": {"current": one(VALID).assign(score=lambda own: np.log(own.score) + 5)}}, "on one scale"),
        ({"valid": {"current": VALID[["actual"]].assign(prediction=VALID.actual)}}, "needs scores"),
        ({"valid": VALID.replace({"genuine": "fine"})}, "classes of .* are"),
        ({"valid": VALID.drop(columns="actual")}, "--tune-on: .* its own column of actual labels"),
        ({"threshold": "current=0.2"}, "both --threshold and --tune-on"),
        ({"test": {"y_true": [0, 1, 2], "y_pred": [0, 1, 2]}, "positive": None}, "between two classes"),
    ],
)
def test_bad_input(options, words):
    with refusal(words):
        tuned(**options)


def test_validation_rows_need_no_column_that_only_the_test_rows_are_listed_with(tmp_path):
    test, errors = one(TEST).assign(channel=TEST.channel, note="seen"), tmp_path / "errors.csv"
    results = tuned(test, one(VALID), by="channel", errors=errors, errors_with="note", find_slices=True)
    assert results.cut_offs == tuned(one(TEST), one(VALID)).cut_offs
    assert list(pd.read_csv(errors).columns[-2:]) == ["channel", "note"]


@pytest.mark.parametrize(("column", "options"), [("patient_id", {}), ("site", {"group": "site"})])
@pytest.mark.parametrize("has_repeats", [True, False])
def test_a_group_in_both_validation_and_test_is_refused(column, options, has_repeats):
    rows = np.arange(len(TEST))
    test, codes = TEST.assign(**{column: rows // 10}), rows // 10 if has_repeats else rows
    with refusal(f"--tune-on: .* shares 3 values of '{column}' with the test set"):
        tuned(test, VALID.assign(**{column: (codes + 247).astype(float)}), **options)
    wanted = tuned(test, VALID, **options).models
    assert tuned(test, VALID.assign(**{column: codes + 250}), **options).models == wanted


def test_blanks_among_the_people_of_a_validation_file_hide_no_leak_and_are_none():
    people = np.where(np.arange(len(TEST)) < 100, np.nan, np.arange(len(TEST)) // 10)
    test = TEST.assign(patient_id=people)
    assert tuned(test, VALID.assign(patient_id=people + 1000)).groups == 340
    with refusal("shares 240 values of 'patient_id'.*--pool"):
        tuned(test, VALID.assign(patient_id=people))
    assert tuned(test, VALID.assign(patient_id=people), pool=True).groups is None
