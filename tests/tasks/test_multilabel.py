"""Multi-label figures against scikit-learn and a brute-force jackknife, and what the report makes of them."""

import itertools

import numpy as np
import oracle
import pandas as pd
import pytest
from helpers import SAMPLES, caveat_kinds, compare_text, open_pdf, pdf_text, refusal, values
from label_layouts import LABELS, LAYOUTS, in_layout, random_labels
from scipy import special
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar

import reportgen
from reportgen.tasks import task_of

TAGS = sorted((SAMPLES / "tags").glob("*.csv"))


def drawn(seed, rows=40, labels=4, rarest=0.3):
    """The truth, and for two models their answers and their scores, which have ties."""
    rng = np.random.default_rng(seed)
    truth = rng.random((rows, labels)) < np.linspace(0.5, rarest, labels)
    truth[np.arange(labels), np.arange(labels)] = True
    scores = [special.expit(2 * truth - 1 + rng.normal(size=truth.shape)).round(1) for _ in range(2)]
    return truth, [(own >= 0.5, own) for own in scores]


def frame_of(truth, answers, scores=None, **more):
    sides = {"y_true_t": truth.astype(int), "y_pred_t": answers.astype(int), "y_score_t": scores}
    columns = [pd.DataFrame(own).add_prefix(side) for side, own in sides.items() if own is not None]
    return pd.concat(columns, axis=1).assign(**{"id": np.arange(len(truth))} | more)


def compared(truth, models, columns=None, **options):
    frames = {name: frame_of(truth, *own, **columns or {}) for name, own in zip("ab", models, strict=False)}
    return reportgen.compare(frames, **options).results


def by_sklearn(truth, answers, scores=None, weight=None):
    both, occurring = {"y_true": truth, "y_pred": answers, "sample_weight": weight}, np.flatnonzero(truth.any(axis=0))
    micro = metrics.precision_recall_fscore_support(**both, average="micro")
    macro = metrics.precision_recall_fscore_support(**both, average="macro", labels=occurring, zero_division=0)
    found = {"subset_accuracy": metrics.accuracy_score(**both), "hamming_loss": metrics.hamming_loss(**both)}
    for place, key in enumerate(["precision", "recall", "f1"]):
        found |= {f"micro_{key}": micro[place], key: macro[place]}
    if scores is not None:
        ranked = truth[:, occurring], scores[:, occurring]
        found["auc"] = metrics.roc_auc_score(*ranked, sample_weight=weight)
        found["average_precision"] = metrics.average_precision_score(*ranked, sample_weight=weight)
    return found


@pytest.mark.parametrize("seed", range(9))
def test_every_value_is_scikit_learns(seed):
    truth, models = drawn(seed, rows=60, labels=2 + seed, rarest=0.02)
    option = [None, "weight", "count"][seed % 3]
    mass = np.random.default_rng(seed).integers(1, 5, 60) * (0.37 if option == "weight" else 1) if option else None
    results = compared(truth, models, option and {"n": mass}, **{option: "n"} if option else {})
    for place, (answers, scores) in enumerate(models):
        assert values(results, place) == pytest.approx(by_sklearn(truth, answers, scores, mass))
        model, own = results.models[place], results.models[place].label_matrices
        tables = metrics.multilabel_confusion_matrix(truth, answers, sample_weight=mass)
        assert pytest.approx(tables.reshape(-1, 4)) == np.array([own.tn, own.fp, own.fn, own.tp]).T
        assert model.per_class["f1"] == pytest.approx(
            metrics.f1_score(truth, answers, average=None, sample_weight=mass)
        )
        assert model.per_class["auc"] == pytest.approx(
            metrics.roc_auc_score(truth, scores, average=None, sample_weight=mass)
        )


@pytest.mark.parametrize(("seed", "layout"), list(enumerate(LAYOUTS)))
def test_every_layout_gives_scikit_learns_values(seed, layout):
    truth, models = random_labels(seed, models=2)
    sources, options = in_layout(layout, truth, models, LABELS)
    results = reportgen.compare(sources, **options).results
    for place, own in enumerate(models.values()):
        assert values(results, place) == pytest.approx(by_sklearn(truth, *own))


@pytest.mark.parametrize("design", ["plain", "weight", "group", "lone case"])
def test_intervals_and_tests_leave_out_whole_rows(design):
    truth, models = drawn(3, rows=36, labels=3, rarest=0.45)
    if design == "lone case":
        truth[:, 2] = np.arange(36) == 5
    weight = np.linspace(0.7, 1.3, 36) if design == "weight" else None
    group = np.arange(36) % 12 if design == "group" else None
    columns = {name: own for name, own in {"weight": weight, "group": group}.items() if own is not None}
    results = compared(truth, models, columns, **{name: name for name in columns})

    def pulls(answers, scores):
        kept = [np.arange(36) != row for row in range(36)]
        without = pd.DataFrame(
            [by_sklearn(truth[k], answers[k], scores[k], None if weight is None else weight[k]) for k in kept]
        )
        return without.mean() - without

    first, second = (pulls(*own) for own in models)
    for key in ("micro_f1", "micro_precision", "micro_recall", "f1", "recall", "average_precision"):
        own = results.models[0].metrics[key]
        spread = oracle.variance_and_freedom(first[key].to_numpy(), group, weight)
        low, high = oracle.logit_interval(own.value, *spread)
        if design == "lone case" and key in ("f1", "recall"):  # which also allow for cases that were not seen
            assert own.low <= low + 1e-9 and own.high >= high - 1e-9
        else:
            assert (own.low, own.high) == pytest.approx((low, high)), key
    for key in ("micro_f1", "subset_accuracy", "hamming_loss", "average_precision"):
        gap = next(own for own in results.comparisons if own.metric == key)
        spread = oracle.variance_and_freedom((first[key] - second[key]).to_numpy(), group, weight)
        assert gap.p == pytest.approx(oracle.p_value(gap.difference, *spread)), key


def test_one_label_is_judged_as_a_binary_task_would_be():
    truth, models = drawn(1, rows=200)
    keys = ["recall", "precision", "specificity", "f1"]
    results = compared(truth, models, require=[f"{key}[t2]>0.1" for key in keys])
    frames = {name: {"y_true": truth[:, 2], "y_pred": own[:, 2]} for name, (own, _) in zip("ab", models, strict=True)}
    binary = reportgen.compare(frames).results
    for key in keys:
        own, wanted = results.models[1].metrics[f"{key}[t2]"], binary.models[1].metrics[key]
        assert (own.value, own.low, own.high) == pytest.approx((wanted.value, wanted.low, wanted.high))
    tests = {own.metric: own.p for own in results.comparisons}
    assert tests["f1[t2]"] == pytest.approx(next(own.p for own in binary.comparisons if own.metric == "f1"))
    found = pd.crosstab(*(answers[truth[:, 2], 2] for answers, _ in models))
    assert tests["recall[t2]"] == pytest.approx(mcnemar(found).pvalue)


def test_swaps_count_a_missed_and_an_added_label_in_the_same_case():
    truth, [(answers, _), _] = drawn(2, rows=150)
    together = (truth & ~answers).T.astype(int) @ (answers & ~truth)
    swaps = compared(truth, [(answers,)]).models[0].label_matrices.top_swaps
    assert [cases for _, _, cases in swaps] == sorted(together[together > 0], reverse=True)[:10]
    assert all(together[missed, added] == cases for missed, added, cases in swaps)


def better_but_for_one_label():
    rng = np.random.default_rng(0)
    truth = rng.random((1500, 4)) < [0.4, 0.4, 0.3, 0.05]
    errors = {"a": 0.15, "b": np.where(truth, [0.05, 0.05, 0.05, 0.9], [0.05, 0.05, 0.05, 0.15])}
    return truth, [(truth ^ (rng.random(truth.shape) < own),) for own in errors.values()]


def test_a_label_that_regressed_stands_in_a_winners_way():
    results = compared(*better_but_for_one_label(), baseline="a")
    assert results.verdict.winner == "b" and results.verdict.obstacles == ["regression"]
    assert [(drop.where, drop.metric) for drop in results.decision.caveats[0].drops] == [("t3", "f1")]
    assert results.class_changes[0].code == 3 and results.class_changes[0].difference < 0
    assert sorted(own.code for own in results.class_changes if own.difference > 0) == [0, 1, 2]


def test_a_gate_on_one_label_fails_although_micro_f1_rises():
    gate = compared(*better_but_for_one_label(), baseline="a", max_drop=["recall[t3]=0.05", "micro_f1=0"]).gate
    assert [check.outcome for check in gate.checks] == ["failed", "passed"]


def test_more_wrong_labels_in_cases_that_were_wrong_already_is_a_drop():
    truth, _ = drawn(0, rows=300)
    old = truth.copy()
    old[:150, 0] ^= True
    new = old.copy()
    new[:150, 1:] ^= True
    assert not compared(truth, [(old,), (new,)], baseline="a", max_drop="micro_f1=0.01").gate.passed


def test_cases_that_a_model_leaves_out_never_help_it_through_a_gate():
    truth, [(answers, scores), _] = drawn(0, rows=300)
    is_right = (truth == answers).all(axis=1)
    frames = {"old": frame_of(truth, answers, scores), "new": frame_of(truth, answers, scores)[is_right]}
    for rule in ("micro_f1>=0.9", "auc>=0.95", "recall[t1]>=0.9"):
        assert not reportgen.compare(frames, baseline="old", missing="drop", require=rule).passed


def test_runs_folds_and_slices_average_what_scikit_learn_gives():
    truth, models = drawn(4, rows=200)
    runs = reportgen.compare(pd.concat(frame_of(truth, *own, seed=seed) for seed, own in enumerate(models))).results
    assert runs.rows == 200
    assert values(runs) == pytest.approx(pd.DataFrame([by_sklearn(truth, *own) for own in models]).mean().to_dict())
    (answers, scores), part = models[0], np.arange(200) % 4
    parts = [by_sklearn(truth[part == k], answers[part == k], scores[part == k]) for k in range(4)]
    assert values(compared(truth, models, {"fold": part})) == pytest.approx(pd.DataFrame(parts).mean().to_dict())
    for item, wanted in zip(compared(truth, models, {"site": part}, by="site").slices, parts, strict=True):
        assert {key: own.value for key, own in item.models[0].metrics.items()} == pytest.approx(wanted)


def test_a_slice_without_any_label_has_no_recall_and_no_fault():
    truth, models = drawn(5, rows=120)
    site = np.where(truth.any(axis=1), "some", "none")
    results = compared(truth, models, {"site": site}, by="site", baseline="a", fail_if_worse=True)
    empty = next(item for item in results.slices if item.value == "none")
    assert empty.estimate("a", "micro_recall").reason == "no case has a label"


def test_a_model_that_gives_no_label_is_no_better_than_guessing():
    truth, _ = drawn(0, rows=100)
    results = compared(truth, [(np.zeros_like(truth),)])
    assert values(results)["micro_f1"] == 0 and values(results)["micro_precision"] is None
    assert caveat_kinds(results) == ["no_skill"] and not results.decision.caveats[0].is_clearly_below


def test_errors_list_the_labels_missed_and_added():
    truth, [(answers, scores), _] = drawn(6)
    compared(truth, [(answers, scores)], errors="errors.csv")
    listed = pd.read_csv("errors.csv", keep_default_na=False).set_index("id")
    wrong = (truth != answers).sum(axis=1)
    assert list(wrong[listed.index]) == sorted(wrong[wrong > 0], reverse=True)
    for column, marks in {"actual": truth, "a_missed": truth & ~answers, "a_added": answers & ~truth}.items():
        assert list(listed[column]) == ["|".join(f"t{k}" for k in np.flatnonzero(marks[row])) for row in listed.index]


def test_metrics_of_single_answers_are_refused_by_name():
    with refusal("accuracy does not apply.*subset_accuracy"):
        compared(*drawn(0), metric="accuracy")


def test_the_report_is_saved_as_format_2_and_reopens_in_every_format():
    report = reportgen.compare(TAGS)
    report.save("r.json", "r.md", "r.html")
    report.save("r.pdf", full=True)
    assert report.to_dict()["format"] == 2 and reportgen.load("r.json").results == report.results
    text = pdf_text("r.pdf")
    assert all(words in text for words in ("Micro F1", "ROC by label", "Precision against recall by label", "urgent"))


def test_a_thousand_labels_make_a_short_report():
    rng = np.random.default_rng(0)
    truth = np.eye(1000, dtype=bool) | (rng.random((1000, 1000)) < 0.004)
    models = {name: {"y_true": truth, "y_pred": truth ^ (rng.random(truth.shape) < 0.002)} for name in "ab"}
    reportgen.compare(models, multi_label=True).save("r.pdf")
    assert len(open_pdf("r.pdf").pages) <= 6


def in_countries(rows=2000):
    rng = np.random.default_rng(0)
    return rng, rng.choice(["US", "DE", "JP", "BR"], rows)


def test_the_search_finds_a_slice_although_hardly_any_case_is_wholly_right():
    rng, country = in_countries()
    truth = rng.random((2000, 40)) < 0.3
    answers = truth ^ (rng.random(truth.shape) < np.where(country == "JP", 0.3, 0.12)[:, None])
    (found,) = compared(truth, [(answers,)], {"country": country}, find_slices=True).search.found
    assert (found.value, found.kind) == ("JP", "labels")
    in_japan = country == "JP"
    assert found.rate == pytest.approx(1 - metrics.f1_score(truth[in_japan], answers[in_japan], average="samples"))


def test_a_slice_whose_cases_only_have_more_labels_is_no_finding():
    rng, country = in_countries()
    truth = rng.random((2000, 30)) < np.where(country == "JP", 0.25, 0.08)[:, None]
    models = [(truth & (rng.random(truth.shape) < 0.85),)]
    assert not compared(truth, models, {"country": country}, find_slices=True).search.found


def test_codes_that_are_one_number_are_not_merged_unasked():
    with refusal("'250.00' and '250.0', which are one number but may be two codes"):
        compare_text("y_true,y_pred\n" + "250.00;401.9,250.0\n250.0;428.0,250.00\n" * 9, multi_label=True)
    results = compare_text(
        "y_true,y_pred\n" + "250.00;401.9,401.9\n428.0,428.0\n" * 9, multi_label=True, show="recall[428.0]"
    )
    assert values(results)["recall[428]"] == 1


def test_a_label_that_no_case_has_is_said_to_be_left_out_of_macro_figures():
    truth, models = drawn(0)
    truth[:, 3] = False
    results = compared(truth, models)
    assert values(results)["f1"] == pytest.approx(by_sklearn(truth, *models[0])["f1"])
    assert "No case has “t3”, so the macro figures leave it out." in results.notes


def test_suites_and_trends_take_multi_label_reports():
    reports = [
        reportgen.compare({name: frame_of(truth, *own) for name, own in zip("ab", models, strict=True)})
        for truth, models in map(drawn, range(2))
    ]
    suite = reportgen.combine(reports)
    gaps = [values(own.results)["micro_f1"] - values(own.results, 1)["micro_f1"] for own in reports]
    assert suite.results.comparisons[0].difference == pytest.approx(np.mean(gaps))
    suite.save("suite.html")
    points = reportgen.trend(reports, metric="micro_f1").results.points
    assert [point.estimate("a", "micro_f1").value for point in points] == [
        values(own.results)["micro_f1"] for own in reports
    ]


def test_the_floor_of_micro_f1_is_that_of_the_best_constant_answer():
    truth, models = drawn(0, rows=200, rarest=0.02)
    constants = (np.tile(answer, (200, 1)) for answer in itertools.product([False, True], repeat=4))
    best = max(metrics.f1_score(truth, answers, average="micro") for answers in constants)
    floors = task_of(compared(truth, models)).chance_baselines(truth.sum(axis=0, dtype=float), 200)
    assert floors["micro_f1"] == pytest.approx(best)
