"""Opening saved reports."""

import contextlib
import json
import random
import warnings
from pathlib import Path

import pytest
from helpers import ROOT, pdf_text, random_models, write

import reportgen
from reportgen import InputError


@pytest.mark.parametrize("path", sorted((ROOT / "tests/saved").glob("format-*.json")), ids=lambda path: path.name)
def test_reports_saved_by_every_release_open_whole(path):
    """These files are never regenerated. A new format adds a file and a migration."""
    report = reportgen.load(path)
    assert report.to_dict() == json.loads(path.read_bytes())
    report.save("r.html", "r.md", "r.pdf")
    assert report.verdict.headline in " ".join(pdf_text("r.pdf").split())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace('"format":1', '"format":4'), "newer reportgen"),
        (lambda text: text.replace('"mcc"', '"lift_of_2040"'), "know the metric 'lift_of_2040'. Upgrade"),
        (lambda text: text.replace('"task":"binary"', '"task":"ranking"'), "know the value 'ranking'"),
        (lambda text: text.replace('"auc"', '"f1"'), "damaged"),
        (lambda text: text[:-2] + ',"logo":"data:image/png;base64,A"}', "damaged"),
        (lambda text: text[:5000], "damaged"),
        (lambda text: "[]", "not a report"),
        (lambda text: text.replace('"leader":"logistic"', '"leader":"x"'), "damaged"),
        (lambda text: text.replace("[[354,3],", "[[354],"), "matrices"),
        (lambda text: text[:-2] + ',"logo":"https://example.org/a.png"}', "logo"),
    ],
)
def test_a_damaged_or_newer_report_gets_a_clear_message(saved, run, change, words):
    write(change(Path(saved).read_text(encoding="utf-8")), saved)
    result = run("render", saved)
    assert result.exit_code == 2 and words in result.stderr


def damage(rng, node):
    """Overwrite one value, somewhere inside."""
    while True:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.85):
            break
        node = node[key]
    node[key] = rng.choice([None, type(node[key])(), "<x>", 99, -1, 0])


def test_a_damaged_decision_is_refused_or_harmless_in_a_suite_and_a_trend():
    def gated(seed):
        frames = random_models(seed, rows=400, models=3, digits=3)
        frames["m1"] = frames["m1"].assign(y_pred=frames["m1"].y_pred * (frames["m1"].id % 5 == 0))
        frames = {name: frame.assign(site=frame.id % 2) for name, frame in frames.items()}
        rules = {"fail_if_worse": True, "max_drop": "f1=0.1", "require": "recall>=0.8", "each": "site"}
        return reportgen.compare(frames, baseline="m0", no_scores=True, **rules)

    rng, whole, other, opened = random.Random(0), json.dumps(gated(0).to_dict()), gated(1), 0
    for _ in range(300):
        stored = json.loads(whole)
        damage(rng, rng.choice([stored["decision"], stored["decision"]["checks"], stored["models"][1]["collapses"]]))
        with contextlib.suppress(InputError):
            report = reportgen.load(write(json.dumps(stored), "r.json"))
            for document in (report, reportgen.combine({"a": report, "b": other}), reportgen.trend([report, other])):
                document.save("r.md")
            opened += 1
    assert 30 < opened < 270


@pytest.mark.parametrize("seed", range(4))
def test_any_damage_is_refused_or_harmless(seed):
    rng, paths = random.Random(seed), sorted((ROOT / "tests/saved").glob("format-1*.json"))
    for _ in range(25):
        stored = json.loads(rng.choice(paths).read_bytes())
        damage(rng, stored)
        try:
            report = reportgen.load(write(json.dumps(stored), "r.json"))
        except InputError:
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            report.save("r.html", "r.md")
        assert "<x>" not in Path("r.html").read_text(encoding="utf-8")
