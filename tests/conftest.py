import gc
import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
import sklearn
from commands import invoke
from helpers import BREAST_CANCER

import reportgen

AMBIENT = ("GITHUB_", "GITLAB_", "CI_", "REPORTGEN_")

sklearn.set_config(skip_parameter_validation=True)  # on a few rows, it takes longer than the metric


def pytest_collection_finish():
    """Spare the garbage collector the thousands of collected tests, which it would walk again and again."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


@pytest.fixture
def tmp_path(tmp_path_factory):
    """A new folder. pytest's fixture of this name numbers each by listing all the earlier ones."""
    return Path(tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp()))


@pytest.fixture(autouse=True)
def clean_surroundings(tmp_path, monkeypatch):
    """Each test runs in its own folder, on a fixed date, and can reach no real service through the environment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1798761600")
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)  # or each client would take 25 ms to load the real authorities
    for name in list(os.environ):
        if name.startswith(AMBIENT) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def run():
    """Runs a command line in this process. Any exception that would be a traceback fails the test."""
    return lambda line, *more: invoke(*shlex.split(line), *more)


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
