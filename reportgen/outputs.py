"""Names for files and sheets, made from users' text.

Writing files: checked before the long work, whole or not at all, and never over an input.

The signals that ask a process to stop.
"""

import contextlib
import itertools
import os
import re
import secrets
import signal
import stat
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from reportgen.errors import InputError, OutputError
from reportgen.formatting import listing

TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


LOCKS_OPEN_FILES = os.name == "nt"
OPEN_FILES = Path("/proc/self/fd")


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and `kill` until the block ends. Only the main thread can, and only it is interrupted."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    # A handler that was not set from Python is None here, and could not be put back.
    numbers = [number for number in (signal.SIGINT, *TERMINATIONS) if is_main and signal.getsignal(number) is not None]
    handlers = {number: signal.signal(number, lambda own, _: received.append(own)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)


def check_writable(path: Path, suffixes: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    suffixes = list(suffixes)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the suffix picks the format, so end the name in {listing(suffixes, last='or')}.")
    with _writing(path):
        if any(_is_same(path, source) for source in inputs):
            raise InputError(
                f"{path} is one of the inputs or templates, and would be overwritten. Choose another name."
            )
        if obstacle := _obstacle(path):
            raise OutputError(f"Cannot write {path}: it is {obstacle}. Choose another name.")
        if not path.resolve().parent.is_dir():
            raise OutputError(f"Cannot write {path}: there is no folder {path.parent}. Create it, or choose another.")
        _try_writing_in(path.resolve().parent)
        if LOCKS_OPEN_FILES and path.exists():
            path.open("r+b").close()


def check_folder(folder: Path, others: Iterable[Path]) -> None:
    """It need not be there yet, but the one that holds it must."""
    if any(_is_same(folder, other) for other in others):
        raise InputError(f"{folder} is named as both a file and a folder. Choose another name for one.")
    with _writing(folder):
        if os.path.lexists(folder) and not folder.is_dir():
            raise OutputError(f"Cannot write to {folder}: it is not a folder. Choose another name.")
        if not folder.parent.is_dir():
            raise OutputError(
                f"Cannot make {folder}: there is no folder {folder.parent}. Create it, or choose another."
            )
        _try_writing_in(folder if folder.is_dir() else folder.parent)


def _try_writing_in(folder: Path) -> None:
    # Not `tempfile`, which on Windows tries name after name where it has no permission.
    trial = _scratch_beside(folder / "trial")
    with uninterrupted():
        trial.touch(exist_ok=False)
        trial.unlink()


def check_apart(paths: Iterable[Path]) -> None:
    """One format must not replace another through a link."""
    for first, second in itertools.combinations(paths, 2):
        if first.suffix.lower() != second.suffix.lower() and _is_same(first, second):
            raise InputError(f"{first} and {second} are the same file. Choose another name for one.")


def _is_same(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:  # one of them is not there yet
        return os.path.realpath(path) == os.path.realpath(other)


def _obstacle(path: Path) -> str | None:
    try:
        mode = path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(mode):
        return "a folder" if stat.S_ISDIR(mode) else "a pipe or a device, which a file would replace"
    return None if os.access(path, os.W_OK) else "read-only"


def write_all(contents: Mapping[Path, bytes], folder: Path | None = None) -> None:
    """Write all of the files or none. `folder` is made for them, if need be."""
    with uninterrupted(), contextlib.ExitStack() as undo:
        if folder and not folder.is_dir():
            with _writing(folder):
                folder.mkdir()
            undo.callback(_quietly, folder.rmdir)
        by_target = {path.resolve(): path for path in contents}  # two links may lead to one file
        drafts = {target: _scratch_beside(target) for target in by_target}
        for draft in drafts.values():
            undo.callback(_quietly, draft.unlink)
        _write_drafts({path: (drafts[target], contents[path]) for target, path in by_target.items()})
        _swap_in({path: drafts[target] for target, path in by_target.items()})
        undo.pop_all()


def _write_drafts(drafts: Mapping[Path, tuple[Path, bytes]]) -> None:
    """Write each target's content under its scratch name. On Linux none has a name until all are whole."""
    with contextlib.ExitStack() as stack:
        files = {}
        for path, (draft, content) in drafts.items():
            with _writing(path):
                file = files[path] = _open_unnamed(draft.parent) or draft.open("xb")
                stack.callback(_quietly, file.close)  # after a failed write, closing fails too
                if path.exists():
                    os.chmod(file.name, stat.S_IMODE(path.stat().st_mode))  # noqa: PTH101
                file.write(content)
                file.flush()
        for path, file in files.items():
            with _writing(path):
                if isinstance(file.name, int):
                    # Any `src_dir_fd` makes Python call linkat, which alone follows the link to the file.
                    os.link(f"{OPEN_FILES}/{file.name}", drafts[path][0], src_dir_fd=file.name)
                file.close()


def _open_unnamed(folder: Path) -> BinaryIO | None:
    """Return a file that vanishes with the process, however that ends; None where the file system has none."""
    if hasattr(os, "O_TMPFILE") and OPEN_FILES.is_dir():
        with contextlib.suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _swap_in(drafts: Mapping[Path, Path]) -> None:
    """Put each draft in its target's place, so that a new file is never beside an old one.

    The old files are first moved aside, so that all can be put back if any step fails. A lone file is replaced in
    one step instead, and is never absent.
    """
    aside = {path: _scratch_beside(path) for path in drafts if len(drafts) > 1 and path.exists()}
    with contextlib.ExitStack() as undo:
        for path, name in aside.items():
            with _writing(path):
                path.resolve().replace(name)
            undo.callback(_quietly, name.replace, path.resolve())
        for path, draft in drafts.items():
            with _writing(path):
                draft.replace(path.resolve())
            undo.callback(_quietly, path.resolve().unlink)
        undo.pop_all()
    for name in aside.values():
        _quietly(name.unlink)


def _scratch_beside(path: Path) -> Path:
    return path.resolve().with_name(f".reportgen-{secrets.token_hex(6)}.tmp")


def _quietly(tidy: Callable[..., object], *arguments: Path) -> None:
    with contextlib.suppress(OSError):
        tidy(*arguments)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Turn a failure of the system into one that names the file and the remedy."""
    try:
        yield
    except OSError as error:
        if LOCKS_OPEN_FILES and isinstance(error, PermissionError) and path.is_file():
            remedy = "If it is open in another program, close it and run this again."
        else:
            remedy = "Choose a place that you can write to."
        raise OutputError(f"Cannot write {path}: {str(error.strerror).rstrip('.')}. {remedy}") from None


def safe_file_name(text: str, longest: int, joiner: str) -> str:
    """Only letters, digits and underscores of any script, in at most `longest` bytes."""
    kept = (own if own == "_" or unicodedata.category(own)[0] in "LMN" else " " for own in _composed(text))
    words = re.sub(" +", joiner, "".join(kept).strip())
    return words.encode()[:longest].decode(errors="ignore").rstrip(joiner)


def made_distinct(names: Iterable[str], joiner: str) -> list[str]:
    """Numbers the repeats. Excel and most file systems take no notice of letter case."""
    taken: set[str] = set()
    result = []
    for name in names:
        choices = itertools.chain([name], (f"{name}{joiner}{number}" for number in itertools.count(2)))
        result.append(next(choice for choice in choices if _folded(choice) not in taken))
        taken.add(_folded(result[-1]))
    return result


def _composed(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _folded(name: str) -> str:
    return _composed(name.upper().casefold())
