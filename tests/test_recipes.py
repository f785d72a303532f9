"""Each recipe runs as written, and gives the result that its text promises."""

import contextlib
import email.policy
import gzip
import json
import re
import shutil
import socket
import sys
import types
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from aiosmtpd.controller import Controller
from commands import quick_shell
from helpers import ROOT, SAMPLES, assert_reads_as, one_model, values
from runner import sample
from servers import free_port
from sklearn import metrics
from tensors import Tensor

import reportgen
from reportgen.reading.formats.archives import read_zip_member

PAGE = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^## (.+?)\n.*?^```\w+\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))


def in_python(title, **names):
    exec(RECIPES[title], names)
    assert Path("report.html").exists()
    return types.SimpleNamespace(**names), names["report"].results


def in_shell(title, more=""):
    if not Path("samples").exists():
        Path("samples").symlink_to(SAMPLES)
    done = quick_shell(RECIPES[title].rstrip("\n") + more)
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
    assert results.decision.reason == "too_close" and results.verdict.largest_gap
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


def test_mlflow(monkeypatch):
    contacted = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: contacted.append(address) or [])
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: contacted.append(address))
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", Path("mlruns").absolute().as_uri())
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")  # SQLite's takes seconds to set up
    import mlflow

    client = mlflow.MlflowClient()
    experiment = client.create_experiment("churn")
    logged = [
        ("candidate", "random_forest", "FINISHED"),
        ("live", "naive_bayes", "FINISHED"),
        ("candidate", "logistic", "FINISHED"),
        ("candidate", "naive_bayes", "FAILED"),
    ]
    runs = []
    for time, (name, model, status) in enumerate(logged, 1):
        runs.append(client.create_run(experiment, time, run_name=name).info.run_id)
        client.log_artifact(runs[-1], shutil.copy(SAMPLES / f"digits/{model}.csv", "predictions.csv"))
        client.set_terminated(runs[-1], status)

    _, results = in_python("MLflow runs")
    rows = pd.read_csv(SAMPLES / "digits/logistic.csv")
    assert results.model("candidate").metrics["accuracy"].value == pytest.approx((rows.y_true == rows.y_pred).mean())
    assert reportgen.load(client.download_artifacts(runs[2], "comparison/report.json")).results == results
    tags = client.get_run(runs[2]).data.tags
    assert (results.verdict.winner, tags["comparison.passed"]) == ("candidate", "True")
    assert tags["comparison.verdict"] == results.verdict.headline and not contacted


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
                copy.writestr(name, read_zip_member(log, name).replace(b'"topic"', b'"subject"'))
    for model in ("old", "new"):
        Path(model, "samples_sst2.jsonl").write_bytes(samples.replace(b'"strict"', b'"strict-match"'))

    inspect, harness = RECIPES["Inspect AI and lm-evaluation-harness"].splitlines()
    assert quick_shell(inspect).returncode == 0
    assert values(written())["accuracy"] == pytest.approx(reported["choice.eval"]["choice"])
    assert {item.value for item in written().slices} == {"a", "b"}
    assert quick_shell(harness).returncode == 0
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


@pytest.fixture
def inbox(monkeypatch):
    """The mails that reach a server on this machine."""
    mails = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    server = Controller(Handler(), "127.0.0.1", free_port(), server_hostname="test")
    server.start()
    settings = {"HOST": "127.0.0.1", "PORT": str(server.port), "SECURITY": "none", "FROM": "reports@example.org"}
    for setting, value in settings.items():
        monkeypatch.setenv(f"REPORTGEN_SMTP_{setting}", value)
    yield mails
    server.stop()


def test_weekly_mail(inbox):
    in_shell("A weekly mail")
    trend = reportgen.load("week.json").results
    rows = pd.read_csv(SAMPLES / "weekly/log.csv").merge(pd.read_csv(SAMPLES / "weekly/labels.csv"), how="left")
    broken, last = (rows[rows.date.between(*days)] for days in [("2026-12-21", "2026-12-27"), ("2026-12-28", "2028")])
    falls = [shift for shift in trend.watch.shifts if shift.way == "worse"]
    assert {(shift.model, trend.points[shift.place].tag) for shift in falls} == {("live", "2026-12-21")}
    assert {shift.quantity.value for shift in falls} == {None, "south"}
    recall = metrics.recall_score(broken.actual == "late", broken.score_live >= 0.5)
    assert trend.points[-2].estimate("live", "recall").value == pytest.approx(recall)
    assert trend.points[-1].provisional and trend.points[-1].unlabelled == last.actual.isna().sum()
    assert trend.direction == "worse" and not trend.gate.passed and Path("weekly.eml").exists() and not inbox

    assert quick_shell(RECIPES["A weekly mail"].replace(" --save weekly.eml", "")).returncode == 0
    (mail,) = inbox
    assert mail["To"] == "team@example.org" and trend.verdict.headline.rstrip(".") in mail["Subject"]
    assert [part.get_content()[:4] for part in mail.iter_attachments()] == [b"%PDF"]


@pytest.mark.parametrize(
    ("when", "today", "exit_code", "mails"),
    [
        ("always", "2026-12-21", 0, 1),
        ("on-failure", "2026-12-21", 0, 0),
        ("on-failure", "2026-12-28", 1, 1),
        ("always", "2026-01-05", 2, 0),  # before the log begins
    ],
)
def test_the_weekly_workflow(inbox, when, today, exit_code, mails):
    for name in ("log.csv", "labels.csv"):
        shutil.copy(SAMPLES / "weekly" / name, name)
    script = sample("github-weekly")["jobs"]["check"]["steps"][-1]["run"]
    done = quick_shell(f"date() {{ echo {today}; }}\nMAIL={when}\n{script}")
    assert (done.returncode, len(inbox)) == (exit_code, mails), done.stderr


def test_the_weekly_sample_is_what_its_script_writes():
    assert quick_shell(f"python '{SAMPLES / 'make_weekly.py'}' made").returncode == 0
    for name in ("log.csv", "labels.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(f"made/{name}"), pd.read_csv(SAMPLES / "weekly" / name))
