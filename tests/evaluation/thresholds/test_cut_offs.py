"""A report at the operating point of its deciding key."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import views
from helpers import SAMPLES, pdf_text, refusal, stacked, states, trained, values
from sklearn import metrics

import reportgen

FRAUD = pd.read_csv(SAMPLES / "fraud/test.csv").assign(actual=lambda frame: (frame.actual == "fraud").astype(int))
SMALL = FRAUD[:3000]
KEY = "recall@fpr:0.02"
DECIDING = [KEY, "recall@precision:0.6", "specificity@recall:0.8", "precision@top:50", "net_benefit@0.1"]


def compare(frame=SMALL, **options):
    return reportgen.compare(frame, **{"metric": KEY} | options).results


def threshold_of(results, name):
    return next(point.thresholds[0] for point in results.cut_offs[-1].points if point.model == name)


@pytest.mark.parametrize("key", DECIDING)
def test_every_figure_of_labels_is_what_the_stated_cut_off_gives(key):
    results = compare(metric=key, errors="mistakes.csv")
    wrong = np.zeros(len(SMALL), bool)
    for model, point in zip(results.models, results.cut_offs[0].points, strict=True):
        flagged = SMALL[f"score_{model.name}"] >= point.thresholds[0]
        wrong |= flagged != SMALL.actual
        assert model.matrix.counts == metrics.confusion_matrix(SMALL.actual, flagged).tolist()
        assert model.matrix.counts == [[point.tn, point.fp], [point.fn, point.tp]]
        assert model.metrics["f1"].value == pytest.approx(metrics.f1_score(SMALL.actual, flagged))
        assert model.operating_point == (point.false_positive_rate, point.recall)
    assert set(pd.read_csv("mistakes.csv").id) == set(SMALL.id[wrong])


def test_a_key_that_is_only_shown_moves_nothing():
    plain, shown = compare(metric=None), compare(metric=None, show=KEY)
    assert [model.matrix for model in shown.models] == [model.matrix for model in plain.models]
    assert not shown.cut_offs
    assert shown.verdict.key_metrics[1] == KEY


def test_a_given_threshold_keeps_the_matrix():
    results = compare(threshold=0.7)
    assert results.models[0].matrix == compare(metric=None, threshold=0.7).models[0].matrix
    assert not results.cut_offs[0].sets_answers
    assert results.cut_offs[0].points == compare().cut_offs[0].points


def test_figures_of_labels_are_less_sure_than_at_a_cut_off_that_was_given():
    moved = compare()
    given = compare(threshold={name: threshold_of(moved, name) for name in ("current", "candidate")})
    assert values(moved) == values(given)
    own, other = (next(c for c in results.comparisons if c.metric == "precision") for results in (moved, given))
    assert own.high - own.low > 1.2 * (other.high - other.low)


def test_a_real_cut_off_cannot_share_tied_cases():
    frame = pd.DataFrame({"y_true": [1] * 20 + [0] * 20, "y_score": [0.9] * 8 + [0.6] * 22 + [0.1] * 10})
    results = compare(frame, metric="recall@fpr:0.25")
    assert values(results)["recall@fpr:0.25"] == pytest.approx(0.7)
    assert results.models[0].matrix.counts == [[20, 0], [12, 8]]
    assert "gives 40.0% for model (not 70.0%)" in results.cut_offs[0].note
    gated = compare(frame, metric=None, require="recall@fpr:0.25>=0.6")
    assert any("gives 40.0% for model (not 70.0%)" in note for note in gated.notes)
    assert any("fewer than 10 false alarms" in note for note in results.notes)


def test_a_goal_that_one_model_never_reaches_gives_no_verdict_and_passes_no_gate():
    frame = SMALL.assign(score_current=SMALL.score_current.clip(upper=0.02))
    results = compare(frame, metric="recall@precision:0.7", require="recall@precision:0.7>=0")
    assert results.verdict.winner is None
    reason = results.model("current").metrics["recall@precision:0.7"].reason
    assert results.decision.disqualified == ["current"] and "70%" in reason and states(results, "current", reason)
    assert [check.outcome for check in results.gate.checks] == ["inconclusive", "passed"]
    assert threshold_of(results, "current") is None
    assert results.models[0].matrix.predicted_totals[1] == 0


def test_a_model_without_scores_keeps_its_answers():
    rules = pd.DataFrame({"actual": SMALL.actual, "prediction": (SMALL.score_current > 0.5).astype(int)})
    results = compare({"rules": rules, "new": SMALL[["actual", "score_candidate"]]})
    assert results.models[0].matrix.counts == metrics.confusion_matrix(rules.actual, rules.prediction).tolist()
    assert "rules keeps its own answers" in results.cut_offs[0].note


def test_raw_scores_get_a_matrix():
    raw = SMALL.assign(**{name: np.log(SMALL[name]) * 7 + 30 for name in ("score_current", "score_candidate")})
    assert compare(raw, raw_scores=True).models[1].matrix == compare().models[1].matrix


def test_slices_are_judged_at_the_cut_off_of_the_whole():
    results = compare(by="channel", show="precision@top:50")
    cut, top = threshold_of(results, "candidate"), SMALL.nlargest(50, "score_candidate")
    for item in results.slices:
        frauds = SMALL[(SMALL.channel == item.value) & (SMALL.actual == 1)]
        assert item.estimate("candidate", KEY).value == pytest.approx((frauds.score_candidate >= cut).mean())
        in_top = top.actual[top.channel == item.value].mean()
        assert item.estimate("candidate", "precision@top:50").value == pytest.approx(in_top)
    assert "at the cut-off that the model has on all the cases" in results.findings["slices"]


def test_scores_that_sink_in_one_slice_fail_the_gate_although_it_still_ranks_as_well():
    sunk = FRAUD.assign(score_current=FRAUD.score_candidate)
    sunk.loc[sunk.channel == "store", "score_candidate"] /= 100
    results = compare(sunk, by="channel", baseline="current", fail_if_worse=True)
    assert [item.value for item in results.slices if item.regressed] == ["store"]
    assert not results.gate.passed
    each = compare(sunk, each="channel", baseline="current", require=f"{KEY}>=0.3").gate.checks
    assert [check.outcome for check in each] == ["passed", "failed"]


def test_left_out_rows_do_not_help_through_the_gate():
    found = values(compare(), 1)[KEY]
    holed = SMALL.assign(
        score_candidate=SMALL.score_candidate.mask((SMALL.actual == 1) & (SMALL.score_candidate < 0.1))
    )
    for key in (KEY, "recall"):
        results = compare(holed, missing="drop", baseline="current", require=f"{key}>={found + 0.05}")
        assert values(results, 1)[key] > found + 0.05
        assert results.gate.checks[0].outcome == "failed"


def test_the_gate_says_that_it_judges_the_moved_answers():
    assert any("The gate judges precision at the cut-offs" in note for note in compare(require="precision>0.1").notes)


def test_each_run_has_its_own_cut_off():
    models = trained(0, [3, 3], rows=300)
    results = compare(stacked(models), metric="recall@fpr:0.2")
    alone = [
        values(compare(run.drop(columns="run"), metric="recall@fpr:0.2"))["recall@fpr:0.2"] for run in models["m0"]
    ]
    assert [run["recall@fpr:0.2"] for run in results.models[0].runs] == pytest.approx(alone)
    assert values(results)["recall@fpr:0.2"] == pytest.approx(np.mean(alone))


def test_folds_share_the_top_k_of_the_whole():
    frame = FRAUD.assign(fold=np.arange(len(FRAUD)) % 4)
    results, top = compare(frame, metric="precision@top:100"), frame.nlargest(100, "score_current")
    by_fold = [fold["precision@top:100"] for fold in results.models[0].folds]
    assert by_fold == pytest.approx(top.groupby("fold").actual.mean().tolist())


def test_copies_in_a_group_add_no_certainty():
    copied = pd.concat([SMALL] * 4).rename(columns={"id": "payment"})
    own, plain = compare(copied, group="payment", pool=True).models[0].metrics[KEY], compare().models[0].metrics[KEY]
    assert own.high - own.low == pytest.approx(plain.high - plain.low, rel=0.1)


def test_the_decision_curve():
    curves = compare(metric="net_benefit@0.1").decision_curves
    risks = np.array(curves.everyone.x)
    gains = np.where(SMALL.actual.to_numpy()[:, None], 1, -risks / (1 - risks))
    acts = SMALL.score_current.to_numpy()[:, None] >= risks
    assert curves.models["current"].y == pytest.approx((gains * acts).mean(axis=0), rel=1e-4)
    assert curves.everyone.y == pytest.approx(gains.mean(axis=0), rel=1e-4, abs=1e-12)


def test_every_format_shows_the_cut_offs_and_a_saved_report_reopens(run):
    outputs = "-or.json", "-or.md", "-or.html"
    done = run(f"compare {SAMPLES}/fraud/test.csv --positive fraud --metric {KEY} --show net_benefit@0.1", *outputs)
    report = reportgen.load("r.json")
    report.save("again.html", "r.pdf")
    report.email(to="a@example.org", save="r.eml", no_pdf=True)
    assert Path("again.html").read_text() == Path("r.html").read_text()
    texts = [done.stdout, pdf_text("r.pdf"), *(Path(name).read_text() for name in ("r.md", "r.html", "r.eml"))]
    assert all("Cut-offs for recall at 2% false positive rate" in text for text in texts)
    assert "Decision curve" in texts[1]


@pytest.mark.parametrize(
    ("frame", "metric", "chart"),
    [
        (SMALL, None, "Precision against recall"),
        (pd.concat([FRAUD[FRAUD.actual == 1], SMALL[SMALL.actual == 0][:300]]), None, "ROC curves"),
        (SMALL, "net_benefit@0.1", "Decision curve"),
    ],
)
def test_the_curve_of_page_one(frame, metric, chart):
    report = reportgen.compare(frame, metric=metric)
    assert views.drawings(report.results)[views.view(report.results).page_one_curve].description.startswith(chart)
    report.save("r.html")
    first, _, rest = Path("r.html").read_text().partition("<section")
    assert (f'aria-label="{chart}' in first) == (not report.results.cut_offs)  # whose table takes its place
    assert all(f'aria-label="{name}' in first + rest for name in ("Precision against recall", "ROC curves"))
    assert chart == "ROC curves" or (first + rest).count(f'aria-label="{chart}') == 1  # the slider has its own


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda saved: saved["cut_offs"][0]["points"][0].update(model="x"), "cut-offs do not fit"),
        (lambda saved: saved["cut_offs"][0].update(aimed_at="x"), "cut-offs do not fit"),
        (lambda saved: saved["cut_offs"].extend(saved["cut_offs"] * 2), "the limit is 2"),
        (lambda saved: saved["decision_curves"]["everyone"]["y"].pop(), "decision curves do not fit"),
        (lambda saved: saved["decision_curves"]["everyone"]["x"].__setitem__(0, -5), "decision curves do not fit"),
        (
            lambda saved: saved["models"][0]["metrics"].update({"lift@top:9": saved["models"][0]["metrics"]["f1"]}),
            "Upgrade",
        ),
    ],
)
def test_a_damaged_file_is_refused(damage, words):
    saved = reportgen.compare(SMALL, metric="net_benefit@0.1").to_dict()
    damage(saved)
    Path("r.json").write_text(json.dumps(saved))
    with refusal(words):
        reportgen.load("r.json")


@pytest.mark.parametrize("folds", [0, 5])
@pytest.mark.parametrize(
    ("key", "rate", "mirror"),
    [
        ("specificity@recall:0.8", "specificity", "false_positive_rate"),
        ("recall@fpr:0.1", "recall", "false_negative_rate"),
        ("precision@top:300", "precision", "false_discovery_rate"),
    ],
)
def test_one_quantity_has_one_figure_and_one_range(key, rate, mirror, folds):
    rng = np.random.default_rng(0)
    truth = rng.permutation(2003) < 707
    frame = pd.DataFrame({"y_true": truth, "site": rng.choice(["x", "y"], 2003)})
    frame = frame.assign(**{f"score_{name}": rng.normal(1.5 * truth) for name in "abcd"})
    results = compare(frame.assign(fold=rng.integers(0, folds, 2003)) if folds else frame, metric=key, by="site")
    for model, point in zip(results.models, results.cut_offs[0].points, strict=True):
        tp, fp, fn, tn = point.tp, point.fp, point.fn, point.tn
        of_counts = {"recall": tp / (tp + fn), "precision": tp / (tp + fp), "specificity": tn / (tn + fp)}
        assert {name: model.metrics[name].value for name in of_counts} == pytest.approx(of_counts, rel=1e-12)
    for model in [*results.models, *(model for part in results.slices for model in part.models)]:
        figure, mirrored = model.metrics[key], model.metrics[mirror]
        assert model.metrics[rate] == figure and (mirrored.low, mirrored.high) == (1 - figure.high, 1 - figure.low)
    for name, gap in results.against_reference(key).items():
        same, mirrored = results.against_reference(rate)[name], results.against_reference(mirror)[name]
        assert (same.low, same.high, same.p, same.is_significant) == (gap.low, gap.high, gap.p, gap.is_significant)
        assert (mirrored.low, mirrored.high, mirrored.is_significant) == (-gap.high, -gap.low, gap.is_significant)
    if "@recall" in key:
        assert {model.metrics["recall"].value for model in results.models} == {566 / 707}
