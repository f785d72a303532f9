"""The PDF's pages and its tags."""

import collections
import re

import pytest
from helpers import BREAST_CANCER, DIGITS, LONG, SAMPLES, open_pdf, pdf_text, random_models
from msgspec.structs import replace
from reportgen.renderers.page import page

import reportgen
from reportgen.charts import gallery
from reportgen.charts.drawing import Drawing
from reportgen.pango import import_weasyprint
from reportgen.renderers.pdf import to_pdf

FRAUD = {"positive": "fraud", "metric": "recall@fpr:1%", "by": "channel"}
GATE = {"require": ["recall>=0.95", "precision>=0.99"], "fail_if_worse": True}
NAMES = [f"gradient_boosted_trees_with_tuning_v{number}" for number in range(4)]
PAGE_ONES = {
    "plain": lambda: reportgen.compare(BREAST_CANCER),
    "digits": lambda: reportgen.compare(DIGITS),
    "folds": lambda: reportgen.compare(sorted((SAMPLES / "folds").glob("*.csv"))),
    "tags": lambda: reportgen.compare(sorted((SAMPLES / "tags").glob("*.csv")), require="f1>=0.9"),
    "cut-offs": lambda: reportgen.compare(SAMPLES / "fraud/test.csv", **FRAUD),
    "everything": lambda: reportgen.compare(SAMPLES / "fraud/test.csv", baseline="current", **FRAUD, **GATE),
    "twelve models": lambda: reportgen.compare(random_models(0, models=12), baseline="m0", **GATE),
    "long names": lambda: reportgen.compare(dict(zip(NAMES, random_models(1, 4, 200, 4).values())), title=LONG),  # noqa: B905
}


@pytest.mark.parametrize("name", PAGE_ONES)
def test_page_one_is_one_page_and_no_third_of_it_is_blank(name):
    results = PAGE_ONES[name]().results
    drawings = {key: canvas.to_drawing() for key, canvas in gallery.page_one(results) if canvas}
    for paper in ("a4", "letter"):
        html = page(replace(results, paper=paper), drawings, None, for_pdf=True)
        first = re.split('<section|<div class="overleaf"', html)[0]
        pages = import_weasyprint().HTML(string=first).render().pages
        assert len(pages) == 1, paper
        main = next(box for box in pages[0]._page_box.descendants() if box.element_tag == "main")
        assert main.height > 0.7 * pages[0]._page_box.height, paper
        # What gives way is still in the report.
        assert html.count("Gate not passed") == (results.gate is not None)
        assert all(table.title in html for table in results.cut_offs)
        assert html.count('alt="ROC curve') + html.count('alt="Precision against') == 1


@pytest.fixture(scope="module")
def three_models():
    results = reportgen.compare(BREAST_CANCER, title="Biopsies").results
    return to_pdf(page(results, gallery.draw_all(results), None, for_pdf=True))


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
    assert len(by_tag["/Figure"]) > 15 and all(len(figure["/Alt"]) > 20 for figure in by_tag["/Figure"])
    assert any("actual malignant, predicted benign: 9" in figure["/Alt"] for figure in by_tag["/Figure"][:2])


def test_three_models_take_six_pages_and_the_last_is_no_stub(three_models):
    pages = open_pdf(three_models).pages
    assert len(pages) <= 6 and pages[-1].extract_text().count(" is ") >= 9


def test_a_label_of_a_chart_is_set_in_one_piece():
    def strings(svg):
        content = to_pdf(f'<html lang="en"><body>{svg}</body></html>')
        assert "Precision" in pdf_text(content)
        return open_pdf(content).pages[0].get_contents().get_data().count(b"TJ")

    ours = Drawing("", 100, 20, '<text x="1" y="15">Precision</text>').svg()
    assert strings(ours) == 1 and strings(re.sub('font-family="[^"]*"', "", ours)) > 1
