"""WeasyPrint's system libraries: whether they are there, and how to get them.

`python -m reportgen.pango` installs them where it has the right to, and otherwise prints the command.
"""

import contextlib
import ctypes
import io
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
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


def install_steps() -> list[str]:
    manager = next(filter(shutil.which, INSTALL_STEPS), None)
    if manager is None:
        return []
    needs_sudo = manager != "brew" and hasattr(os, "geteuid") and os.geteuid() != 0
    return [f"sudo {step}" if needs_sudo else step for step in INSTALL_STEPS[manager]]


def loads_by_linux_name() -> bool:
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


def import_weasyprint() -> ModuleType:
    try:
        with (
            _leaving_pillow_alone(),
            contextlib.redirect_stdout(io.StringIO()),
        ):  # it prints its own advice before it raises
            import weasyprint
    except OSError:
        steps = install_steps()
        remedy = f"Install them with: {' && '.join(steps)}" if steps else f"Install them as described at {GUIDE}"
        raise OutputError(
            f"A PDF needs the Pango libraries, which are missing; other formats do not. {remedy}"
        ) from None
    module: ModuleType = weasyprint
    return module


def check_installed() -> None:
    """Fail before the long work. Where Pango loads by its Linux name, that spares importing WeasyPrint so early."""
    if not loads_by_linux_name():
        import_weasyprint()


def install() -> int:
    try:
        import_weasyprint()
    except OutputError as missing:
        steps = install_steps()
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
