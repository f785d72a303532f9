"""Opening saved reports."""

import json
import random
import warnings
from pathlib import Path

import pytest
from helpers import ROOT, pdf_text, write

import reportgen
from reportgen import InputError


@pytest.mark.parametrize("path", sorted((ROOT / "tests/saved").glob("format-*.json")), ids=lambda path: path.name)
def test_reports_saved_by_every_release_open_whole(path):
    """These files are never regenerated. A new format adds a file and a migration."""
    report = reportgen.load(path)
    assert report.to_dict() == json.loads(path.read_bytes())
    report.save("r.html", "r.md", "r.pdf")
    assert report.verdict.headline in pdf_text("r.pdf")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace('"format":1', '"format":3'), "newer reportgen"),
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


@pytest.mark.parametrize("seed", range(4))
def test_any_damage_is_refused_or_harmless(seed):
    rng, paths = random.Random(seed), sorted((ROOT / "tests/saved").glob("format-1*.json"))
    for _ in range(25):
        stored = node = json.loads(rng.choice(paths).read_bytes())
        while True:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.85):
                break
            node = node[key]
        node[key] = rng.choice([None, type(node[key])(), "<x>", 99, -1, 0])
        try:
            report = reportgen.load(write(json.dumps(stored), "r.json"))
        except InputError:
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            report.save("r.html", "r.md")
        assert "<x>" not in Path("r.html").read_text(encoding="utf-8")
