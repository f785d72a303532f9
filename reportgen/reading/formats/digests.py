"""SHA-256 digests of files and folders, as `sha256sum` gives them, computed in a thread beside the reading."""

import contextlib
import hashlib
import os
import threading
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path

CHUNK_BYTES = 1 << 22  # large, since the thread waits for the interpreter's lock after each
_ahead: ContextVar["BackgroundDigests | None"] = ContextVar("ahead", default=None)


def is_stored_file(path: Path) -> bool:
    """Return whether a path is a file that a second reader can read without taking its content from the first."""
    return os.path.isfile(path) and not str(path).startswith(("/dev/fd/", "/dev/stdin", "/proc/"))  # noqa: PTH113


@contextlib.contextmanager
def hashing_ahead(names: Iterable[str]) -> Iterator[None]:
    """Start on the digests of those names that are files, for the `BackgroundDigests` within this context.

    The command does so before its slow imports, during which a second core is idle.
    """
    with BackgroundDigests([path for path in map(Path, names) if is_stored_file(path)]) as digests:
        token = _ahead.set(digests)
        try:
            yield
        finally:
            _ahead.reset(token)


class BackgroundDigests:
    """A context in which files and folders are hashed. Leaving it abandons what is not yet done."""

    def __init__(self, paths: list[Path]) -> None:
        self._ahead = ahead = _ahead.get()
        self._paths: list[Path] = [path for path in paths if not (ahead and path in ahead._paths)]
        self._is_abandoned = False
        self._digests: dict[Path, tuple[object, str]] = {}  # each with the state of the files before it was taken
        self._thread = threading.Thread(target=self._hash_all, daemon=True)

    def __enter__(self) -> "BackgroundDigests":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_abandoned = True

    def of(self, path: Path) -> str | None:
        """Wait for a path's digest and return it, or None if its content has changed or gone since the start."""
        if self._ahead and path not in self._paths:
            return self._ahead.of(path)
        self._thread.join()
        state, digest = self._digests.get(path, (None, None))
        return digest if state is not None and state == _state(path) else None

    def _hash_all(self) -> None:
        for path, state in [(path, _state(path)) for path in self._paths]:
            try:
                self._digests[path] = state, self._of_folder(path) if path.is_dir() else self._of_file(path)
            except OSError:  # which the reading reports
                continue

    def _of_file(self, path: Path) -> str:
        digest = hashlib.sha256()
        with path.open("rb", buffering=0) as file:
            chunk = memoryview(bytearray(min(CHUNK_BYTES, os.fstat(file.fileno()).st_size + 1)))
            while not self._is_abandoned and (size := file.readinto(chunk)):
                digest.update(chunk[:size])
        return digest.hexdigest()

    def _of_folder(self, folder: Path) -> str:
        """Return the digest of what `sha256sum` prints for the folder's files. Their paths hold partitions' values."""
        files = {os.fsencode(file.relative_to(folder).as_posix()): file for file in _files_in(folder)}
        lines = (b"%s  ./%s\n" % (self._of_file(files[name]).encode(), name) for name in sorted(files))
        return hashlib.sha256(b"".join(lines)).hexdigest()


def _files_in(folder: Path) -> list[Path]:
    """Return the files under a folder, except hidden ones."""
    files = filter(Path.is_file, folder.rglob("*"))
    return sorted(file for file in files if not any(step.startswith(".") for step in file.relative_to(folder).parts))


def _state(path: Path) -> object:
    """Return the size and the time of change of a file, or of each in a folder; None if one has gone."""
    try:
        return [
            (stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, _files_in(path) if path.is_dir() else [path])
        ]
    except OSError:
        return None
