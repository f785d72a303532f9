"""Each recipe runs as written, and gives the result that its text promises."""

import contextlib
import email.policy
import gzip
import json
import re
import sys
import types
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import shell
from helpers import ROOT, SAMPLES, assert_reads_as, one_model, said, values
from sklearn import metrics
from tensors import Tensor

import reportgen
from reportgen.reading.formats.archives import member

PAGE = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^## (.+?)\n.*?^```\w+\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))


def in_python(title, **names):
    exec(RECIPES[title], names)
    assert Path("report.html").exists()
    return types.SimpleNamespace(**names), names["report"].results


def in_shell(title, more=""):
    if not Path("samples").exists():
        Path("samples").symlink_to(SAMPLES)
    done = shell(RECIPES[title].rstrip("\n") + more)
    assert done.returncode == 0, done.stderr
    return done.stdout


def written():
    return reportgen.load("report.json").results


def test_every_recipe_has_a_test():
    source = Path(__file__).read_text(encoding="utf-8")
    assert len(RECIPES) == PAGE.count("```") // 2 and all(f'"{title}"' in source for title in RECIPES)


def test_hold_out():
    own, results = in_python("A hold-out set")
    assert (results.rows, results.positive, results.verdict.winner) == (143, "malignant", None)
    assert "Too close to call" in said(results) and results.verdict.largest_gap
    for place, given in enumerate(own.predictions.values()):
        found = values(results, place)
        assert found["recall"] == pytest.approx(metrics.recall_score(own.y_test, given["y_pred"], pos_label=0))
        assert found["auc"] == pytest.approx(metrics.roc_auc_score(own.y_test == 0, given["proba"][:, 0]))


def test_cross_validation():
    from sklearn.model_selection import cross_val_score

    own, results = in_python("Cross-validation")
    assert (results.cross_validation.folds, results.verdict.winner) == (5, "knn")
    scores = cross_val_score(own.models["bayes"], own.X, own.y, cv=own.splits)
    assert [fold["accuracy"] for fold in results.model("bayes").folds] == pytest.approx(scores)


def test_seeds():
    in_shell("Several seeds")
    rows, results = pd.read_csv(SAMPLES / "runs/wide_net.csv"), written()
    by_seed = (rows.y_true == rows.y_pred).groupby(rows.seed).mean()
    assert results.verdict.winner == "wide_net" and len(by_seed) == 5
    assert [run["accuracy"] for run in results.model("wide_net").runs] == pytest.approx(by_seed.tolist())


def test_pytorch(monkeypatch):
    class Model:
        def __init__(self, logits):
            self.logits = logits

        def eval(self):
            pass

        def __call__(self, rows):
            return Tensor(self.logits[rows])

    torch = types.ModuleType("torch")
    torch.no_grad, torch.cat = (
        contextlib.nullcontext,
        lambda parts: Tensor(np.concatenate([own.array for own in parts])),
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    torch.Tensor = Tensor
    frame, scores = one_model()
    logits = np.log(scores) + 3
    loader = [(rows, Tensor(frame.y_true[rows])) for rows in np.array_split(np.arange(len(frame)), 4)]
    noise = np.random.default_rng(1).normal(0, 3, logits.shape)
    _, results = in_python("PyTorch", old=Model(logits + noise), new=Model(logits), loader=loader)
    assert (results.classes, results.verdict.winner) == (["cat", "dog", "fox"], "new")
    assert_reads_as(results, frame, scores, model=1)
    assert results.model("new").calibration


def test_llm():
    in_shell("An LLM's answers")
    assert {model.name: model.metrics["accuracy"].value for model in written().models} == {
        "short_prompt": 0.5,
        "long_prompt": 1,
    }
    assert sorted(pd.read_csv("wrong.csv").id) == [3, 4]


def test_evaluation_logs():
    logs = ROOT / "tests/reading/tools/logs"
    reported = json.loads((logs / "reported.json").read_text())
    samples = gzip.decompress((logs / "filters.jsonl.gz").read_bytes())
    for folder in ("logs", "old", "new"):
        Path(folder).mkdir()
    for model in ("small", "large"):
        with zipfile.ZipFile(logs / "choice.eval") as log, zipfile.ZipFile(f"logs/{model}.eval", "w") as copy:
            for name in log.namelist():
                copy.writestr(name, member(log, name).replace(b'"topic"', b'"subject"'))
    for model in ("old", "new"):
        Path(model, "samples_sst2.jsonl").write_bytes(samples.replace(b'"strict"', b'"strict-match"'))

    inspect, harness = RECIPES["Inspect AI and lm-evaluation-harness"].splitlines()
    assert shell(inspect).returncode == 0
    assert values(written())["accuracy"] == pytest.approx(reported["choice.eval"]["choice"])
    assert {item.value for item in written().slices} == {"a", "b"}
    assert shell(harness).returncode == 0
    assert values(written())["accuracy"] == pytest.approx(reported["filters.jsonl"]["exact_match,strict"])
    assert (written().baseline, written().rows) == ("old", 24)


def test_fraud():
    in_shell("Fraud and other rare events")
    rows, results = pd.read_csv(SAMPLES / "fraud/test.csv"), written()
    false_alarms, recall, _ = metrics.roc_curve(rows.actual == "fraud", rows.score_candidate, drop_intermediate=False)
    assert results.model("candidate").metrics["recall@fpr:1%"].value == pytest.approx(
        np.interp(0.01, false_alarms, recall)
    )
    assert results.verdict.winner == "candidate" and {item.value for item in results.slices} == set(rows.channel)
    (tuning,) = re.findall("`(--tune-on .*?)`", PAGE)
    in_shell("Fraud and other rare events", f" {tuning}")
    assert "validation" in [table.chosen_on for table in written().cut_offs]


def test_multi_label():
    in_shell("Several labels for each case")
    rows, sheets = (
        pd.read_csv(SAMPLES / "tags/logistic.csv"),
        pd.read_excel("report.xlsx", sheet_name=None, engine="openpyxl"),
    )
    labels = sheets["Classes"].set_index(["Model", "Class"]).loc["logistic"]
    wanted = {own: metrics.f1_score(rows[f"y_true_{own}"], rows[f"y_score_{own}"] >= 0.5) for own in labels.index}
    assert len(wanted) == 6 and labels.F1.to_dict() == pytest.approx(wanted)
    assert sheets["Summary"].iloc[:5, 0].str.contains("logistic is the better model").any()


def test_pull_request():
    output = in_shell("A pull request")
    assert {(check.model, check.outcome) for check in written().gate.checks} == {("proposed", "failed")}
    assert "proposed" in output.partition("Blocked with exit code 1\n")[2]


def test_weekly_mail():
    in_shell("A weekly mail")
    trend = reportgen.load("trend.json").results
    draft = email.message_from_bytes(Path("weekly.eml").read_bytes(), policy=email.policy.default)
    assert trend.direction == "better" and [point.tag for point in trend.points] == ["week 1", "week 2"]
    assert draft["To"] == "team@example.org" and trend.verdict.headline.rstrip(".") in draft["Subject"]
    assert [part.get_content()[:4] for part in draft.iter_attachments()] == [b"%PDF"]
