"""Finding Pango, and the advice where it is not found. Other systems are given by their facts."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from commands import posix_only, process
from helpers import write

import reportgen
from reportgen import pango

GOOD = "y_true,y_pred\n1,1\n0,0\n1,0\n"
# WeasyPrint's search as it runs on macOS: cffi asks ctypes, whose imitation of dyld works on any system.
WEASYPRINT = """
import platform
from ctypes.macholib.dyld import dyld_find
try:
    found = dyld_find("libpango-1.0.dylib")
except ValueError:
    raise OSError("cannot load library") from None
if open(found).read() != platform.machine():
    raise OSError("incompatible architecture")
"""


@pytest.fixture
def system(monkeypatch, tmp_path):
    def become(name, processor):
        monkeypatch.setattr(platform, "system", lambda: name)
        monkeypatch.setattr(platform, "machine", lambda: processor)

    if Path("/usr/local/lib/libpango-1.0.dylib").exists():
        pytest.skip("the real Pango would be found")
    monkeypatch.setattr(pango, "HOMEBREW", {name: str(tmp_path / name) for name in pango.HOMEBREW})
    monkeypatch.setattr(pango, "MACPORTS", str(tmp_path / "ports"))
    for name in ("HOMEBREW_PREFIX", pango.MACOS_SEARCH):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    write(WEASYPRINT, "shim/weasyprint.py")
    monkeypatch.syspath_prepend("shim")
    monkeypatch.setitem(sys.modules, "weasyprint", None)  # so that the real one, or none, is there afterwards
    del sys.modules["weasyprint"]
    return become


def install(prefix, processor):
    return str(Path(write(processor, f"{prefix}/lib/libpango-1.0.dylib")).absolute())


def advice():
    with pytest.raises(reportgen.OutputError) as caught:
        pango.import_weasyprint()
    return str(caught.value)


@posix_only
@pytest.mark.parametrize(
    ("prefix", "variables"),
    [
        ("arm64", {}),
        ("arm64", {pango.MACOS_SEARCH: "{}/empty"}),
        ("ports", {}),
        ("own", {"HOMEBREW_PREFIX": "{}/own"}),
        ("own", {pango.MACOS_SEARCH: "{}/own/lib"}),
    ],
)
def test_apple_silicon_finds_pango_and_keeps_its_environment(system, monkeypatch, tmp_path, prefix, variables):
    system("Darwin", "arm64"), install("x86_64", "x86_64")
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(tmp_path))
    before, library = dict(os.environ), install(prefix, "arm64")
    assert pango.import_weasyprint().found == library and os.environ == before


@posix_only
def test_macos_is_not_told_to_install_what_it_has(system, capsys):
    system("Darwin", "x86_64"), Path(write("#!/bin/sh\necho > ran\n", "bin/brew")).chmod(0o755)
    assert advice().endswith("with: brew install pango") and pango.MACOS_SEARCH in advice()
    install("arm64", "arm64")
    assert "arm64/lib, but this Python, which is built for x86_64" in advice() and "brew" not in advice()
    assert pango.install() == 1 and not Path("ran").exists() and pango.MACOS_SEARCH not in os.environ


def test_windows_is_sent_to_msys2_even_from_its_shell(system):
    system("Windows", "AMD64"), Path(write("", "bin/pacman")).chmod(0o755)
    assert "pacman -S mingw-w64-ucrt-x86_64-pango" in advice() and "WEASYPRINT_DLL_DIRECTORIES" in advice()
    assert pango.install_steps() == []


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the advice depends on what is installed")
def test_without_pango_only_the_pdf_fails_and_the_message_gives_the_command():
    # As on a machine without the libraries: neither ctypes nor WeasyPrint's cffi can load them.
    write(
        "import ctypes, cffi\n"
        "def missing(*_, **__): raise OSError('cannot load library')\n"
        "cffi.FFI.dlopen = missing\n"
        "load = ctypes.CDLL\n"
        "ctypes.CDLL = lambda name, *more, **rest: (missing if 'pango' in str(name) else load)(name, *more, **rest)\n",
        "shim/sitecustomize.py",
    )
    assert process("compare", write(GOOD), "-o", "r.html", "-o", "r.md", PYTHONPATH="shim").returncode == 0
    done = process("compare", "m.csv", "-o", "r.pdf", PYTHONPATH="shim")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (3, "", 1)
    assert (" && ".join(pango.install_steps()) or pango.GUIDE) in done.stderr


@posix_only
@pytest.mark.parametrize(("user", "tools", "code"), [(0, ["apt-get"], 0), (1000, ["apt-get"], 1)])
def test_set_up_installs_pango_where_it_may_and_else_prints_the_command(system, monkeypatch, capsys, user, tools, code):
    for tool in tools:
        Path(write('#!/bin/sh\necho "$@" >> ran\n', f"bin/{tool}")).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    monkeypatch.setattr(os, "geteuid", lambda: user)
    system("Linux", "x86_64")
    assert pango.install() == code
    said = capsys.readouterr()
    if code:
        assert "sudo apt-get install -y libpango-1.0-0" in said.err and not Path("ran").exists()
    else:
        assert "Installing the system libraries" in said.out and "install -y libpango-1.0-0" in Path("ran").read_text()
        assert Path("ran").read_text().endswith(" ?exact-name(libharfbuzz-subset0)\n")


def test_the_check_for_pango_says_nothing_where_it_is_installed():
    done = subprocess.run([sys.executable, "-m", "reportgen.pango"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
