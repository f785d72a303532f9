"""The cases that a report quotes: which are chosen, and how far they travel."""

import email
import email.policy
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import refusal, write
from views import page

import reportgen
from reportgen.renderers.markdown import to_markdown
from reportgen.renderers.terminal import print_summary

MARKUP = "zebra <script>x()</script> @all | [a](b)\n/close"


def tickets(seed=0, rows=400):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 4, rows)
    frame = pd.DataFrame({"y_true": truth, "text": [f"zebra {row}" for row in range(rows)]})
    for name in ("old", "new"):
        logits = rng.normal(size=(rows, 4)) + np.eye(4)[truth]
        yield frame.assign(**{name: list(np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True))}).rename(
            columns={name: "probabilities"}
        )


def compared(seed=0, **options):
    old, new = tickets(seed)
    return reportgen.compare({"old": old.drop(columns="text"), "new": new}, baseline="old", **options)


def groups(source, **options):
    examples = reportgen.compare(source, examples="text", **options).results.examples
    return {group.kind: group for group in examples.groups}


def test_the_commonest_confusions_take_turns_with_their_most_confident_cases():
    old, new = tickets()
    cases = new.assign(old=old.probabilities.map(np.argmax), new=new.probabilities.map(np.argmax))
    cases["confidence"] = new.probabilities.map(max)
    kinds = "old == y_true != new", "new == y_true != old", "old != y_true != new"
    for group, kind, quota in zip(compared(examples="text").results.examples.groups, kinds, (20, 15, 15), strict=True):
        wanted = cases.query(kind).set_index("text")
        assert (group.total, len(group.cases)) == (len(wanted), quota)
        confusions = wanted.groupby(["y_true", "old" if group.kind == "fixed" else "new"]).confidence
        first = [case.text for case in group.cases[:6]]
        assert set(first) <= set(confusions.idxmax())
        assert list(confusions.transform("size")[first]) == sorted(confusions.size(), reverse=True)[:6]
        for case in group.cases:
            row = wanted.loc[case.text]
            assert (case.actual, case.prediction.label) == (str(row.y_true), str(row.new))
            assert case.baseline_prediction.label == str(row.old)
            assert case.prediction.confidence == pytest.approx(row.confidence, abs=1e-4)


def test_runs_are_judged_by_their_majority():
    scores = {"p": (1, 0.2, 0.9, 0.4), "q": (0, 0.9, 0.1, 0.1), "r": (1, 0.9, 0.8, 0.7), "s": (0, 0.1, 0.2, 0.3)}
    rows = [f"{id},{id}!,{seed},{row[0]},{row[seed]}" for seed in (1, 2, 3) for id, row in scores.items()]
    (case,) = groups(write("\n".join(["id,text,seed,y_true,y_score", *rows])))["wrong"].cases
    assert (case.text, case.prediction.label, case.prediction.confidence) == ("p!", "0", 0.7)


def test_counts_decide_which_confusion_is_commonest():
    table = write("y_true,y_pred,n,text\na,b,1,x\na,b,1,y\nb,a,9,z\na,a,30,v\nb,b,30,w\n")
    wrong = groups(table, count="n")["wrong"]
    assert (wrong.total, [case.text for case in wrong.cases]) == (11, ["z", "x", "y"])


@pytest.mark.parametrize("options", [{"ordinal": True}, {"multi_label": True}])
def test_a_missing_answer_is_not_quoted_as_the_label_that_stands_in_for_it(options):
    truth = write("id,y_true,text\n1,1,p\n2,2,q\n3,3,r\n4,1,s\n5,2,t\n", "truth.csv")
    answers = write("id,y_pred\n5,2\n1,1\n3,3\n4,2\n")
    report = reportgen.compare(answers, truth=truth, missing="wrong", examples="text", **options)
    (wrong,) = report.results.examples.groups
    assert report.mistakes().set_index("text").m_predicted.to_dict() == {"q": "", "s": "2"}
    assert {case.text: case.prediction.label for case in wrong.cases} == {"q": None, "s": "2"}


def test_what_cannot_be_quoted_is_refused():
    with refusal("no column 'txet' for --examples"):
        compared(examples="txet")
    with refusal("--examples needs predicted labels"):
        groups(write("y_true,y_score,text\n1,7,p\n0,3,q\n1,9,r\n0,8,s\n"), raw_scores=True)
    with refusal("--examples is for one test set"):
        reportgen.trend(write("y_true,y_pred,day,text\n1,1,2026-01-01,p\n"), over="day", examples="text")


def test_text_is_cut_and_stays_text():
    frame = pd.DataFrame({"y_true": list("aabbab"), "y_pred": list("baaabb"), "text": [MARKUP, *["long " * 900] * 5]})
    results = reportgen.compare(frame, examples="text").results
    assert sorted(len(case.text) for case in results.examples.groups[0].cases) == [len(MARKUP), 300, 300]
    assert "zebra `<script>x()</script>` `@all` &#124; `[a](b`) `/close` |" in to_markdown(results)
    assert "<script>x" not in page(results)


def test_examples_reach_only_the_outputs_that_are_meant_to_show_them(capsys):
    assert "zebra" not in json.dumps(compared().to_dict())
    compared(examples="text").save("r.json", "r.xlsx")
    report = reportgen.load("r.json")
    assert to_markdown(report.results).count("zebra") == 8
    assert page(report.results).count("zebra") == 50
    print_summary(report.results)
    assert "zebra" not in capsys.readouterr().out
    with zipfile.ZipFile("r.xlsx") as workbook:
        assert not any(b"zebra" in workbook.read(name) for name in workbook.namelist())
    for overview in (reportgen.combine, reportgen.trend):
        assert "zebra" not in json.dumps(overview([report, compared(1, examples="text")]).to_dict())


def test_mail_quotes_no_case_unless_asked_to():
    report = reportgen.compare(write("y_true,y_pred,text\na,b,zebra\na,a,p\nb,b,q\n"), examples="text")

    def parts_that_quote(**options):
        report.email(save="m.eml", attach_html=True, no_pdf=True, **options)
        message = email.message_from_bytes(Path("m.eml").read_bytes(), policy=email.policy.default)
        return [part.is_attachment() for part in message.walk() if b"zebra" in (part.get_payload(decode=True) or b"")]

    with pytest.warns(UserWarning, match="examples are left out"):
        assert parts_that_quote() == []
    assert parts_that_quote(attach_examples=True) == [True]


@pytest.mark.parametrize(
    "damage",
    [
        lambda examples: examples.update(model="other"),
        lambda examples: examples.update(baseline=None),
        lambda examples: examples["groups"].pop(),
        lambda examples: examples["groups"][0]["cases"][0].update(text="x" * 301),
        lambda examples: examples["groups"][0]["cases"][0].pop("baseline_prediction"),
    ],
)
def test_saved_examples_that_do_not_fit_are_refused(damage):
    stored = compared(examples="text").to_dict()
    damage(stored["examples"])
    with refusal("is damaged"):
        reportgen.load(write(json.dumps(stored), "r.json"))
