"""HTML, PDF, Markdown and JSON."""

import http.server
import io
import re
import threading
from html import unescape
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import views
from helpers import (
    BREAST_CANCER,
    ODD,
    odd_report,
    open_pdf,
    pdf_text,
    random_models,
    refusal,
    write,
)
from markdown_it import MarkdownIt
from PIL import Image
from views import gate_heading

import reportgen
from reportgen.pango import import_weasyprint
from reportgen.renderers.markdown import to_markdown

FORMATS = ("json", "html", "md", "pdf")


def squeezed(text):
    return re.sub(r"\s", "", text)


def markdown_html(text):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


@pytest.mark.filterwarnings("ignore:No installed font")
@pytest.mark.parametrize("classes", [ODD, ODD[:2]])
def test_odd_names_appear_literally_in_every_chart_and_format(classes):
    report = odd_report(classes)
    report.save(*(f"r.{suffix}" for suffix in FORMATS))
    models = [model.name for model in report.results.models]
    charts = {
        name: squeezed(unescape(re.sub("<[^>]+>", "", own.svg())))
        for name, own in views.drawings(report.results).items()
    }
    for name in map(squeezed, models):
        assert all(name in charts[chart] for chart in ("estimates", "roc", "precision_recall", "reliability"))
    assert all(squeezed(name) in charts[f"matrix/{models[0]}"] for name in classes)

    html, markdown = Path("r.html").read_text(encoding="utf-8"), markdown_html(Path("r.md").read_text(encoding="utf-8"))
    assert html.count("<script>") == (len(classes) == 2) and "<script>" not in markdown
    for text in (unescape(re.sub("<[^>]+>", "", html)), unescape(re.sub("<[^>]+>", "", markdown))):
        assert all(name in text for name in classes + models)
    assert all(squeezed(name) in squeezed(pdf_text("r.pdf")) for name in classes + models if name.isascii())


def test_a_long_unbroken_name_pushes_no_table_off_the_page():
    frames = random_models(0, models=4)
    results = reportgen.compare(
        dict(zip(["x" * 80, "boosted_trees_tuned_v12", "b", "c"], frames.values(), strict=True))
    ).results
    document = import_weasyprint().HTML(string=views.page(results, views.Extent.FULL)).render()
    for sheet in document.pages:
        tables = [box for box in sheet._page_box.descendants() if box.element_tag == "table"]
        assert all(box.position_x + box.width <= sheet.width - 50 for box in tables)
    assert len(document.pages) <= 9


@pytest.mark.parametrize(
    "name",
    [
        *("@octocat", "#12", "GH-26", "a/b#1", "deadbeef1", "/close", "x\n/merge", "!3", "~bug", "%1", ":tada:"),
        *("www.example.org", "https://example.org", "![x](y)", "a``b", "a\\|b", "**x**", "&amp;", "<!--", "$x$"),
    ],
)
def test_a_name_cannot_act_in_markdown(name):
    table = {"y_true": [name, "b", name], "y_pred": [name, "b", "b"]}
    text = to_markdown(reportgen.compare({name: table, "other": table}, title=name).results)
    html = markdown_html(text)
    outside_code = re.sub(r"<code>.*?</code>|<[^>]+>", "", html)
    assert name.split()[-1] not in unescape(outside_code) and not re.search(r"^\s*/", text, re.MULTILINE)
    assert name.split()[-1] in unescape(re.sub("<[^>]+>", "", html))
    assert html.count("<table>") == 5 and '<td style="text-align:right"></td>' not in html


def test_a_long_comment_drops_whole_sections_and_says_so(breast_cancer):
    whole = to_markdown(breast_cancer.results)
    short = to_markdown(breast_cancer.results, limit=len(whole.encode()) - 1)
    assert "Confusion matrices" in whole and "Confusion matrices" not in short
    assert "size limit of a comment: confusion matrices." in short
    assert short.count("<details>") == short.count("</details>") == 1
    assert breast_cancer.verdict.headline in to_markdown(breast_cancer.results, limit=700)


def test_render_gives_the_bytes_of_the_direct_run(run):
    def outputs(stem):
        return " ".join(f"-o {stem}.{suffix}" for suffix in FORMATS)

    assert (
        run(f"compare {outputs('direct')} --rows predicted --paper letter --title Trial", *BREAST_CANCER).exit_code == 0
    )
    with matplotlib.rc_context(
        {"font.size": 30, "savefig.bbox": "tight", "patch.linewidth": 9, "svg.fonttype": "path"}
    ):
        assert run(f"render direct.json {outputs('again')}").exit_code == 0
    for suffix in FORMATS:
        assert Path(f"again.{suffix}").read_bytes() == Path(f"direct.{suffix}").read_bytes(), suffix
    assert open_pdf("direct.pdf").pages[0].mediabox.width == 612


def test_the_pdf_is_short_with_bookmarks_and_page_one_stands_alone(breast_cancer):
    breast_cancer.save("r.pdf", "r.html")
    pdf = open_pdf("r.pdf")
    first = squeezed(pdf.pages[0].extract_text())
    for words in (
        breast_cancer.verdict.headline,
        breast_cancer.verdict.outline.mistakes[0],
        gate_heading(breast_cancer.results),
        "AUC is the chance",
    ):
        assert squeezed(words) in first
    assert len(pdf.pages) <= 8 and round(pdf.pages[0].mediabox.width) == 595
    assert {"Confusion matrices", "Methods and glossary"} <= {item.title for item in pdf.outline[1]}
    assert Path("r.html").stat().st_size <= 300_000


def test_a_report_holds_no_ids_and_no_folders():
    frame = random_models(0)["m0"]
    file = write(frame.assign(id="patient" + frame.id.astype(str)).to_csv(index=False), "private/m.csv")
    reportgen.compare(Path(file).absolute()).save("r.json", "r.html", "r.md")
    for suffix in FORMATS[:3]:
        assert not re.search("patient|private", Path(f"r.{suffix}").read_text(encoding="utf-8"))


def test_logo_and_template_overrides(breast_cancer):
    picture = io.BytesIO()
    Image.new("RGB", (60, 20), "teal").save(picture, "png")
    write(
        '{% extends "builtin/report.html" %}{% block footer %}Rows: {{ report.rows }}{% endblock %}', "own/report.html"
    )
    write("h1 { color: teal }", "own/custom.css")
    write("<p>Ask the data team.</p>", "own/sections/glossary.html")
    breast_cancer.save("r.html", "r.pdf", logo=write(picture.getvalue(), "logo.png"), templates="own", title="<Q3>")
    html = Path("r.html").read_text(encoding="utf-8")
    assert all(
        part in html
        for part in (
            "Rows: 569",
            "color: teal",
            "Ask the data team",
            "<h1>&lt;Q3&gt;</h1>",
            breast_cancer.verdict.headline,
        )
    )
    assert len(open_pdf("r.pdf").pages[0].images) == 1


@pytest.mark.parametrize("template", ["{% if %}", "{{ nothing.here }}"])
def test_a_broken_template_is_bad_input(breast_cancer, template):
    write(template, "own/report.html")
    with refusal("--templates"):
        breast_cancer.save("r.html", templates="own")


def test_the_pdf_fetches_no_file_and_no_url(breast_cancer):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    Image.new("RGB", (9, 9)).save("local.png")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for place, url in enumerate(
            [f"http://127.0.0.1:{server.server_port}/a.png", Path("local.png").absolute().as_uri()]
        ):
            write(f'<img src="{url}">', f"own{place}/report.html")
            with refusal("only what is embedded"):
                breast_cancer.save("r.pdf", templates=f"own{place}")
        server.shutdown()
    assert not requests and not Path("r.pdf").exists()


def test_a_letter_that_no_font_has_is_reported():
    report = reportgen.compare({"\U0010fffd": {"y_true": [0, 1], "y_pred": [0, 1]}})
    with pytest.warns(UserWarning, match="No installed font"):
        report.save("r.pdf")


@pytest.mark.parametrize(("classes", "models"), [(100, 2), (1000, 3), (2, 12)])
def test_many_classes_or_models_give_a_report_of_bounded_length(classes, models):
    rng = np.random.default_rng(0)
    truth = np.arange(5000) % classes
    answers = {
        f"pred_m{m}": np.where(rng.random(5000) < 0.7, truth, rng.integers(0, classes, 5000)) for m in range(models)
    }
    reportgen.compare({"y_true": truth} | answers).save("r.pdf", "r.json")
    assert len(open_pdf("r.pdf").pages) <= 8
    matrix = reportgen.load("r.json").results.models[0].matrix
    assert (matrix.counts is None) == (classes > 100)
    assert sum(cases for a, p, cases in matrix.occupied() if a == p) == (answers["pred_m0"] == truth).sum()


def test_report_size_does_not_grow_with_rows():
    def size(rows):
        rng = np.random.default_rng(0)
        truth = rng.integers(0, 2, rows)
        scores = {f"proba_m{m}": 1 / (1 + np.exp(rng.standard_normal(rows) - truth)) for m in "abc"}
        reportgen.compare({"y_true": truth} | scores).save("r.html")
        return Path("r.html").stat().st_size

    assert size(200_000) < min(size(2_000) * 1.1, 300_000)


def test_a_template_that_is_added_later_is_used(breast_cancer):
    write("", "house/custom.css")
    breast_cancer.save("before.html", templates="house")
    write("Our own summary", "house/sections/summary.html")
    breast_cancer.save("after.html", templates="house")
    assert "Our own summary" in Path("after.html").read_text(encoding="utf-8")


def test_a_page_that_stands_by_itself_gets_its_matrices_as_pictures(breast_cancer):
    write("<html><body>{{ charts('matrix') }}</body></html>", "house/report.html")
    breast_cancer.save("own.html", templates="house")
    page = Path("own.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 3 and "<table" not in page


def test_the_documented_names_serve_a_users_templates(breast_cancer):
    page = """{{ view.scope[0] }} {{ view.tone }} {{ view.opening.for_readers().headline }} {{ view.notes | length }}
    {% for model in view.ranked %}{% set figure = view.figure(model, view.deciding) %}
    {{ view.colours[model.name] }} {{ figure.value }} {{ figure.range }} {{ figure.is_best }}{% endfor %}
    {{ view.metrics.f1.meaning }} {{ view.key_metrics[0].style(0.5) }} {{ view.cut_off_tables }} {{ pdf }}
    {{ chart("lift") }}{{ chart(view.page_one_curve) }}{{ charts("change") }}{{ section_charts("calibration") }}
    {% include "sections/summary.html" %}{% include "sections/cut_offs.html" %}
    {% for section in sections %}{{ section.title }}{% include "sections/" ~ section.key ~ ".html" %}
    {{ listing(section.key) }}{% endfor %}"""
    write(page, "house/report.html")
    breast_cancer.save("r.pdf", "r.html", templates="house")
    for text in (pdf_text("r.pdf"), Path("r.html").read_text(encoding="utf-8")):
        assert all(
            squeezed(words) in squeezed(text) for words in ("569 cases", "96.4–98.8", "Lift", "minus knn", "MCC")
        )


def test_a_users_summary_and_matrices_apply_to_each_report_of_a_suite():
    write("Ours on {{ report.rows }}: {{ chart('mistakes') }}", "house/sections/summary.html")
    write("Our {{ charts('matrix') | length > 0 }} matrices", "house/sections/matrices.html")
    sets = {f"s{rows}": reportgen.compare(random_models(rows, rows=rows)) for rows in (100, 200)}
    reportgen.combine(sets, metric="mcc").save("r.html", templates="house")
    html = Path("r.html").read_text(encoding="utf-8")
    assert re.findall(r"Ours on (\d+): <figure", html) == ["100", "200"] and html.count("Our True matrices") == 2
