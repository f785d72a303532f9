"""The PDF's pages and its tags."""

import collections
import re
from urllib.parse import quote

import numpy as np
import pypdfium2
import pytest
import views
from helpers import BREAST_CANCER, DIGITS, LONG, SAMPLES, open_pdf, random_models, stacked, trained
from msgspec.structs import replace

import reportgen
from reportgen.renderers.formats import render

FRAUD = {"positive": "fraud", "metric": "recall@fpr:1%", "by": "channel"}
GATE = {"require": ["recall>=0.95", "precision>=0.99"], "fail_if_worse": True}
AT_A_PRICE = {"cost": "fp=1,fn=5", "metric": "recall@fpr:5%"}
NAMES = [f"gradient_boosted_trees_with_tuning_v{number}" for number in range(4)]
PAGE_ONES = {
    "plain": lambda: reportgen.compare(BREAST_CANCER),
    "digits": lambda: reportgen.compare(DIGITS),
    "folds": lambda: reportgen.compare(sorted((SAMPLES / "folds").glob("*.csv"))),
    "tags": lambda: reportgen.compare(sorted((SAMPLES / "tags").glob("*.csv")), require="f1>=0.9"),
    "cut-offs": lambda: reportgen.compare(SAMPLES / "fraud/test.csv", **FRAUD),
    "everything": lambda: reportgen.compare(SAMPLES / "fraud/test.csv", baseline="current", **FRAUD, **GATE),
    "twelve models": lambda: reportgen.compare(random_models(0, models=12), baseline="m0", **GATE),
    "comparison": lambda: reportgen.compare(churn(), by=["region", "plan"], baseline="m0", **AT_A_PRICE),
    "crowded": lambda: crowded(12),
    "crowded by four": lambda: crowded(4),
    "long names": lambda: reportgen.compare(dict(zip(NAMES, random_models(1, 4, 200, 4).values())), title=LONG),  # noqa: B905
}


def churn():
    frames = random_models(2, rows=3000, models=4, digits=3)
    columns = {"fold": np.arange(3000) % 5, "region": np.arange(3000) // 5 % 4, "plan": np.arange(3000) // 20 % 3}
    return {name: frame.assign(**columns) for name, frame in frames.items()}


def crowded(models):
    """Runs, ten classes, three sentences and the most caveats."""
    report = reportgen.compare(stacked(trained(0, [3] * models, classes=10, rows=300)), baseline="m0")
    lines = [f"{LONG}, and then as much again: {LONG}, {place}." for place in range(8)]
    outline = replace(report.verdict.outline, advice=lines[:1], evidence=lines[1:3], obstacles=lines[3:])
    return reportgen.Report(replace(report.results, verdict=replace(report.verdict, outline=outline, sentences=lines)))


def lowest_text(sheet):
    """How far down the page its text reaches, above the footer, as a share of the room that it has."""
    page, height = sheet.get_textpage(), sheet.get_height()
    bottoms = (page.get_rect(place)[1] for place in range(page.count_rects()))
    return (height - 40 - min(bottom for bottom in bottoms if bottom > 40)) / (height - 84)


@pytest.mark.parametrize("name", PAGE_ONES)
def test_page_one_has_the_chart_the_table_and_the_mistakes_and_no_page_is_half_empty(name):
    results = replace(
        PAGE_ONES[name]().results,
        paper="letter" if name in ("everything", "comparison", "crowded", "crowded by four") else "a4",
    )
    sheets = pypdfium2.PdfDocument(render(results, [".pdf"], None)[".pdf"])
    first = re.sub(r"\s", "", sheets[0].get_textpage().get_text_range())
    assert "Higherisbetter" in first and "95timesin100" in first and re.search("Predicted|Missed", first)
    assert len(sheets) <= {"plain": 4, "comparison": 6}.get(name, 10)
    *others, last = map(lowest_text, sheets)
    assert min(others) > 0.5 and last > 0.25


def test_the_full_pdf_has_every_section(run, saved):
    assert run("render -o short.pdf", saved).exit_code == run("render -o full.pdf --full", saved).exit_code == 0
    short, full = ([item.title for item in open_pdf(f"{name}.pdf").outline[1]] for name in ("short", "full"))
    assert full == [section.title for section in views.view(reportgen.load(saved).results).sections]
    assert set(full) - set(short) == {"Thresholds", "Per class"}


@pytest.fixture(scope="module")
def three_models():
    return render(reportgen.compare(BREAST_CANCER, title="Biopsies").results, [".pdf"], None)[".pdf"]


def elements(node):
    yield node
    for child in (own.get_object() for own in node.get("/K", [])):
        if isinstance(child, dict):
            yield from elements(child)


def test_the_pdf_is_tagged_with_a_language_a_title_and_alternative_texts(three_models):
    pdf = open_pdf(three_models)
    root = pdf.root_object
    assert (root["/Lang"], pdf.metadata.title) == ("en", "Biopsies")
    assert root["/MarkInfo"]["/Marked"] and root["/ViewerPreferences"]["/DisplayDocTitle"]
    by_tag = collections.defaultdict(list)
    for element in elements(root["/StructTreeRoot"]):
        by_tag[element.get("/S")].append(element)
    assert by_tag.keys() >= {"/H1", "/H2", "/P", "/Table", "/TH", "/TD"}
    assert len(by_tag["/Figure"]) > 10 and all(len(figure["/Alt"]) > 20 for figure in by_tag["/Figure"])
    assert any("actual malignant, predicted benign: 9" in figure["/Alt"] for figure in by_tag["/Figure"][:2])


@pytest.mark.filterwarnings("ignore:No installed font")
def test_a_label_in_a_joined_script_is_set_in_one_piece():
    results = reportgen.compare({"y_true": ["شبكة", "cat", "dog"], "y_pred": ["شبكة", "cat", "cat"]}).results
    html = views.page(results, views.Extent.SHORT)
    assert ">شبكة</div>" in html and quote("شبكة") not in html and ">cat</text>" in html
