"""The HTML report in Chromium."""

from pathlib import Path

import pytest
from helpers import BREAST_CANCER, DIGITS, ODD, SAMPLES, odd_report

import reportgen

REPORTS = {
    "binary": lambda: reportgen.compare(BREAST_CANCER, baseline="knn", max_drop="f1=0.01", cost="fp=1,fn=5"),
    "multiclass": lambda: reportgen.compare(DIGITS),
    "folds": lambda: reportgen.compare(sorted((SAMPLES / "folds").glob("*.csv"))),
    "odd names": lambda: odd_report(ODD[-2:]),
}


@pytest.mark.parametrize("name", REPORTS)
def test_the_page_makes_no_request_and_does_not_scroll_sideways(browser, name):
    REPORTS[name]().save("r.html")
    address = Path("r.html").absolute().as_uri()
    for width in (1280, 360):
        page, events = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("request", lambda request, events=events: events.append(request.url))
        page.on("pageerror", lambda error, events=events: events.append(error))
        page.goto(address, wait_until="networkidle")
        assert events == [address]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("svg:not([aria-label])").count() == 0
        page.close()


def test_the_slider_shows_the_counts_that_threshold_gives(browser):
    reportgen.compare(BREAST_CANCER).save("r.html")
    page = browser.new_page()
    page.goto(Path("r.html").absolute().as_uri())
    places = set()
    for position in (7, 20, 83):
        page.locator("#cut-off").fill(str(position))
        fixed = reportgen.compare(BREAST_CANCER, threshold=position / 100).results
        for card, model in zip(page.locator(".live").all(), fixed.models, strict=True):
            (tn, fp), (fn, tp) = model.matrix.counts
            wanted = [position / 100, tp, fn, fp, tn, f"{model.metrics['accuracy'].value:.1%}"]
            assert card.locator("[data-live]").all_inner_texts()[:6] == list(map(str, wanted))
        places.add(page.locator("#slider circle").last.get_attribute("cx"))
    assert len(places) == 3


def test_the_page_is_complete_without_javascript(browser):
    reportgen.compare(BREAST_CANCER).save("r.html")
    page = browser.new_context(java_script_enabled=False).new_page()
    page.goto(Path("r.html").absolute().as_uri())
    assert not page.locator("#slider").is_visible()
    assert page.get_by_text("Classification table: knn").is_visible()
