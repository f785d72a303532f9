"""Writing files: checked before the long work, whole or not at all, and never over an input."""

import contextlib
import itertools
import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path

from reportgen.errors import InputError, OutputError
from reportgen.formatting import listing


def check_writable(path: Path, suffixes: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    suffixes = list(suffixes)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the suffix picks the format, so end the name in {listing(suffixes, last='or')}.")
    try:
        if any(_is_same(path, source) for source in inputs):
            raise InputError(
                f"{path} is one of the inputs or templates, and would be overwritten. Choose another name."
            )
        if obstacle := _obstacle(path):
            raise OutputError(f"Cannot write {path}: it is {obstacle}. Choose another name.")
        if not path.resolve().parent.is_dir():
            raise OutputError(f"Cannot write {path}: there is no folder {path.parent}. Create it, or choose another.")
        _try_beside(path)
    except OSError as error:
        raise _cannot_write(path, error) from None


def check_folder(folder: Path, others: Iterable[Path]) -> None:
    """It need not be there yet, but the one that holds it must."""
    if any(_is_same(folder, other) for other in others):
        raise InputError(f"{folder} is named as both a file and a folder. Choose another name for one.")
    try:
        if os.path.lexists(folder) and not folder.is_dir():
            raise OutputError(f"Cannot write to {folder}: it is not a folder. Choose another name.")
        if not folder.parent.is_dir():
            raise OutputError(
                f"Cannot make {folder}: there is no folder {folder.parent}. Create it, or choose another."
            )
        _try_beside(folder / "trial" if folder.is_dir() else folder)
    except OSError as error:
        raise _cannot_write(folder, error) from None


def _try_beside(path: Path) -> None:
    trial = _scratch_beside(path)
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
    """No file is replaced until every one has been written in full. `folder` is made for them, if need be."""
    if folder is None or folder.is_dir():
        return _replace_all(contents)
    try:
        folder.mkdir()
    except OSError as error:
        raise _cannot_write(folder, error) from None
    try:
        return _replace_all(contents)
    except BaseException:
        with contextlib.suppress(OSError):
            folder.rmdir()
        raise


def _replace_all(contents: Mapping[Path, bytes]) -> None:
    scratch = {path: _scratch_beside(path) for path in contents}
    try:
        for path, content in contents.items():
            with scratch[path].open("xb") as file:
                if path.exists():
                    shutil.copymode(path, scratch[path])
                file.write(content)
        for path in contents:
            scratch[path].replace(path.resolve())
    except OSError as error:
        raise _cannot_write(path, error) from None
    finally:
        for leftover in scratch.values():
            leftover.unlink(missing_ok=True)


def _scratch_beside(path: Path) -> Path:
    return path.resolve().with_name(f".reportgen-{secrets.token_hex(6)}.tmp")


def _cannot_write(path: Path, error: OSError) -> OutputError:
    return OutputError(f"Cannot write {path}: {error.strerror}. Choose a place that you can write to.")
