"""Where each format says how a document was made."""

import hashlib

from helpers import BREAST_CANCER, random_models

import reportgen
from reportgen.report import provenance


def test_the_page_has_the_command_and_whole_digests_and_the_comment_has_neither(breast_cancer, tmp_path):
    breast_cancer.save("r.html", "r.md")
    page, comment = ((tmp_path / name).read_text(encoding="utf-8") for name in ("r.html", "r.md"))
    page = page.replace("<wbr>", "")
    assert "reportgen compare knn.csv" in page and hashlib.sha256(BREAST_CANCER[0].read_bytes()).hexdigest() in page
    assert "SHA-256" not in comment


def test_the_brief_form(breast_cancer):
    brief = provenance.in_brief(breast_cancer.results.provenance)
    assert ". SHA-256 begins: knn.csv " in brief and "--" not in brief
    in_memory = reportgen.compare(random_models(0)).results.provenance
    assert provenance.in_brief(in_memory).endswith("Passed in memory: m0 and m1.")
