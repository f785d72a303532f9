"""What page one, the comment, the mail and the terminal open with."""

import json
import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import views
from helpers import BREAST_CANCER, ROOT, SAMPLES, caveat_kinds, decided, in_order, random_models, side_by_side, write
from sklearn.metrics import confusion_matrix

import reportgen
from reportgen.renderers.email import email_body
from reportgen.renderers.markdown import to_markdown
from reportgen.renderers.terminal import print_summary
from reportgen.report.checks import INCONCLUSIVE_EXPLANATION
from reportgen.report.provenance import command_line

COVID = sorted((SAMPLES / "covid").glob("*.csv"))
FRAUD = SAMPLES / "fraud/test.csv"
FLAG = re.compile(r"(?<![\w-])--[a-z]")


def text_of(html):
    body = re.sub(r"(?s)<(style|script)\b.*?</\1>|<wbr>", "", html)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", re.sub(r'="[^"]*"', "", body))).split())


def printed(results):
    return text_of(views.page(results, views.Extent.FULL))


@pytest.fixture
def screens(capsys):
    def of(results):
        print_summary(results)
        mail = email_body(results, None, None, False)
        texts = printed(results), to_markdown(results), text_of(mail.html), mail.text, capsys.readouterr().out
        return [" ".join(text.replace("`", "").split()) for text in texts]

    return of


def test_every_format_says_what_to_do_then_what_is_in_the_way_then_the_mistakes(screens):
    results = reportgen.compare(COVID, count="n", require="recall>=0.8").results
    outline = results.verdict.outline
    assert decided(results)[:2] == ("take", "random_forest") and caveat_kinds(results) == ["narrow_pass"]
    lines = [
        results.verdict.headline,
        *outline.evidence,
        "What stands in the way",
        *outline.obstacles,
        outline.mistakes[0],
        views.gate_heading(results),
    ]
    for text in screens(results):
        places = [text.index(line) for line in lines]
        assert places == sorted(places)
    assert views.view(results).tone == "hindered"
    assert "| positive | 29 | **142** | 171 |" in to_markdown(results).partition("<details>")[0]


def test_it_says_when_the_winner_misses_a_rule_that_another_model_meets():
    patterns = (70, 1, 1, 1), (30, 1, 0, 1), (200, 0, 0, 1), (200, 0, 0, 0)
    results = side_by_side(*patterns, require="recall>=0.9", metric="accuracy")
    assert results.verdict.winner == "a"
    assert decided(results) == ("take", "b", "only_qualified")
    assert in_order(views.view(results).opening.evidence[0], "a", "Recall", "90%", "70.0%")


def test_where_no_model_qualifies_the_baselines_figure_is_given_too():
    results = reportgen.compare(COVID, count="n", baseline="knn", require="recall>=0.95").results
    assert decided(results) == ("none", None, "requirements_missed")
    assert in_order(views.view(results).opening.evidence[0], "95%", "83.0%", "random_forest", "62.6%", "knn")


def test_another_models_failure_is_not_in_the_way_of_the_advice():
    opening = views.view(reportgen.compare(BREAST_CANCER, require="recall>=0.95").results).opening
    assert any(in_order(line, "knn", "92.0%", "random_forest", "93.9%", "Recall", "95%") for line in opening.evidence)
    assert all(line.startswith("logistic") for line in opening.obstacles)


def test_a_gate_that_passes_is_no_obstacle():
    view = views.view(reportgen.compare(COVID, count="n", require="recall>=0.5").results)
    assert view.tone == "won" and not view.opening.obstacles


@pytest.mark.parametrize(("baseline", "candidate"), ["ab", "ba"])
def test_an_inconclusive_gate_names_its_model_and_is_explained(baseline, candidate):
    patterns = (40, 1, 1, 1), (4, 1, 1, 0), (3, 1, 0, 1), (50, 0, 0, 0)
    results = side_by_side(*patterns, baseline=baseline, max_drop={"accuracy": 0.01})
    line = views.view(results).opening.evidence[0]
    assert line.startswith(f"{candidate} ") and results.gate.checks[0].reason in line
    assert INCONCLUSIVE_EXPLANATION in printed(results)


def test_a_given_cut_off_is_saved_and_said_at_the_top(screens):
    report = reportgen.compare(FRAUD, positive="fraud", threshold=0.06)
    frame = pd.read_csv(FRAUD)
    truth, score = (next(name for name in frame if word in name) for word in ("actual", "candidate"))
    _, alarms, missed, _ = confusion_matrix(frame[truth] == "fraud", frame[score] >= 0.06).ravel()
    assert [model["threshold"] for model in report.to_dict()["models"]] == [0.06, 0.06]
    line = report.verdict.outline.mistakes[0]
    assert in_order(line, "candidate", 0.06, missed, alarms)
    assert all(text.index(line) < 700 for text in screens(report.results))


def test_only_a_cut_off_that_was_applied_is_saved():
    def saved(files, **options):
        return [model.threshold for model in reportgen.compare(files, **options).results.models]

    tags = sorted((SAMPLES / "tags").glob("*.csv"))
    assert saved(BREAST_CANCER, threshold={"knn": 0}) == [0, None, None]
    assert saved(tags, threshold=0.3) == [0.3, 0.3] and saved(tags, threshold={"bug": 0.3}) == [None, None]
    assert saved(FRAUD, positive="fraud", metric="recall@fpr:1%") == [0.27, 0.254]


def test_the_mistakes_are_those_of_the_model_to_take_and_the_models_have_one_order():
    results = reportgen.compare(sorted((SAMPLES / "digits").glob("*.csv")), require="brier<=0.06").results
    view, drawings = views.view(results), views.drawings(results)
    assert (results.verdict.leader, results.decision.model) == ("random_forest", "logistic")
    frame = pd.read_csv(SAMPLES / "digits/logistic.csv")
    assert in_order(view.opening.mistakes[0], "1,797", "logistic", (frame.y_true != frame.y_pred).sum())
    assert drawings["mistakes"].description.startswith("Confusion matrix of logistic")
    for chart in ("estimates", view.page_one_curve):
        order = re.findall("random_forest|logistic|naive_bayes", drawings[chart].description)
        assert order == [model.name for model in view.ranked] == ["random_forest", "logistic", "naive_bayes"]


def test_a_report_of_the_release_gets_a_first_screen_and_loses_no_sentence(screens):
    results = reportgen.load(ROOT / "tests/saved/format-1-binary.json").results
    assert results.verdict.outline is None
    for text in screens(results):
        assert all(sentence in text for sentence in [*results.verdict.sentences, results.findings["matrices"]])


def test_a_saved_choice_must_be_one_of_the_models(saved):
    stored = json.loads(Path(saved).read_text())
    stored["verdict"]["choice"] = "nobody"
    with pytest.raises(reportgen.InputError, match="models"):
        reportgen.load(write(json.dumps(stored), "odd.json"))


def test_what_is_forwarded_shows_no_option_and_the_terminal_does(run):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 60)
    frame = pd.DataFrame({"y_true": truth, "y_score": (0.55 - 0.2 * truth + rng.normal(0, 0.12, 60)).clip(0, 1)})
    frame.to_csv("m.csv", index=False)
    rules = "--baseline old --allow-no-baseline --fail-if-worse --metric recall@fpr:10% --require precision>=0"
    result = run(f"compare old=absent.csv m.csv --score-means 1 {rules} -o r.json")
    results = reportgen.load("r.json").results
    assert "--score-means" in result.output and "--threshold" in result.output
    mail = email_body(results, None, None, False)
    short, full = text_of(views.page(results, views.Extent.SHORT)), printed(results)
    command = command_line(results.provenance)
    assert command in full
    for text in (short, full.replace(command, ""), text_of(mail.html), mail.text):
        assert "They may stand for the other class" in text and not FLAG.search(text)


def test_a_column_has_one_number_of_decimals(breast_cancer):
    text = printed(breast_cancer.results)
    for start, end in (("All metrics", "Head to head"), ("Per class", "How the files")):
        assert set(map(len, re.findall(r"\d\.(\d+)%", text[text.index(start) : text.index(end)]))) == {1}


def test_a_real_difference_never_looks_like_a_tie():
    results = side_by_side((500_000, 1, 1, 1), (40, 1, 1, 0), (400_000, 0, 0, 0), (100_000, 0, 1, 1))
    accuracy, *_ = views.tables(views.section(results, "metrics"))[0]
    assert accuracy["a"] != accuracy["b"]


@pytest.fixture(scope="module")
def many_classes():
    rng = np.random.default_rng(1)
    truth = np.repeat(np.arange(40), 60)
    chances = {"a": np.linspace(0.4, 0.95, 40), "b": np.linspace(0.9, 0.4, 40)}
    answers = {
        name: np.where(rng.random(truth.size) < own[truth], truth, (truth + 1) % 40) for name, own in chances.items()
    }
    frames = {name: {"y_true": truth, "y_pred": own} for name, own in answers.items()}
    return reportgen.compare(frames, baseline="a").results, {
        name: confusion_matrix(truth, own) for name, own in answers.items()
    }


def test_hard_classes_and_confusions_cover_every_model(many_classes):
    results, matrices = many_classes
    (confusions,), classes = (views.tables(views.section(results, key))[:1] for key in ("matrices", "classes"))
    cases = {(int(row["Actual"]), int(row["Predicted"])): row for row in confusions}
    for name, matrix in matrices.items():
        hardest = int(matrix.diagonal().argmin())
        assert str(hardest) in [row["Class"] for row in classes[0]] and (hardest, (hardest + 1) % 40) in cases
        assert all(int(row[name]) == matrix[pair] for pair, row in cases.items())


def test_the_lists_of_changed_classes_agree(many_classes):
    results, _ = many_classes
    (change,) = results.matrix_changes
    named = {int(row["Class"]) for row in views.tables(views.section(results, "classes"))[1]}
    assert len(named) == 10 and named <= set(change.classes) == {code for code, _ in change.recall_changes}


def test_scores_without_answers_have_no_mistakes_to_show():
    frames = {
        name: own.drop(columns="y_pred").assign(y_score=own.y_score * 9) for name, own in random_models(0).items()
    }
    results = reportgen.compare(frames, raw_scores=True).results
    assert not views.view(results).opening.mistakes and "What the mistakes are" not in printed(results)


NEAR = (60, 1, 1, 1), (8, 1, 1, 0), (12, 1, 0, 0), (5, 0, 1, 0), (115, 0, 0, 0)


@pytest.mark.parametrize(("rule", "choice", "other"), [("recall>=0.8", "a", "b"), ("specificity>=0.99", "b", "a")])
def test_the_advice_is_a_model_that_meets_the_requirements(rule, choice, other):
    results = side_by_side(*NEAR, require=rule)
    verdict = results.verdict
    assert verdict.winner is None and verdict.choice == choice
    assert decided(results) == ("take", choice, "only_qualified") and results.decision.disqualified == [other]
    assert any(in_order(line, other, rule.partition(">")[0].capitalize()) for line in verdict.outline.evidence)


def with_gaps(**options):
    frames = random_models(0, rows=200, digits=3)
    return reportgen.compare({"old": frames["m0"], "new": frames["m1"][:-30]}, **options).results


def test_a_cut_off_is_kept_for_a_model_whose_gaps_count_as_wrong():
    results = with_gaps(missing="wrong", threshold=0.3)
    assert [model.threshold for model in results.models] == [0.3, 0.3]
    assert "neither class in 30 cases" in " ".join(views.view(results).opening.mistakes)


def test_a_requirement_says_why_its_figure_is_not_the_reports():
    line = views.view(with_gaps(missing="drop", baseline="old", require="accuracy>=0.8")).opening.evidence[0]
    assert in_order(line, "new", 30)


@pytest.mark.parametrize(("weight", "words"), [(0.005, "By weight, the share"), (50, "sums of weights")])
def test_sums_of_weights_do_not_pass_for_cases(weight, words):
    frame = random_models(0, rows=200)["m0"].assign(w=weight)
    assert words in views.view(reportgen.compare(frame, weight="w").results).opening.mistakes[-1]


def test_a_requirement_for_each_slice_names_the_worst():
    frames = {name: own.assign(site=np.arange(200) % 2) for name, own in random_models(0, rows=200).items()}
    line = views.view(reportgen.compare(frames, require="accuracy>=0.99", each="site").results).opening.evidence[1]
    assert in_order(line, "m0", "77.0%", "site", 1)
