"""The mail on a phone."""

import base64

import pytest
from helpers import BREAST_CANCER, DIGITS, LONG, SAMPLES
from series import report_on

import reportgen
from reportgen.charts.palette import model_looks
from reportgen.delivery.mail import _default_subject
from reportgen.renderers.email import email_body

# The words and ranges of the tables and the date, where they stand on more than one line.
BROKEN = r"""() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
  while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\w+_\w+|[\d.]+([–-][\d.]+)+/g)) {
    const range = document.createRange();
    range.setStart(walker.currentNode, word.index);
    range.setEnd(walker.currentNode, word.index + word[0].length);
    if (range.getClientRects().length > 1) broken.push(word[0]);
  }
  return broken;
}"""
REPORTS = {
    "gate": lambda: reportgen.compare(BREAST_CANCER, baseline="knn", require="recall>=0.95"),
    "many metrics": lambda: reportgen.compare(DIGITS),
    "cut-offs": lambda: reportgen.compare(SAMPLES / "fraud/test.csv", positive="fraud", metric="recall@fpr:1%"),
    "suite": lambda: reportgen.combine(
        {name: report_on(name, {f"model_{n}": 9 * n for n in range(6)}) for name in "ab"}
    ),
}


def on_a_phone(browser, results):
    mail, page = email_body(results, None, None, False), browser.new_page(viewport={"width": 360, "height": 800})
    html = mail.html
    for picture in mail.pictures:
        html = html.replace(f"cid:{picture.cid}", f"data:image/png;base64,{base64.b64encode(picture.content).decode()}")
    page.set_content(html)
    return page


@pytest.fixture(scope="module")
def gated():
    return REPORTS["gate"]().results


@pytest.mark.parametrize("name", REPORTS)
def test_no_name_range_or_date_breaks_and_nothing_overflows(browser, name):
    page = on_a_phone(browser, REPORTS[name]().results)
    assert page.evaluate(BROKEN) == [] and page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_very_long_name_breaks_and_does_not_overflow(browser):
    results = report_on("test", {LONG: 10, "x" * 70: 50, "b": 30}, require="accuracy>=0.9").results
    assert on_a_phone(browser, results).evaluate("document.documentElement.scrollWidth") == 360


def test_every_figure_is_kept_when_a_table_is_split():
    results = REPORTS["many metrics"]().results
    html = email_body(results, None, None, False).html
    brier = [model.metrics["brier"] for model in results.models]
    assert html.count(">Model</th>") == 2 and all(f"{each.low:.3f}–{each.high:.3f}" in html for each in brier)


def test_the_subject_says_who_failed_the_gate(gated):
    headline = gated.verdict.headline.removesuffix(".")
    assert _default_subject(gated).endswith(f"{headline} (gate not passed by random_forest)")


def test_the_matrix_follows_the_mistakes_and_each_chart_has_its_note_as_text(gated):
    html = email_body(gated, None, None, False).html
    parts = ["What the mistakes are", "cid:chart1", ">Percentages are shares", "cid:chart2", ">The dot is the result"]
    assert sorted(parts, key=html.index) == parts


def test_a_model_has_the_marker_of_its_charts(gated):
    html, shapes = email_body(gated, None, None, False).html, {"o": "●", "s": "■", "D": "◆"}
    for name, look in model_looks(gated).items():
        assert f'{look.colour}">{shapes[look.marker]}</span>&nbsp;{name}' in html
