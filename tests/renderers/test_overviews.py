"""Suites and trends in every format, in a comment and in a mail."""

import email
import email.policy
import json
import random
import warnings
from pathlib import Path

import pytest
from forge import TOKEN, Forge
from helpers import LONG, ROOT, pdf_text, write
from markdown_it import MarkdownIt
from msgspec.structs import replace
from series import commits, report_on

import reportgen

SAVED = {kind: ROOT / f"tests/saved/format-2-{kind}.json" for kind in ("suite", "trend")}
NASTY = "<img src=x> @team #12 a|b `c` *d*"
each_kind = pytest.mark.parametrize("kind", SAVED)


def named(kind, name):
    models = [{name: 40, "other": wrong} for wrong in (41, 150, 160)]
    if kind == "suite":
        gate = {"baseline": name, "fail_if_worse": True}
        return reportgen.combine({f"{name} {n}": report_on(str(n), own, **gate) for n, own in enumerate(models)})
    return reportgen.trend({f"{name} {n}": own for n, own in enumerate(commits(*models))})


@pytest.fixture(scope="module")
def large():
    def models(place):
        return {f"{LONG} {n}": 20 + 25 * ((n + place) % 6) for n in range(6)}

    gate = {"require": ["accuracy>0.9", "f1>0.9"]}
    suite = reportgen.combine({f"{LONG} {n}": report_on(str(n), models(n), **gate) for n in range(20)})
    kinds = [own.results for own in commits(*map(models, range(6)))]
    trend = reportgen.trend([reportgen.Report(replace(kinds[n % 6], tag=f"build {n}")) for n in range(200)])
    return {"suite": suite, "trend": trend}


@each_kind
def test_every_format_says_the_same_and_survives_saving(run, kind):
    report = reportgen.load(SAVED[kind])
    assert run("render -o r.html -o r.md -o r.json --title Weekly --rows predicted", SAVED[kind]).exit_code == 0
    assert report.to_dict()["format"] == 2 and report.to_dict()["kind"] == kind
    for path in ("r.html", "r.md"):
        text = Path(path).read_text(encoding="utf-8").replace("`", "")
        assert report.verdict.headline in text and "Weekly" in text and "Confusion matrices" in text
    assert "Predicted ↓ Actual →" in Path("r.md").read_text(encoding="utf-8")
    reportgen.load("r.json").save("again.html")
    assert Path("again.html").read_bytes() == Path("r.html").read_bytes()


@each_kind
def test_names_stay_text(kind):
    named(kind, NASTY).save("r.html", "r.md")
    assert "<img src=x>" not in Path("r.html").read_text(encoding="utf-8")
    html = MarkdownIt("commonmark").enable("table").render(Path("r.md").read_text(encoding="utf-8"))
    outside_code = "".join(piece.partition("</code>")[2] for piece in f"</code>{html}".split("<code>"))
    assert not any(active in outside_code for active in ("<img", "@team", "#12 ", "<em>")) and "<img" not in html


@each_kind
def test_the_page_fits_a_phone(browser, kind):
    named(kind, LONG).save("r.html")
    page = browser.new_page(viewport={"width": 360, "height": 800})
    page.goto(Path("r.html").absolute().as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("svg:visible").first.bounding_box()["width"] <= 360
    page.close()


@each_kind
def test_a_large_one_fits_one_comment(large, kind, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    with Forge("github") as server:
        for _ in range(2):
            large[kind].comment(service="github", repo="o/r", pr=5, api_url=server.address)
        server.shutdown()
    (body,) = (comment["body"] for comment in server.comments)
    assert len(body.encode()) <= 65_536 and large[kind].verdict.headline[:20] in body and "|:--|" in body


@each_kind
def test_a_large_one_fits_a_mail(large, kind):
    large[kind].email(save="draft.eml", no_pdf=True)
    message = email.message_from_bytes(Path("draft.eml").read_bytes(), policy=email.policy.default)
    assert large[kind].verdict.headline.removesuffix(".") in message["Subject"]
    assert ("gate not passed" in message["Subject"]) == (kind == "suite")
    assert len(message.get_body(["html"]).get_content().encode()) < 90_000
    assert "likely range" in message.get_body(["plain"]).get_content()
    assert sum(part.get_content_type() == "image/png" for part in message.walk()) == (2 if kind == "suite" else 1)


def test_a_mail_has_the_pdf(run):
    assert run("email --save draft.eml", SAVED["trend"]).exit_code == 0
    message = email.message_from_bytes(Path("draft.eml").read_bytes(), policy=email.policy.default)
    assert "Report by report" in pdf_text(next(message.iter_attachments()).get_content())


def test_templates_for_one_report_do_not_break_a_suite():
    write('{% extends "builtin/report.html" %}{% block footer %}{{ report.rows }}{% endblock %}', "house/report.html")
    write("h1 { color: #6b1d3a }", "house/custom.css")
    write("Summary of {{ report.title }}", "house/sections/summary.html")
    reportgen.load(SAVED["suite"]).save("r.html", templates="house")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "#6b1d3a" in page and "Summary of legal" in page


@each_kind
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"kind":"', '"kind":"new_', "does not know the kind 'new_"),
        ('"format":2', '"format":99', "its format is 99"),
        ('"format":1', '"format":99', "its format is 99"),
        ('"accuracy"', '"lift_of_2040"', "does not know the metric 'lift_of_2040'. Upgrade"),
        ('"leader":"', '"leader":"x', "damaged"),
        ('"title":"', '"title":"' + "x" * 10_001, "larger than a report may be"),
    ],
    ids=lambda text: text[:20],
)
def test_a_newer_or_damaged_file_gets_a_clear_message(run, kind, old, new, words):
    result = run("render", write(SAVED[kind].read_text(encoding="utf-8").replace(old, new), "r.json"))
    assert result.exit_code == 2 and words in result.stderr


def test_format_2_without_a_kind_is_a_report(saved):
    write(Path(saved).read_text(encoding="utf-8").replace('"format":1', '"format":2'), saved)
    assert reportgen.load(saved).results.rows == 569


def damage(stored, rng, spared=()):
    node = stored
    while True:
        key = rng.choice([own for own in node if own not in spared] if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.85):
            break
        node = node[key]
    node[key] = rng.choice([None, type(node[key])(), "<x>", 99, -1, 0, 1e300, -1e300, 1e-300])
    return write(json.dumps(stored), "damaged.json")


@each_kind
def test_any_damage_is_refused_or_harmless(kind, trials=15):
    rng = random.Random(0)
    for _ in range(trials):
        try:
            report = reportgen.load(damage(json.loads(SAVED[kind].read_bytes()), rng, spared=("report", "latest")))
        except reportgen.InputError:
            continue
        with warnings.catch_warnings(action="ignore"):
            report.save("r.html", "r.md")
        assert "<x>" not in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", [reportgen.combine, reportgen.trend])
def test_a_damaged_member_is_refused_or_gives_a_file_that_opens(command, trials=60):
    rng, models = random.Random(0), {"a": 40, "b": 90}
    first, stored = (
        report_on("x", {"a": 30, "b": 70}),
        json.dumps(report_on("x" if command is reportgen.trend else "y", models).to_dict()),
    )
    for _ in range(trials):
        try:
            command([first, damage(json.loads(stored), rng, spared=("worked", "reading", "per_class"))]).save(
                "r.json", "r.md"
            )
        except reportgen.InputError:
            continue
        assert reportgen.load("r.json").verdict.headline
