"""The words for facts, and the author's note and descriptions in each format."""

import email
import email.policy
import math

import numpy as np
import pytest

import reportgen
from reportgen.report.facts import describe_saving

TRUTH = np.arange(4000) % 2


def model(wrong: range):
    return {"y_true": TRUTH, "y_pred": np.where(np.isin(np.arange(4000), wrong), 1 - TRUTH, TRUTH)}


MODELS = {"big": model(range(400)), "small": model(range(20, 424))}


@pytest.mark.parametrize(
    ("name", "value", "other", "words"),
    [
        ("latency_ms", 12, 85, "is 7 times as fast"),
        ("p95_inference_time", 10, 19.9, "is 1.9 times as fast"),
        ("size_mb", 25, 100, "is 75% smaller"),
        ("price_per_1k", 1, 5000, "is 99% cheaper"),
        ("latency_ms", 0, 85, "is lower on latency (0 ms against 85 ms)"),
        ("latency_ms", 84, 85, "is lower on latency (84 ms against 85 ms)"),
        ("train_time", 1, 7, "is lower on train time (1 against 7)"),
        ("batch_size", 1, 7, "is lower on batch size (1 against 7)"),
    ],
)
def test_a_saving_is_called_what_the_name_says(name, value, other, words):
    assert describe_saving(name, value, other, None) == words


def test_the_advice_bounds_the_loss_by_the_interval():
    report = reportgen.compare(MODELS, fact=["big:latency_ms=85", "small:latency_ms=12"])
    pair = next(pair for pair in report.results.comparisons if pair.metric == "accuracy").seen_from("small")
    bound = math.ceil(-pair.low * 1000) / 10
    assert report.verdict.sentences[0] == f"Take small: it is 7 times as fast, and at most {bound} points worse."


def test_few_cases_give_no_firm_advice():
    models = {name: {key: values[380:460] for key, values in columns.items()} for name, columns in MODELS.items()}
    models["small"]["y_pred"] = model(range(390, 414))["y_pred"][380:460]
    advice = reportgen.compare(models, fact=["big:latency_ms=85", "small:latency_ms=12"]).verdict.sentences[0]
    assert advice.startswith("If you must choose, take small: it is 7 times as fast, but may be up to")


def test_a_missing_fact_is_named():
    sentences = reportgen.compare(MODELS, fact="small:latency_ms=12").verdict.sentences
    assert "No figure for latency was given for big." in sentences


def test_the_note_and_descriptions_stay_text_in_every_format(tmp_path):
    saved = tmp_path / "report.json"
    reportgen.compare(MODELS, note="For the\nreview <i>", about={"small": "60 trees, depth=4"}).save(saved)
    report = reportgen.load(saved)
    report.save(tmp_path / "report.html", tmp_path / "report.md")
    html, comment = ((tmp_path / name).read_text(encoding="utf-8") for name in ("report.html", "report.md"))
    assert html.index("For the review &lt;i&gt;") < html.index("60 trees, depth=4") < html.index('class="headline"')
    assert "> For the review `<i>`\n\n- small: 60 trees, depth=4\n" in comment
    report.email(to="a@example.org", from_="b@example.org", save=tmp_path / "mail.eml", no_pdf=True, note="Replaced")
    mail = email.message_from_bytes((tmp_path / "mail.eml").read_bytes(), policy=email.policy.default)
    for kind in ("plain", "html"):
        body = mail.get_body((kind,)).get_content()
        assert "Replaced" in body and "60 trees" in body and "For the review" not in body
