"""The rows that --where kept are stated under the title."""

import email
import email.policy
import json
from html import unescape
from pathlib import Path

import openpyxl
import pytest
from cmarkgfm import github_flavored_markdown_to_html
from helpers import as_csv, one_model, pdf_text, refusal, write

import reportgen

FRAME = one_model(rows=120)[0].assign(calls=list(range(12)) * 10, plan=["plus", "pro", "<b>x</b>"] * 40)
WHERE = ["plan=plus", "plan=<b>x</b>", "calls>=3"]
STATED = "60 of 120 rows, where plan is plus or <b>x</b> and calls is at least 3"


def test_in_every_format(run):
    outputs = [word for suffix in ("json", "html", "pdf", "md", "xlsx") for word in ("-o", f"r.{suffix}")]
    terminal = run("compare", write(as_csv(FRAME)), *outputs, *(f"--where={condition}" for condition in WHERE)).stdout
    assert run("email r.json --to a@example.org --from b@example.org --no-pdf --save r.eml").exit_code == 0
    mail = email.message_from_bytes(Path("r.eml").read_bytes(), policy=email.policy.default)
    comment = github_flavored_markdown_to_html(Path("r.md").read_text())
    pages = [Path("r.html").read_text(), mail.get_body(["html"]).get_content(), "".join(comment.splitlines()[:2])]
    assert all("<b>x</b>" not in page for page in pages)
    cells = [str(cell.value) for row in openpyxl.load_workbook("r.xlsx").worksheets[0][1:4] for cell in row]
    texts = [terminal, pdf_text("r.pdf")[:400], mail.get_body(["plain"]).get_content(), " ".join(cells)]
    for text in [*texts, *map(unescape, pages[:2])]:
        assert STATED in " ".join(text.split())
    assert "60 of 120 rows, where plan" in pages[2]


def test_it_is_saved_and_checked_on_opening():
    stored = reportgen.compare(FRAME, where=WHERE).to_dict()
    conditions = [["plan", "=", "plus"], ["plan", "=", "<b>x</b>"], ["calls", ">=", "3"]]
    assert stored["selection"] == {"conditions": conditions, "kept": 60, "total": 120}
    assert "selection" not in reportgen.compare(FRAME).to_dict()
    for change in ({"kept": 121}, {"conditions": [["a", "~", "b"]]}, {"conditions": [["a", "=", "b" * 10_001]]}):
        with refusal("selection|conditions"):
            reportgen.load(write(json.dumps(stored | {"selection": stored["selection"] | change}), "r.json"))


@pytest.mark.parametrize(
    ("where", "stated"),
    [
        ({"calls": range(9)}, "where calls is 0, 1, 2, 3 and 5 more"),
        ("plan!=", "120 of 120 rows, where plan is not empty"),
    ],
)
def test_many_values_and_none(where, stated):
    assert stated in reportgen.compare(FRAME, where=where).comment(dry_run=True).replace("\\", "")
