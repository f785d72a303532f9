"""WeasyPrint's system libraries: whether they are there, and how to get them.

`python -m reportgen.pango` installs them where it has the right to, and otherwise prints the command.
"""

import contextlib
import ctypes
import io
import os
import platform
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from reportgen.errors import OutputError

INSTALL_STEPS = {
    "apt-get": [
        "apt-get update",
        # The last is optional, and older systems lack it. A pattern that matches nothing is no error, unlike a name.
        "apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 '?exact-name(libharfbuzz-subset0)'",
    ],
    "dnf": ["dnf install -y pango"],
    "pacman": ["pacman -S --noconfirm pango"],
    "zypper": ["zypper install -y libpango-1_0-0 libharfbuzz-subset0"],
    "apk": ["apk add pango harfbuzz-subset font-dejavu"],
    "brew": ["brew install pango"],
}
GUIDE = "https://doc.courtbouillon.org/weasyprint/stable/first_steps.html#installation"
MACOS_SEARCH = "DYLD_FALLBACK_LIBRARY_PATH"
# By processor. An Intel Homebrew often stays behind on Apple silicon, and its libraries do not load there.
HOMEBREW = {"arm64": "/opt/homebrew", "x86_64": "/usr/local"}
MACPORTS = "/opt/local"
_IMPORTING = threading.Lock()  # so that two threads do not restore each other's changes


def install_steps() -> list[str]:
    """Return the shell commands that install Pango here, or none if no known package manager is present."""
    managers = {"Darwin": ["brew"], "Windows": []}.get(platform.system(), list(INSTALL_STEPS))
    manager = next(filter(shutil.which, managers), None)
    if manager is None:
        return []
    needs_sudo = manager != "brew" and hasattr(os, "geteuid") and os.geteuid() != 0
    return [f"sudo {step}" if needs_sudo else step for step in INSTALL_STEPS[manager]]


def loads_by_linux_name() -> bool:
    """Return whether Pango's shared library loads under the name that it has on Linux."""
    try:
        ctypes.CDLL("libpangoft2-1.0.so.0")
    except OSError:
        return False
    return True


@contextlib.contextmanager
def _leaving_pillow_alone() -> Iterator[None]:
    """Undo what importing WeasyPrint does to Pillow, which would load truncated images for the whole program."""
    from PIL import ImageFile

    setting = ImageFile.LOAD_TRUNCATED_IMAGES
    try:
        yield
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = setting


def _macos_folders() -> list[str]:
    """Return the folders that may hold Pango on macOS, the user's own first."""
    prefixes = [HOMEBREW.get(platform.machine()), os.environ.get("HOMEBREW_PREFIX"), MACPORTS]
    # Setting the variable replaces the system's defaults, so they are named again.
    defaults = [os.path.expanduser("~/lib"), "/usr/local/lib", "/usr/lib"]  # noqa: PTH111
    named = os.environ.get(MACOS_SEARCH, "").split(":")
    return list(dict.fromkeys(filter(None, [*named, *(prefix and f"{prefix}/lib" for prefix in prefixes), *defaults])))


def search_variables() -> dict[str, str]:
    """Return the environment variables under which WeasyPrint finds Pango.

    On Apple silicon, only Homebrew's own Python looks in Homebrew's folder.
    """
    return {MACOS_SEARCH: ":".join(_macos_folders())} if platform.system() == "Darwin" else {}


@contextlib.contextmanager
def _search_path() -> Iterator[None]:
    """Set those variables for the first import only. ctypes reads them at each search, and takes no other hint."""
    variables = {} if "weasyprint" in sys.modules else search_variables()
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


def _installed_on_macos() -> str | None:
    """Return the folder that holds Pango, whether or not this Python can load it."""
    folders = [*_macos_folders(), *(f"{prefix}/lib" for prefix in HOMEBREW.values())]
    with_pango = (folder for folder in folders if Path(folder, "libpango-1.0.dylib").exists())
    return next(with_pango, None) if platform.system() == "Darwin" else None


def _advice() -> str:
    """Return what is wrong with Pango on this system, and the remedy."""
    if folder := _installed_on_macos():
        return (
            f"They are in {folder}, but this Python, which is built for {platform.machine()}, cannot load them. "
            f"Use a Python for the same processor as they are, or name a folder of others in {MACOS_SEARCH}."
        )
    if platform.system() == "Windows":
        return (
            "Install MSYS2 from https://www.msys2.org, and in its shell run: pacman -S mingw-w64-ucrt-x86_64-pango. "
            "If MSYS2 is not in C:\\msys64, name its ucrt64\\bin folder in WEASYPRINT_DLL_DIRECTORIES."
        )
    elsewhere = f"If you have them, name their folder in {MACOS_SEARCH}. " if platform.system() == "Darwin" else ""
    steps = " && ".join(install_steps())
    return elsewhere + (f"Install them with: {steps}" if steps else f"Install them as described at {GUIDE}")


def import_weasyprint() -> ModuleType:
    """Return WeasyPrint, or raise an error that says how to get Pango."""
    # Where the import fails it prints advice of its own, which ours replaces.
    may_fail = "weasyprint" not in sys.modules and not loads_by_linux_name()
    quiet = contextlib.redirect_stdout(io.StringIO()) if may_fail else contextlib.nullcontext()
    try:
        with _IMPORTING, _leaving_pillow_alone(), _search_path(), quiet:
            import weasyprint
    except OSError:
        raise OutputError(f"A PDF needs the Pango libraries; other formats do not. {_advice()}") from None
    module: ModuleType = weasyprint
    return module


def check_installed() -> None:
    """Fail before the long work. Where Pango loads by its Linux name, that spares importing WeasyPrint so early."""
    if not loads_by_linux_name():
        import_weasyprint()


def install() -> int:
    """Install Pango if it is missing, or else print how to, and return the exit code."""
    try:
        import_weasyprint()
    except OutputError as missing:
        steps = [] if _installed_on_macos() else install_steps()
        # `sudo -n` fails rather than ask for a password.
        commands = [shlex.split(step.replace("sudo ", "sudo -n ")) for step in steps]
        if commands and shutil.which(commands[0][0]):
            print(f"Installing the system libraries that PDF output needs: {' && '.join(steps)}", flush=True)
            if all(subprocess.run(command).returncode == 0 for command in commands):
                return 0
        print(missing, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(install())
