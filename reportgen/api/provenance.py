"""Recording how a document is made: the inputs with their digests, and the options as a command line gives them."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from reportgen.errors import comma_list, pairs_text
from reportgen.formatting import printable
from reportgen.options import OptionDeclaration, flag_name, option_declarations
from reportgen.options.changes import as_command_line_values
from reportgen.reading.formats.digests import BackgroundDigests, is_stored_file
from reportgen.reading.formats.given_columns import CROSS
from reportgen.results.provenance import Input, InputKind, InputRole, Provenance
from reportgen.version import __version__

NamedContents = Iterable[tuple[str | None, list[Any]]]  # a model's or a report's name, with its paths or objects
NO_BEARING = {"errors_with"}  # it adds only to the file of --errors
ROLE_OF_OPTION: dict[str, InputRole] = {"truth": "truth", "class_names": "class_names", "tune_on": "validation"}


class _Item(Struct, frozen=True):
    """One input before its digest is known."""

    role: InputRole
    kind: InputKind
    name: str
    path: Path | None = None


class Recorder:
    """A context for reading the inputs, in which they are hashed, and which then gives the document's provenance.

    `groups` are the groups of options that bear on the result.
    """

    def __init__(
        self,
        command: Literal["compare", "combine", "trend"],
        sources: NamedContents,
        options: Mapping[str, Any],
        groups: Iterable[type],
        validation: NamedContents = (),
        role: InputRole = "predictions",
    ) -> None:
        self._command = command
        self._items: dict[object, _Item] = {}
        self._names: set[str] = set()
        self._sources = self._arguments(sources, role)
        self._options = [
            word
            for keyword, declaration in option_declarations(*groups).items()
            if options.get(keyword) is not None and keyword not in NO_BEARING
            for word in self._words(keyword, declaration, options, validation)
        ]
        stored = [item.path for item in self._items.values() if item.path and item.kind != "pipe"]
        self._digests = BackgroundDigests(stored)

    def __enter__(self) -> "Recorder":
        self._digests.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._digests.__exit__()

    def provenance(self) -> Provenance:
        """Wait for the digests and return the record."""
        from reportgen.reading.opening import kept_pipes

        inputs, pipes = [], kept_pipes() if any(item.kind == "pipe" for item in self._items.values()) else {}
        for item in self._items.values():
            kind, digest = item.kind, None
            if item.path and kind == "pipe":
                digest = hashlib.sha256(pipes[item.path]).hexdigest() if item.path in pipes else None
            elif item.path and (digest := self._digests.of(item.path)) is None:
                kind = "changed"
            inputs.append(Input(item.name, item.role, kind, digest))
        return Provenance(__version__, self._command, self._sources, list(map(printable, self._options)), inputs)

    def _arguments(self, sources: NamedContents, role: InputRole) -> list[str]:
        """Return NAME=FILE for each input, or only the file where that gives the name."""
        arguments = []
        for name, contents in sources:
            for content in contents:
                file = self._add(content, role, name or role)
                is_implied = name is None or (len(contents) == 1 and Path(file).stem == name and file[0] != "-")
                arguments.append(file if is_implied else f"{name}={file}")
        return arguments

    def _add(self, content: Any, role: InputRole, label: str) -> str:
        """List an input once, and return its name in the command. What has no file is named in angle brackets."""
        if not isinstance(content, str | os.PathLike):
            key: object = id(content)
            item = _Item(role, "memory", f"<{label}>")
        else:
            key, path = os.path.realpath(content), Path(content)
            name = printable(Path(os.path.abspath(path)).name)  # noqa: PTH100 - resolve would follow links
            if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long
                return name  # a baseline that may be absent
            if path.is_dir() or is_stored_file(path):
                item = _Item(role, "folder" if path.is_dir() else "file", name, path)
            else:
                item = _Item(role, "pipe", f"<{label}>", path)  # a second reader would take its content from the first
        if key not in self._items:
            self._items[key] = _Item(role, item.kind, self._unused(item.name), item.path)
        return self._items[key].name

    def _unused(self, name: str) -> str:
        """Return the name, numbered if another input has it, as files from different folders may."""
        stem, dot, suffix = (name[:-1], "", ">") if name.endswith(">") else name.partition(".")
        number = 1
        while name in self._names:
            number += 1
            name = f"{stem}-{number}{dot}{suffix}"
        self._names.add(name)
        return name

    def _words(
        self, keyword: str, declaration: OptionDeclaration, options: Mapping[str, Any], validation: NamedContents
    ) -> Iterator[str]:
        """Yield the words that give one option on a command line."""
        value, flag = options[keyword], flag_name(keyword)
        if declaration.metavar is None:
            yield from [flag] if value else []
            return
        if keyword == "tune_on":
            texts = self._arguments(validation, "validation")
        elif keyword == "truth" or (keyword == "class_names" and _is_existing_path(value)):
            texts = [self._add(value, ROLE_OF_OPTION[keyword], keyword)]
        else:
            arrays = {
                given.name: given.values for given in options.get("given_columns", ()) if given.keyword == keyword
            }
            texts = [
                CROSS.join(
                    self._add(arrays[part], "column", part) if part in arrays else part for part in text.split(CROSS)
                )
                for text in _as_texts(keyword, declaration, value)
            ]
        for text in texts:
            yield from (flag, text)


def _is_existing_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) and os.path.exists(value)  # noqa: PTH110


def _as_texts(keyword: str, declaration: OptionDeclaration, value: Any) -> list[str]:
    """Return an option's value as the command line takes it: a text for each time that the option is given."""
    if declaration.repeats:
        return as_command_line_values(keyword, value)
    if isinstance(value, str):
        return [value]
    parsed = declaration.parse(value)
    if not isinstance(parsed, tuple):
        return [str(parsed)]
    if all(isinstance(item, str) for item in parsed):
        return [comma_list(parsed)] if parsed else []
    return [
        pairs_text([(str(key), str(item)) for key, item in value.items()])
        if isinstance(value, Mapping)
        else ",".join(value)
    ]
