"""A stranger's words and logo. The Markdown is read by cmark-gfm, which GitHub uses."""

import base64
import random
import re
from html import unescape
from pathlib import Path

import pytest
from cmarkgfm import Options, github_flavored_markdown_to_html
from helpers import open_pdf, refusal, side_by_side, write
from msgspec.structs import replace

import reportgen
from reportgen.formatting import printable
from reportgen.renderers import pdf
from reportgen.renderers.markdown import escape_markdown, to_markdown

LIVE = " [link](https://example.org) ![](https://example.org/a.png) @octocat "
PIECES = [
    *"`\\|*_~[]()<>!#@&$:;.,-+=/“”\"' \t\n\u00a0",
    *("`" * 2, "`" * 3, "`" * 79, "`" * 80, "`" * 81, "    ", "1.", "2)", "---", "a", "b", "7", "é", "猫"),
    *("www.", "example.org", "https://", "mailto:", "@octocat", "#12", "<img src=x>", "<!--", "&#64;", "[^1]", LIVE),
]
SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><rect id="g0" width="9" height="9"/>{}</svg>'


def rendered(markdown):
    return github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES)


def outside_code(html):
    return re.sub(r"<code>.*?</code>", "", html)


def tags(html):
    return re.findall(r"<[^>]*>", outside_code(html))


def random_text(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(1, 9)))


@pytest.mark.parametrize("place", ["{}", "> {}", "### x {} y", "| h |\n|--|\n| {} |", "a {} `b` {}"])
def test_random_text_stays_text(place):
    rng, plain = random.Random(0), tags(rendered(place.replace("{}", "x")))
    for text in (random_text(rng) for _ in range(4000)):
        if words := printable(text).split():
            html = rendered(place.replace("{}", escape_markdown(text)))
            assert tags(html) == plain and not re.search("[@#]", unescape(outside_code(html))), text
            assert " ".join(words) in " ".join(unescape(re.sub("<[^>]*>", "", html)).split()), text


def test_random_words_all_through_a_report_change_no_tag():
    results = side_by_side((9, 1, 1, 0), (9, 0, 0, 0), require="accuracy>0.1")

    def saying(word):
        checks = [replace(own, model=word(), rule=word(), figure=word(), reason=word()) for own in results.gate.checks]
        changes = {
            "notes": [word(), word()],
            "classes": [word(), word()],
            "verdict": replace(results.verdict, sentences=[word(), word()]),
            "gate": replace(results.gate, checks=checks),
        }
        return rendered(to_markdown(replace(results, title=word(), positive=changes["classes"][1], **changes)))

    rng, plain = random.Random(1), tags(saying(lambda: "x"))
    for _ in range(200):
        assert tags(saying(lambda: random_text(rng) + "x")) == plain


@pytest.mark.parametrize("length", [79, 80, 81, 1000])
def test_no_run_of_backticks_opens_the_way(breast_cancer, length):
    note = "`" * length + LIVE.replace(" ", "")
    html = outside_code(rendered(to_markdown(replace(breast_cancer.results, notes=[note]))))
    assert not re.search("<a|<img|@", html)


@pytest.mark.parametrize("piece", [".", ")", "(", "`", "a", "1", "-", "_", " "])
def test_a_very_long_word_is_escaped(piece):
    """Long enough that work which grows with its square would never end."""
    assert escape_markdown(piece * 1_000_000 + "z@").endswith("z@`")


def test_a_workflow_that_serves_forks_takes_no_saved_logo(run, breast_cancer, monkeypatch):
    breast_cancer.save("r.json", logo=write(SVG.format(""), "theirs.svg"))
    monkeypatch.setenv("GITHUB_EVENT_NAME", "workflow_run")
    assert "logo may be a fork's" in run("render r.json").stderr
    assert 'class="logo"' not in Path("report.html").read_text(encoding="utf-8")
    run("render r.json --logo", write(SVG.format("<g/>"), "ours.svg"))
    assert base64.b64encode(Path("ours.svg").read_bytes()) in Path("report.html").read_bytes()


def test_a_plain_svg_logo_is_drawn(breast_cancer):
    breast_cancer.save("r.pdf", logo=write(SVG.format('<text y="5">Acme</text>'), "logo.svg"))
    assert "Acme" in open_pdf("r.pdf").pages[0].extract_text()


@pytest.mark.parametrize("kind", ["svg+xml", "png"])
def test_a_logo_that_would_never_be_drawn_is_refused(breast_cancer, monkeypatch, kind):
    groups = "".join(f'<g id="g{level + 1}">' + f'<use href="#g{level}"/>' * 9 + "</g>" for level in range(10))
    logo = f"data:image/{kind};base64,{base64.b64encode(SVG.format(groups).encode()).decode()}"
    monkeypatch.setattr(pdf, "LOGO_DEADLINE", 3)
    with refusal("The logo takes over"):
        reportgen.Report(replace(breast_cancer.results, logo=logo)).save("r.pdf")
