"""Which sections a report has, and what they count."""

import numpy as np
import pytest
from helpers import BREAST_CANCER, DIGITS, SAMPLES, compare_text, random_models
from msgspec.structs import replace
from scipy.special import expit
from sklearn.metrics import confusion_matrix, f1_score
from views import Extent, blocks, drawings, section, tables, view

import reportgen
from reportgen.report.blocks import Charts, Heading

EVERY = ["matrices", "metrics", "head_to_head", "curves", "calibration", "thresholds", "classes", "reading", "glossary"]
PLAIN = ["matrices", "metrics", "head_to_head", "curves", "reading", "glossary"]


def keys(results, extent):
    return [part.key for part in view(results, extent).sections]


def calibrated(**columns):
    rng = np.random.default_rng(3)
    risks = rng.normal(0, 1.5, 3000)
    table = {"y_true": (rng.random(3000) < expit(risks)) * 1, "site": np.arange(3000) % 3}
    return {"a": table | {"y_score": expit(risks)}, "b": table | {"y_score": expit(risks + rng.normal(0, 0.1, 3000))}}


def test_sections_follow_from_the_figures_and_not_from_their_sentences(breast_cancer):
    labels_only = compare_text("y_true,y_pred\n1,1\n0,0\n1,0\n")
    assert keys(labels_only, Extent.FULL) == ["matrices", "metrics", "classes", "reading", "glossary"]
    assert keys(replace(breast_cancer.results, findings={}), Extent.FULL) == EVERY


@pytest.mark.parametrize(
    ("options", "added"), [({}, []), ({"by": "site"}, ["slices"]), ({"cost": "fp=1,fn=4"}, ["thresholds"])]
)
def test_a_short_report_adds_only_what_an_option_asked_for(options, added):
    results = reportgen.compare(calibrated(), **options).results
    assert keys(results, Extent.SHORT) == [*PLAIN[:4], *added, *PLAIN[4:]]


def test_it_has_calibration_where_that_is_clearly_off():
    models = calibrated()
    models["b"] = models["b"] | {"y_score": models["b"]["y_score"] ** 2}
    assert "calibration" in keys(reportgen.compare(models).results, Extent.SHORT)


def test_one_model_keeps_its_classification_table():
    (table,) = tables(section(reportgen.compare(BREAST_CANCER[0]).results, "thresholds", Extent.SHORT))
    assert [row["Probability level"] for row in table] == [f"0.{tenth}" for tenth in range(1, 10)]


@pytest.mark.parametrize("options", [{}, {"require": "recall>=0.5"}, {"metric": "recall@fpr:0.1"}])
def test_a_short_report_has_each_of_the_two_curves_once(options):
    results = reportgen.compare(calibrated(), **options).results
    drawn = drawings(results, Extent.SHORT)
    shown = [name for block in blocks(results, Charts, Extent.SHORT) for name in block.names if name in drawn]
    assert shown.count("roc") == shown.count("precision_recall") == 1


def test_a_slice_has_its_positives_misses_and_false_alarms():
    frames = {name: frame.assign(site=frame.id % 2) for name, frame in random_models(1, rows=300).items()}
    (table, *_) = tables(section(reportgen.compare(frames, by="site").results, "slices", Extent.SHORT))
    for row in table:
        for name, frame in frames.items():
            inside = frame[frame.site == int(row["site"])]
            _, alarms, missed, found = confusion_matrix(inside.y_true, inside.y_pred).ravel()
            assert [row["Positives"], row[f"{name}: Missed"], row[f"{name}: False alarms"]] == [
                str(cases) for cases in (missed + found, missed, alarms)
            ]


def test_among_many_classes_a_slice_counts_wrong_answers_and_a_weighted_one_counts_nothing():
    frame = random_models(1, classes=4, rows=300)["m0"].assign(site=np.arange(300) % 2, w=1 + np.arange(300) % 3)
    (table,) = tables(section(reportgen.compare(frame, by="site").results, "slices"))
    assert [int(row["Wrong"]) for row in table] == (frame.y_true != frame.y_pred).groupby(frame.site).sum().tolist()
    assert "Wrong" not in tables(section(reportgen.compare(frame, by="site", weight="w").results, "slices"))[0][0]


def test_the_summary_names_the_weakest_label_and_its_misses():
    rng, labels = np.random.default_rng(0), np.array(["art", "law", "tax"])
    truth = rng.random((400, 3)) < 0.4
    answers = truth ^ (rng.random((400, 3)) < [0.05, 0.3, 0.1])
    table = {"y_true": [[*labels[row]] for row in truth], "y_pred": [[*labels[row]] for row in answers]}
    code = f1_score(truth, answers, average=None).argmin()
    words = f"“{labels[code]}”: it misses {(truth & ~answers)[:, code].sum()} of {truth[:, code].sum()},"
    assert words in " ".join(view(reportgen.compare(table).results).opening.mistakes)


def test_stated_costs_stand_under_the_title():
    assert (
        "costs: 1 a false alarm, 20 a miss" in view(reportgen.compare(BREAST_CANCER, cost="fp=1,fn=20").results).scope
    )


def test_a_search_with_nothing_to_search_says_nothing():
    results = reportgen.compare(random_models(0)["m0"].drop(columns="id"), find_slices=True).results
    assert "slices" not in keys(results, Extent.FULL)


def test_every_section_describes_the_advised_model():
    results = reportgen.compare(DIGITS, require="brier<=0.06").results
    assert (results.verdict.leader, results.decision.model) == ("random_forest", "logistic")
    for key in ("matrices", "curves", "calibration", "classes"):
        finding = section(results, key).finding
        assert 0 <= finding.find("logistic") < finding.find("random_forest") % len(finding), key
    assert "Formula, worked for logistic" in tables(section(results, "glossary"))[0][0]
    tags = reportgen.compare(sorted((SAMPLES / "tags").glob("*.csv")), baseline="logistic", fail_if_worse=True).results
    assert "Labels that naive_bayes most often mixes up" in [block.text for block in blocks(tags, Heading)]


@pytest.mark.parametrize("extent", [Extent.SHORT, Extent.INTERACTIVE])
def test_a_suite_and_a_trend_show_no_matrix_twice(extent):
    reports = {f"s{seed}": reportgen.compare(random_models(seed, rows=200 + seed)) for seed in range(2)}
    for overview, matrices in ((reportgen.combine(reports), 4), (reportgen.trend(reports), 2)):
        described = [drawing.description for drawing in drawings(overview.results, extent).values() if drawing.table]
        assert len(described) == len(set(described)) == matrices


@pytest.mark.parametrize(("positives", "curve"), [(20, "precision_recall"), (21, "roc")])
def test_page_one_shows_precision_and_recall_up_to_a_fifth_of_positives(positives, curve):
    truth = np.arange(100) < positives
    table = {"y_true": truth * 1, "y_score": expit(truth + np.random.default_rng(0).normal(size=100))}
    assert view(reportgen.compare(table).results).page_one_curve == curve
