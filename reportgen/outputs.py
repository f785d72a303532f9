"""Output files: checked before the long work, written atomically, and never written over an input.

It also holds back signals during a write, and makes safe names for files and sheets from users' text.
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

# The signals that ask a process to stop.
TERMINATION_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]

LOCKS_OPEN_FILES = os.name == "nt"
FILE_DESCRIPTORS = Path("/proc/self/fd")


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and `kill` until the block ends.

    Only the main thread can set signal handlers, and only it is interrupted, so in any other this does nothing.
    """
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    # A handler that was not set from Python is None here, and could not be put back.
    numbers = [
        number for number in (signal.SIGINT, *TERMINATION_SIGNALS) if is_main and signal.getsignal(number) is not None
    ]
    handlers = {
        number: signal.signal(number, lambda signal_number, _: received.append(signal_number)) for number in numbers
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)


def check_writable(path: Path, suffixes: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse an output path that has none of these suffixes, is one of the inputs, or cannot be written."""
    suffixes = list(suffixes)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the suffix picks the format, so end the name in {listing(suffixes, last='or')}.")
    with _writing(path):
        if any(_is_same_file(path, source) for source in inputs):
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
    """Refuse an output folder that cannot be made or written to, or that is also one of the `others`.

    It need not exist yet, but its parent must.
    """
    if any(_is_same_file(folder, other) for other in others):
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
    probe = _temporary_beside(folder / "trial")
    with uninterrupted():
        probe.touch(exist_ok=False)
        probe.unlink()


def check_distinct_files(paths: Iterable[Path]) -> None:
    """Refuse two outputs of different formats that are the same file, lest one replace the other through a link."""
    for first, second in itertools.combinations(paths, 2):
        if first.suffix.lower() != second.suffix.lower() and _is_same_file(first, second):
            raise InputError(f"{first} and {second} are the same file. Choose another name for one.")


def _is_same_file(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:  # one of them is not there yet
        return os.path.realpath(path) == os.path.realpath(other)


def _obstacle(path: Path) -> str | None:
    """Return what the path is, in words, if that keeps a file from being written there."""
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
        drafts = {target: _temporary_beside(target) for target in by_target}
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
                    os.link(f"{FILE_DESCRIPTORS}/{file.name}", drafts[path][0], src_dir_fd=file.name)
                file.close()


def _open_unnamed(folder: Path) -> BinaryIO | None:
    """Return a file that vanishes with the process, however that ends; None where the file system has none."""
    if hasattr(os, "O_TMPFILE") and FILE_DESCRIPTORS.is_dir():
        with contextlib.suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _swap_in(drafts: Mapping[Path, Path]) -> None:
    """Put each draft in its target's place, so that a new file is never beside an old one.

    The old files are first moved aside, so that all can be put back if any step fails. A lone file is replaced in
    one step instead, and is never absent.
    """
    backups = {path: _temporary_beside(path) for path in drafts if len(drafts) > 1 and path.exists()}
    with contextlib.ExitStack() as undo:
        for path, name in backups.items():
            with _writing(path):
                path.resolve().replace(name)
            undo.callback(_quietly, name.replace, path.resolve())
        for path, draft in drafts.items():
            with _writing(path):
                draft.replace(path.resolve())
            undo.callback(_quietly, path.resolve().unlink)
        undo.pop_all()
    for name in backups.values():
        _quietly(name.unlink)


def _temporary_beside(path: Path) -> Path:
    """Return a random temporary name in the same folder as the path's target."""
    return path.resolve().with_name(f".reportgen-{secrets.token_hex(6)}.tmp")


def _quietly(clean_up: Callable[..., object], *arguments: Path) -> None:
    """Run a step of cleaning up, and ignore its failure."""
    with contextlib.suppress(OSError):
        clean_up(*arguments)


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


def safe_file_name(text: str, max_bytes: int, joiner: str) -> str:
    """Return a file name of at most `max_bytes` bytes that is made from the text.

    It keeps letters, digits and underscores of any script, and puts `joiner` in place of whatever is between them.
    """
    kept = (char if char == "_" or unicodedata.category(char)[0] in "LMN" else " " for char in _composed(text))
    words = re.sub(" +", joiner, "".join(kept).strip())
    return words.encode()[:max_bytes].decode(errors="ignore").rstrip(joiner)


def number_duplicates(names: Iterable[str], joiner: str) -> list[str]:
    """Return the names with a number added to each repeat.

    Letter case is ignored, as it is by Excel and most file systems.
    """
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
