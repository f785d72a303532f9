"""The documented commands and examples run as written."""

import re
from pathlib import Path

import pytest
from commands import shell
from helpers import ROOT, SAMPLES, write

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", SAMPLES / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = ROOT / "docs/recipes.md"  # test_recipes.py runs each by itself


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    """Blocks marked `bash` set up a machine or need a real server, and are not run."""
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "sh") and page != RECIPES],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_commands(page):
    Path("samples").symlink_to(SAMPLES)
    examples = [f"python {write(code, f'example{place}.py')}\n" for place, code in enumerate(blocks(page, "python"))]
    done = shell("".join(blocks(page, "sh") + examples))
    assert done.returncode == 0, done.stderr


LAYOUTS = re.findall(r"^\| (.+?) \| (\*\*.+?) \| `reportgen (.+)` \|$", text_of(ROOT / "docs/inputs.md"), re.MULTILINE)


@pytest.mark.parametrize(
    ("example", "command"), [layout[1:] for layout in LAYOUTS], ids=[layout[0] for layout in LAYOUTS]
)
def test_layouts(run, example, command):
    for name in re.findall(r"\*\*(.+?)\*\*", example):
        write("\n".join(re.findall("`(.+?)`", example)), name)
    result = run(f"{command} -o r.json")
    assert result.exit_code == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", text_of(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_option_is_documented(run):
    helps = "".join(run(f"{command} --help").stdout for command in ("compare", "combine", "trend", "comment", "email"))
    documented = set(re.findall(r"--[a-z-]+", "".join(map(text_of, PAGES))))
    assert set(re.findall(r"--[a-z][a-z-]+[a-z](?=\s)", helps)) - documented <= {"--help", "--output"}
