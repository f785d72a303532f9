"""The documented commands and examples run as written."""

import re
import runpy
from pathlib import Path

import pytest
from commands import quick_shell, shell
from helpers import ROOT, SAMPLES, write

README = ROOT / "README.md"
PAGES = [README, ROOT / "CONTRIBUTING.md", SAMPLES / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = ROOT / "docs/recipes.md"  # test_recipes.py runs each by itself


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    """Blocks marked `bash` set up a machine or need a real server, and are not run."""
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def test_the_readme_in_real_processes():
    Path("samples").symlink_to(SAMPLES)
    examples = [f"python {write(code, f'example{place}.py')}\n" for place, code in enumerate(blocks(README, "python"))]
    done = shell("".join(blocks(README, "sh") + examples))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "sh") and page not in (README, RECIPES)],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_commands(page):
    Path("samples").symlink_to(SAMPLES)
    done = quick_shell("".join(blocks(page, "sh")))
    assert done.returncode == 0, done.stderr
    for place, code in enumerate(blocks(page, "python")):
        runpy.run_path(write(code, f"example{place}.py"), run_name="__main__")


def test_the_quick_shell_gives_a_call_its_folder_and_variables_and_stops_at_a_failure():
    write("y_true,y_pred\n1,1\n0,0\n", "inner/a b.csv")
    done = quick_shell(
        "cd inner; SOURCE_DATE_EPOCH=0 reportgen compare a*.csv > said; reportgen render no.json; echo on"
    )
    assert (done.returncode, done.stdout) == (2, "") and "no.json" in done.stderr
    assert "100.0%" in text_of(Path("inner/said")) and "1970-01-01" in text_of(Path("inner/report.json"))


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
    def exists(target, anchor):
        path = page.parent / target if target else page
        return path.exists() and (not anchor or anchor in anchors_of(path))

    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"(?ms)^```.*?^```", "", text_of(page)))
    assert [link for link in links if not exists(*link)] == []


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", text_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_option_is_documented(run):
    helps = "".join(run(f"{command} --help").stdout for command in ("compare", "combine", "trend", "comment", "email"))
    documented = set(re.findall(r"--[a-z-]+", "".join(map(text_of, PAGES))))
    assert set(re.findall(r"--[a-z][a-z-]+[a-z](?=\s)", helps)) - documented <= {"--help", "--output"}
