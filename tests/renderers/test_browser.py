"""The HTML report in Chromium, and in Firefox where it is installed."""

import functools
import io
import re
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from browsers import DESKTOP, PHONE, ZOOMED, ChromiumTab, FirefoxTab
from helpers import BREAST_CANCER, DIGITS, ODD, ROOT, SAMPLES, odd_report, pdf_text, write
from PIL import Image
from sklearn import metrics
from views import GATE_NOT_PASSED

import reportgen

TRUTH = np.arange(4000) % 100
NOISE = np.random.default_rng(0).integers(0, 100, (2, 2, 4000))
ANSWERS = {name: np.where(luck < 70, TRUTH, guess) for name, (luck, guess) in zip("ab", NOISE, strict=True)}


def sample(name, **options):
    return reportgen.compare(sorted((SAMPLES / name).glob("*.csv")), **options)


SETS = {"news": (1, 0.05), "chat": (2, 0.05), "mail": (3, 0.3)}


def answers(seed, rate):
    """The truth, and the answers of an old model and of a new one that is wrong at this rate."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 2, 1200)
    old, new = (truth ^ (rng.random(1200) < wrong) for wrong in (0.15, rate))
    return {"y_true": truth, "pred_old": old, "pred_new": new}


def gated(seed, rate):
    return reportgen.compare(answers(seed, rate), baseline="old")


def sliced():
    region = np.array(["the far north", "the deep south"])[np.arange(1200) % 2]
    return answers(0, np.where(region == "the far north", 0.05, 0.4)) | {"region": region}


REPORTS = {
    "binary": lambda: reportgen.compare(BREAST_CANCER, baseline="knn", max_drop="f1=0.01", cost="fp=1,fn=5"),
    "turned": lambda: reportgen.compare(BREAST_CANCER, threshold=0.063, rows="predicted"),
    "covid": lambda: sample("covid", count="n", require="recall>=0.95"),
    "unsure": lambda: reportgen.compare(BREAST_CANCER, baseline="knn", max_drop="precision=0.001"),
    "digits": lambda: reportgen.compare(DIGITS),
    "hundred": lambda: reportgen.compare({name: {"y_true": TRUTH, "y_pred": own} for name, own in ANSWERS.items()}),
    "fraud": lambda: reportgen.compare(
        SAMPLES / "fraud/test.csv", positive="fraud", metric="recall@fpr:1%", by="channel"
    ),
    "tags": lambda: sample("tags"),
    "grades": lambda: sample("grades", ordinal=True),
    "folds": lambda: sample("folds"),
    "odd names": lambda: odd_report(ODD[-2:]),
    "odd classes": lambda: odd_report(ODD),
    "sliced": lambda: reportgen.compare(sliced(), baseline="old", by="region"),
    "gated suite": lambda: reportgen.combine({name: gated(*set_) for name, set_ in SETS.items()}),
    "advised": lambda: reportgen.compare(DIGITS, require="brier<=0.06"),
    "suite": lambda: reportgen.load(ROOT / "tests/saved/format-2-suite.json"),
    "trend": lambda: reportgen.load(ROOT / "tests/saved/format-2-trend.json"),
}


@functools.cache
def report(name):
    return REPORTS[name]()


@pytest.fixture(scope="session")
def html_of(tmp_path_factory):
    """The file of a report in REPORTS, made once."""

    @functools.cache
    def made(name):
        path = tmp_path_factory.mktemp("page") / "report.html"
        report(name).save(path)
        return path

    return made


@pytest.fixture(scope="session")
def chromium(browser):
    tab = ChromiumTab(browser)
    yield tab
    tab.close()


@pytest.fixture(scope="session")
def firefox():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "localhost,127.0.0.1")  # the driver listens there
        tab = FirefoxTab()
    yield tab
    tab.close()


@pytest.fixture(params=["chromium", "firefox"])
def show(request, html_of):
    """Opens a report in each browser, by its name in REPORTS: `show("covid", PHONE).first_screen()`."""
    tab = request.getfixturevalue(request.param)
    return lambda name, *size, **settings: tab.open(html_of(name), *size, **settings)


def contrast(*colours):
    shares = np.array([re.findall(r"\d+", own)[:3] if isinstance(own, str) else own for own in colours], float) / 255
    light = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]
    return (light.max() + 0.05) / (light.min() + 0.05)


@pytest.mark.parametrize("name", REPORTS)
def test_the_page_makes_no_request_fits_the_window_and_has_no_dead_link(chromium, html_of, name):
    tab = chromium.open(html_of(name), (360, 800))
    for width in (360, 700, 1280):
        tab.page.set_viewport_size({"width": width, "height": 800})
        assert tab.run("() => document.documentElement.scrollWidth") <= width
    assert tab.events == [html_of(name).as_uri()]
    assert not tab.texts("svg:not([aria-label])")
    ids = tab.each("[id]", "(own) => '#' + own.id")
    assert len(ids) == len(set(ids)) and set(tab.each("a", "(own) => own.getAttribute('href')")) <= {*ids, "#top"}


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("name", ["fraud", "grades", "suite"])
def test_axe_finds_no_serious_violation(chromium, html_of, name, dark):
    tab = chromium.open(html_of(name), PHONE if name == "grades" else DESKTOP, dark=dark)
    tab.each("details", "(own) => own.open = true")
    assert tab.serious_violations() == []


@pytest.mark.parametrize("dark", [False, True])
def test_axe_finds_none_in_firefox(firefox, html_of, dark):
    assert firefox.open(html_of("covid"), dark=dark).serious_violations() == []


def test_a_rule_that_no_model_meets_is_on_the_first_screen_of_a_phone(show):
    tab = show("covid", PHONE)
    verdict = report("covid").verdict
    assert f"{verdict.headline} {verdict.outline.evidence[0]}" in tab.first_screen()
    assert tab.texts(".verdict.hindered") and not tab.texts(".verdict.won")


def test_an_inconclusive_rule_names_its_model_in_plain_words(show):
    words = show("unsure").first_screen()
    assert report("unsure").verdict.outline.evidence[0] in words


def test_a_given_cut_off_is_on_the_first_screen(show):
    assert "cut-off: 0.063" in show("turned", PHONE).first_screen()


@pytest.mark.parametrize("name", ["binary", "turned"])
def test_a_type_ii_error_has_one_figure(show, name):
    tab, results = show(name), report(name).results
    figures = {f"{model.metrics['false_negative_rate'].value:.1%}" for model in results.models}
    named = [text for text in tab.texts(".grid td") if "type II" in text]
    assert bool(named) == (name == "binary") and all(re.search(r"[\d.]+%", text)[0] in figures for text in named)
    (meaning,) = [text for text in tab.texts("#glossary tr") if "type II error" in text]
    assert any(figure in meaning for figure in figures)


def test_the_navigation_leads_to_the_gate_and_stays_in_reach(show):
    for size in (PHONE, DESKTOP):
        tab = show("covid", size)
        assert report("covid").verdict.headline in tab.first_screen()
        assert tab.texts("nav a")[:2] == ["Summary", "Gate"]
        tab.scroll_to("footer")
        tab.run("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        assert tab.texts("nav [aria-current]") != ["Summary"] and tab.in_view("nav [aria-current]") == [True]
        tab.click("nav a[href='#gate']")
        assert tab.in_view("#gate") == tab.in_view("nav") == [True] and GATE_NOT_PASSED in tab.text("#gate")


@pytest.mark.parametrize(
    ("name", "place", "term"),
    [
        ("binary", ".key", "Recall"),
        ("binary", "#metrics", "MCC"),
        ("binary", "#head_to_head", "Adjusted p"),
        ("digits", ".classes", "Precision"),
        ("suite", ".key", "Accuracy"),
    ],
)
def test_a_term_links_to_its_meaning(show, name, place, term):
    tab = show(name, PHONE)
    tab.each(f"{place} a", f"(own) => own.classList.toggle('wanted', own.textContent === '{term}')")
    tab.click(".wanted")
    assert tab.text(":target").startswith(term) and " is " in tab.text(":target")
    assert tab.in_view(":target") == tab.in_view("nav") == [True]


def test_any_of_a_hundred_classes_can_be_found_and_sorted(show):
    tab, rows = show("hundred", PHONE), "#classes .listing tbody tr"
    tab.click("#classes summary")
    assert len(tab.texts(rows)) == 200
    tab.click("#classes input")
    tab.press("4", "2")
    wanted = {
        name: metrics.precision_recall_fscore_support(TRUTH, answers, labels=[42], average=None)
        for name, answers in ANSWERS.items()
    }
    found = [tab.texts(f"{rows}:not([hidden]) > :nth-child({column})") for column in range(1, 7)]
    assert sorted(zip(*found, strict=True)) == [
        ("42", name, "40", *(f"{own[0]:.1%}" for own in rates[:3])) for name, rates in wanted.items()
    ]
    tab.press("Backspace", "Backspace", "Tab", "b")
    recalls = sorted(f"{own:.1%}" for own in metrics.recall_score(TRUTH, ANSWERS["b"], average=None))
    for order in (recalls, recalls[::-1]):
        tab.click("#classes [aria-label='Sort by Recall']")
        assert tab.texts(f"{rows} > :nth-child(5)") == order


def test_a_heatmap_names_its_squares(show):
    tab, counts = show("hundred"), metrics.confusion_matrix(TRUTH, ANSWERS["a"])
    tab.scroll_to("#matrices [data-squares]")

    def named(actual, predicted):
        return f"Actual: {actual} Predicted: {predicted} Cases: {counts[actual, predicted]}"

    tab.point(*tab.place("#matrices image", 0.425, 0.425))
    assert tab.text(".tip") == named(42, 42)
    actual, predicted = np.argwhere(counts != counts.T)[40]
    tab.tap(*tab.place("#matrices image", (predicted + 0.5) / 100, (actual + 0.5) / 100))
    assert tab.text(".tip") == named(actual, predicted)
    tab.focus("#matrices [data-squares]")
    tab.press("ArrowDown", "ArrowRight", "ArrowRight")
    assert tab.text(".tip") == named(actual + 1, predicted + 2)
    tab.press("Escape")
    assert tab.text(".tip") == ""


def test_a_matrix_names_its_cells(show):
    tab, counts = show("digits", PHONE), report("digits").results.models[0].matrix.counts
    tab.tap(*tab.place("#matrices tbody tr:nth-child(9) td:nth-of-type(2)"))
    assert tab.text(".tip").startswith(f"Actual: 8 Predicted: 1 Cases: {counts[8][1]} (")
    tab.focus("#matrices .scroll")
    tab.press(*["ArrowRight"] * 8, "ArrowDown")
    assert tab.text(".tip").startswith(f"Actual: 9 Predicted: 9 Cases: {counts[9][9]} (")
    assert tab.in_view("#matrices tbody tr:nth-child(10) td:nth-of-type(10)")[0]


def test_labels_stay_while_a_phone_scrolls_and_counts_are_legible(show):
    tab = show("digits", PHONE)
    for table, names in [
        ("#matrices .grid:first-child", "#matrices .grid:first-child figcaption"),
        (".scroll:has(.key)", ".key thead th:first-child"),
        (".scroll:has(.classes)", ".classes .group:last-child > span"),
    ]:
        tab.scroll_to(table)
        assert tab.on(
            table, "(own) => { own = own.querySelector('.scroll') ?? own; own.scrollLeft = 999; return own.scrollLeft }"
        )
        assert set(tab.in_view(f"{table} tbody th") + tab.in_view(names)) == {True}
    assert float(tab.style("#matrices td b", "fontSize")[:-2]) >= 12
    is_below = "(own) => own.getBoundingClientRect().top >= own.previousSibling.getBoundingClientRect().bottom - 2"
    assert set(tab.each("#matrices small", is_below)) == {True}


def test_a_copied_table_has_one_number_a_cell(show):
    tab, results = show("binary"), report("binary").results
    headings, *rows = tab.copied(".key")
    assert {row[0].removesuffix(" (baseline)"): row[headings.index("AUC")] for row in rows} == {
        model.name: f"{model.metrics['auc'].value:.3f}" for model in results.models
    }
    assert all(re.fullmatch(r"[\d.]+%?", cell) for row in rows for cell in row[1:])
    for name in ("binary", "digits"):
        tab, results = show(name, PHONE), report(name).results
        assert {len(row) for row in tab.copied(".metrics")} == {4}
        matrix = results.model(tab.texts("#matrices figcaption b")[0]).matrix
        headings, *rows, _ = tab.copied("#matrices table")[-len(results.classes) - 2 :]
        assert headings == ["Actual", *results.classes, "Total"]
        assert rows == [
            [label, *map(str, row), str(sum(row))] for label, row in zip(results.classes, matrix.counts, strict=True)
        ]


def test_a_screen_reader_gets_the_matrix(chromium, html_of):
    table = chromium.open(html_of("binary")).page.locator("#matrices").get_by_role("table", name="knn")
    row = table.get_by_role("row").filter(has=chromium.page.get_by_role("rowheader", name="malignant"))
    assert row.get_by_role("cell", name=re.compile(r"^17 ?, +8.0% ?, +false +negative")).count() == 1
    assert table.get_by_role("columnheader").all_inner_texts() == [
        "Predicted",
        "Actual",
        "benign",
        "malignant",
        "Total",
    ]


def assert_chart_is_readable(tab):
    """By its pixels: the browser's own recolouring shows in no style."""
    label = "#calibration svg text"
    tab.scroll_to(label)
    box = tab.on(label, "(own) => own.getBoundingClientRect().toJSON()")
    picture = Image.open(io.BytesIO(tab.picture())).convert("RGB")
    pixels = np.array(picture.crop([round(box[side]) for side in ("left", "top", "right", "bottom")])).reshape(-1, 3)
    assert contrast(*pixels) >= 7
    return np.median(pixels, axis=0)


@pytest.mark.parametrize(("dark", "forced"), [(True, False), (True, True), (False, True)])
def test_charts_are_readable_in_the_dark_and_in_forced_colours(show, dark, forced):
    tab = show("binary", dark=dark, forced_colours=forced)
    paper = assert_chart_is_readable(tab)
    assert forced or paper.max() < 60
    dots = set(tab.each(".key .dot", "(own) => getComputedStyle(own).color"))
    assert len(dots) == 3 and dots <= set(tab.each("#calibration path", "(own) => getComputedStyle(own).stroke"))
    assert all(contrast(dot, paper) >= 3 for dot in dots)
    assert len(set(tab.each("#matrices td[style]", "(own) => getComputedStyle(own).backgroundColor"))) > 3


def test_charts_are_readable_in_auto_dark_mode(chromium, html_of):
    tab = chromium.open(html_of("binary"))
    session = tab.page.context.new_cdp_session(tab.page)
    session.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    try:
        assert_chart_is_readable(tab)
    finally:
        session.send("Emulation.setAutoDarkModeOverride")
        session.detach()


@pytest.mark.parametrize(("css", "is_dark"), [("", False), (":root { color-scheme: light dark }", True)])
def test_a_house_style_stays_on_white_unless_it_allows_the_dark(chromium, css, is_dark):
    write("h1 { color: #6b1d3a }" + css, "house/custom.css")
    reportgen.Report(report("covid").results).save("r.html", templates="house")
    tab = chromium.open(Path("r.html").absolute(), dark=True)
    assert tab.style("h1", "color") == "rgb(107, 29, 58)"
    assert (tab.style("html", "backgroundColor") != "rgb(255, 255, 255)") == is_dark


def assert_slider_is_at(tab, threshold, is_turned=False):
    fixed = reportgen.compare(BREAST_CANCER, threshold=threshold).results
    cards = dict(zip(tab.texts(".live p:first-child b"), np.reshape(tab.texts("[data-live]"), (3, -1)), strict=True))
    for model in fixed.models:
        counts = np.transpose(model.matrix.counts) if is_turned else np.array(model.matrix.counts)
        wanted = [threshold, *counts.flat, f"{model.metrics['accuracy'].value:.1%}"]
        assert list(cards[model.name][:6]) == list(map(str, wanted))
    axes = ["Actual", "Predicted"] if is_turned else ["Predicted", "Actual"]
    assert tab.texts(".live:first-child th") == axes + fixed.classes * 2
    assert tab.text("output").split()[0] == str(threshold)


def test_the_slider_keeps_its_value_and_counts_in_view_when_zoomed(show):
    tab = show("binary", ZOOMED)
    tab.scroll_to("#slider", "start")
    ring = tab.on("#slider circle", "(own) => own.getAttribute('cy')")
    tab.focus("#cut-off")
    tab.press("Home", *["ArrowRight"] * 21)
    assert_slider_is_at(tab, 0.21)
    assert set(tab.in_view("#cut-off, output, [data-live]")) == {True}
    assert tab.on("#slider circle", "(own) => own.getAttribute('cy')") != ring


def test_the_slider_opens_at_the_cut_off_in_use_and_is_turned_as_the_matrices_are(show):
    tab = show("turned")
    assert_slider_is_at(tab, 0.063, is_turned=True)
    tab.focus("#cut-off")
    tab.press("ArrowRight")
    assert_slider_is_at(tab, 0.07, is_turned=True)
    tab.click("#slider button")
    assert tab.text("output") == "0.063 (in use)"


def test_the_slider_opens_at_each_models_operating_point(chromium, html_of):
    tab, (table,) = chromium.open(html_of("fraud")), report("fraud").results.cut_offs
    cards = dict(zip(tab.texts(".live p:first-child b"), np.reshape(tab.texts("[data-live]"), (2, -1)), strict=True))
    for own in table.points:
        cells = [own.tn, own.fp, own.fn, own.tp][:: 1 if report("fraud").results.classes[1] == "fraud" else -1]
        assert list(cards[own.model][:5]) == [str(own.thresholds[0]), *(f"{cases:,}" for cases in cells)]


def test_the_page_is_complete_without_javascript_and_says_what_needs_it(show):
    tab = show("binary", scripts=False)
    assert not tab.texts("#slider") and "With JavaScript, a slider" in tab.text("#thresholds")
    tab = show("hundred", scripts=False)
    tab.click("#classes summary")
    assert len(tab.texts("#classes .listing tbody tr")) == 200 and not tab.texts(".filters")
    assert "need JavaScript" in tab.text("#classes") and "needs JavaScript" in tab.text("#matrices")


def test_odd_names_stay_text_in_tips_and_filters(show):
    tab, classes = show("odd classes"), report("odd classes").results.classes
    place = classes.index("<script>") + 1
    tab.point(*tab.place(f"#matrices tbody tr:nth-child({place}) td:nth-of-type({place})"))
    assert tab.text(".tip").startswith("Actual: <script> Predicted: <script>")
    tab.click("#classes summary")
    assert set(tab.texts(".listing tbody th")) == set(ODD) and set(tab.texts("option")) <= {"All", *ODD}


def test_a_lone_chart_leaves_no_hole_beside_it(show):
    off_centre = """(own) => {
        const [row, last] = [own, own.lastElementChild].map((element) => element.getBoundingClientRect());
        const first = [...own.children].map((chart) => chart.getBoundingClientRect()).find(({top}) => top === last.top);
        return Math.round(Math.abs(first.left - row.left - (row.right - last.right)));
    }"""
    for name in ("binary", "digits", "fraud"):
        assert max(show(name).each(".charts:has(figure)", off_centre)) <= 1


@pytest.mark.parametrize("name", ["binary", "digits", "suite"])
def test_printing_strands_no_heading(chromium, html_of, name):
    tab = chromium.open(html_of(name))
    openings = [re.sub(r"\s", "", text) for text in tab.texts("h2, h3, .finding, figcaption")]
    for sheet in pypdfium2.PdfDocument(tab.page.pdf(format="A4", margin={"top": "1cm", "bottom": "1cm"})):
        page = sheet.get_textpage()
        lowest = min(page.get_rect(place)[1] for place in range(page.count_rects()))
        last = re.sub(r"\s", "", page.get_text_bounded(bottom=lowest, top=lowest + 6))
        assert not any(text == last or (len(last) > 12 and text.endswith(last)) for text in openings), last


def test_links_and_scripts_work_in_a_notebooks_frame(chromium):
    tab = chromium.open(Path(write(report("binary")._repr_html_(), "notebook.html")).absolute())
    frame = tab.page.frame_locator("iframe")
    frame.get_by_role("link", name="Thresholds").click()
    assert 0 < frame.locator("#thresholds h2").bounding_box()["y"] < 150
    assert "in use" in frame.locator("output").inner_text() and tab.page.frames[1].url.startswith("about:srcdoc")


def test_later_sections_describe_the_advised_model(show):
    tab = show("advised")
    assert "logistic" in tab.text(".headline") and tab.texts(".mistakes-part figcaption") == ["logistic"]
    assert all("logistic" in tab.text(f"#{key} .finding") for key in ("matrices", "curves", "calibration", "classes"))


def test_a_copy_of_the_classes_keeps_each_model_over_its_own_figures(show):
    tab, results = show("digits"), report("digits").results
    headings, *rows = tab.copied(".classes")
    for model in results.models:
        recalls = [row[headings.index(f"{model.name}: Recall")] for row in rows]
        assert recalls == [f"{recall:.1%}" for recall in model.per_class["recall"]]


def test_copied_differences_are_numbers_to_a_spreadsheet(show):
    tab = show("digits")
    headings, *rows = tab.copied(".pairs")
    assert min(float(row[headings.index("Difference, in points")]) for row in rows) == -12.2
    changes = [cell for row in tab.copied("#head_to_head .grid tbody") for cell in row[1:]]
    assert min(map(int, changes)) < 0


def test_a_click_on_a_metrics_heading_sorts(show):
    tab = show("digits")
    tab.click("#classes summary")
    tab.point(*tab.place(".listing thead th:nth-child(5)", 0.4), press=True)
    recalls = [float(text[:-1]) for text in tab.texts(".listing tbody td:nth-child(5)")]
    assert recalls == sorted(recalls) and tab.run("() => location.hash") == ""


def test_a_models_name_finds_its_rows_and_a_printed_table_says_so(chromium, html_of):
    tab = chromium.open(html_of("digits"))
    tab.click("#classes summary")
    tab.click("#classes input")
    tab.press(*"bayes")
    assert tab.texts(".listing tbody td:nth-child(2)") == ["naive_bayes"] * 10
    assert "10 of 30 rows: those with “bayes”" in pdf_text(tab.page.pdf())


def test_a_phone_keeps_the_models_name_in_view_in_a_listing(show):
    tab = show("digits", PHONE)
    tab.click("#classes summary")
    tab.scroll_to(".listing .scroll")
    tab.run("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    assert tab.on(".listing .scroll", "(own) => { own.scrollLeft = 999; return own.scrollLeft }") > 200
    assert tab.in_view(".listing tbody tr:first-child > :is(:nth-child(-n+2), :last-child)") == [True] * 3


def test_a_phone_does_not_wrap_the_gaps_to_a_word_a_line(show):
    lines = "(own) => own.getBoundingClientRect().height / parseFloat(getComputedStyle(own).lineHeight)"
    heights = show("sliced", PHONE).each(".gaps tbody tr", lines)
    assert heights and max(heights) < 3


@pytest.mark.parametrize("name", ["gated suite", "trend"])
def test_the_navigation_marks_the_section_that_was_asked_for(show, name):
    tab = show(name)
    for place, title in list(enumerate(tab.texts("nav a"), 1))[::-1]:
        tab.click(f"nav a:nth-child({place})")
        tab.run("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 20)))")
        assert tab.texts("nav [aria-current]") == [title]


def test_a_suite_marks_the_candidate_against_the_baseline_and_links_its_sets(show):
    tab = show("gated suite")
    marks = tab.each(
        ".figures.key tbody tr", "(own) => [...own.cells].map((cell) => cell.querySelector('.mark')?.classList[0])"
    )
    assert marks[:3] == [[None, None, "passed"], [None, None, "passed"], [None, None, "failed"]]
    tab.click(".figures.key tbody tr:nth-child(3) a")
    assert tab.text(":target h2") == "mail"


def test_with_folds_the_slider_opens_on_the_counts_of_the_matrices(show):
    tab, results = show("folds"), report("folds").results
    cards = np.reshape(tab.texts(".live td[data-live]"), (3, 4)).astype(float)
    assert cards == pytest.approx(np.array([np.ravel(model.matrix.counts) for model in results.models]), abs=0.051)


def test_at_an_operating_point_every_section_has_the_same_cut_off(show):
    tab, results = show("fraud"), report("fraud").results
    cut_off = str(results.model(results.subject).threshold)
    assert re.search(r"\d[\d.]*\d", tab.text("#thresholds .finding"))[0] == cut_off
    assert "0.5" not in tab.text("#reading")


def test_a_matrix_says_what_its_percentages_are_and_links_its_errors(show):
    assert "shares of each predicted class" in show("turned").text(".mistakes-part figcaption")
    tab = show("binary")
    assert "shares of each actual class" in tab.text(".mistakes-part figcaption")
    tab.each(".mistakes-part a", "(own) => own.classList.toggle('wanted', own.textContent.includes('type II'))")
    tab.click(".wanted")
    assert tab.text(":target").startswith("False negative rate")


def test_a_section_of_a_users_own_joins_the_navigation(chromium):
    own = '<section id="ours"><h2>Our view</h2></section>'
    write('{% extends "builtin/report.html" %}{% block sections %}' + own + "{% endblock %}", "house/report.html")
    reportgen.Report(report("covid").results).save("r.html", templates="house")
    assert chromium.open(Path("r.html").absolute()).texts("nav a") == ["Summary", "Gate", "Our view"]
