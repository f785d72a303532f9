import gc
import os
import shlex
import shutil

import pytest
from helpers import BREAST_CANCER
from typer.testing import CliRunner

import reportgen
from reportgen.cli.commands import app

AMBIENT = ("GITHUB_", "GITLAB_", "CI_", "REPORTGEN_")


def pytest_collection_finish():
    """Spare the garbage collector the thousands of collected tests, which it would walk again and again."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


@pytest.fixture(autouse=True)
def clean_surroundings(tmp_path, monkeypatch):
    """Each test runs in its own folder, on a fixed date, and can reach no real service through the environment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1798761600")
    for name in list(os.environ):
        if name.startswith(AMBIENT) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def run():
    """Runs a command line in this process. Any exception that would be a traceback fails the test."""
    return lambda line, *more: CliRunner().invoke(app, [*shlex.split(line), *map(str, more)], catch_exceptions=False)


@pytest.fixture(scope="session")
def breast_cancer():
    return reportgen.compare(BREAST_CANCER, baseline="knn", require="recall>=0.95")


@pytest.fixture
def saved(breast_cancer):
    breast_cancer.save("report.json")
    return "report.json"


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
