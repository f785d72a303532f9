"""The library leaves the program that it runs in as it found it."""

import subprocess
import sys
import tempfile
from pathlib import Path

from helpers import BREAST_CANCER

from reportgen import pango
from reportgen.renderers import pdf

PROGRAM = """
import ctypes.util, logging, os, sys, tempfile, warnings
from concurrent.futures import ThreadPoolExecutor
import matplotlib, matplotlib.font_manager, pandas, scipy.special
from PIL import ImageFile
import reportgen

def state():
    fonts = len(matplotlib.font_manager.fontManager.ttflist)
    shown = warnings.showwarning, warnings._showwarnmsg_impl, list(warnings.filters)
    settings = dict(dict.items(matplotlib.rcParams))
    patched = ImageFile.LOAD_TRUNCATED_IMAGES, ctypes.util.find_library
    return patched, shown, fonts, settings, dict(os.environ), sys.stdout

report = reportgen.compare({"猫 модель": sys.argv[1]}, no_scores=True)
warnings.filterwarnings("ignore", "No installed font")
before = state()
with ThreadPoolExecutor(2) as threads:
    list(threads.map(lambda n: report.save(f"{n}.pdf", charts=f"charts{n}"), range(2)))
report.email(to="a@example.org", save="m.eml", no_pdf=True)
assert state() == before, [(a, b) for a, b in zip(state(), before) if a != b]
assert not [name for name in os.listdir(tempfile.gettempdir()) if name.startswith("weasyprint")]
assert all(type(handler) is logging.NullHandler for handler in logging.getLogger("weasyprint").handlers)
warnings.warn("still heard")
"""


def test_saving_from_two_threads_changes_no_global_state(monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    done = subprocess.run([sys.executable, "-c", PROGRAM, BREAST_CANCER[0]], capture_output=True, text=True)
    assert done.returncode == 0 and "still heard" in done.stderr and "Glyph" not in done.stderr, done.stderr


def test_a_pdf_whose_temporary_files_cannot_be_written_exits_3(run, saved, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(Path("gone").absolute()))
    result = run("render -o r.pdf", saved)
    assert result.exit_code == 3 and "temporary files" in result.stderr and not Path("r.pdf").exists()


def test_the_process_that_tries_a_logo_looks_for_pango_where_we_do(monkeypatch):
    environments = []
    monkeypatch.setattr(pango.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(pango.platform, "machine", lambda: "arm64")
    monkeypatch.setattr(pdf.subprocess, "run", lambda *_, env, **__: environments.append(env))
    pdf.check_logo("data:image/svg+xml;base64,PHN2Zy8+")
    (environment,) = environments
    assert "/opt/homebrew/lib" in environment[pango.MACOS_SEARCH].split(":") and "PATH" in environment
