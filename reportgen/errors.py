"""The errors that the user can mend, their exit codes, and helpers for wording errors and warnings.

Each message gives the cause and the remedy.
"""

import difflib
import re
import shlex
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import Self

# Marks an option's value in a message, so that each interface can spell the pair in its own way.
_VALUE_START, _VALUE_END = "\ufdd0", "\ufdd1"
_OPTION = re.compile(rf"(?<![\w'-])--([a-z]+(?:-[a-z]+)*)(?:{_VALUE_START}(.*?){_VALUE_END})?", re.DOTALL)

options_from_settings: ContextVar[Collection[str]] = ContextVar("options_from_settings", default=())  # as flags

# The exit codes that no error below carries.
GATE_NOT_PASSED = 1
INTERNAL_ERROR = 4

# Options that would settle a refusal, by their keywords: {"actual": "label_value", "predicted": ["BERT", "XLNet"]}.
# Values add to those of an option that repeats, and replace any other. `api/remedies.py` tries each before it is shown.
Remedy = Mapping[str, str | bool | Sequence[str]]

# How a Git LFS pointer file starts, and the size that it stays under.
LFS_POINTER_START = b"version https://git-lfs.github.com/spec/"
MAX_LFS_POINTER_BYTES = 1024


class ReportgenError(Exception):
    """The base of all errors that the user can mend.

    A message names options as command-line flags, and can be respelled with Python's keyword arguments.
    """

    exit_code = 2

    def __init__(self, message: str, remedies: Sequence[Remedy] = ()) -> None:
        """Keep the message, and one remedy for each fair reading of the input, the likeliest first."""
        self._marked = message
        self.remedies = tuple(remedies)
        super().__init__(self.for_shell)

    @property
    def for_shell(self) -> str:
        """The message, with its options spelled and quoted for the command line."""
        return _OPTION.sub(lambda match: _as_flag(*match.groups()), self._marked)

    def names_option(self, flag: str) -> bool:
        """Return whether the message names this option."""
        return any(f"--{match[1]}" == flag for match in _OPTION.finditer(self._marked))

    def add_remark(self, remark: str) -> None:
        """Add a sentence to the end of the message."""
        self._marked += f" {remark}"
        self.args = (self.for_shell,)

    def while_following(self, option: str, remark: str) -> Self:
        """Return the same error as met while following an option: with the option before it and a remark after it."""
        return type(self)(f"{option}: {self._marked} {remark}")

    def with_remark(self, remark: str) -> Self:
        """Return the same error, with its remedies, and with a remark after it."""
        return type(self)(f"{self._marked} {remark}", self.remedies)

    def followed_by(self, later: Sequence["ReportgenError"], remedies: Sequence[Remedy]) -> "InputError":
        """Return this failure together with those that come once it is settled, and the remedies for them all."""
        messages = dict.fromkeys([self._marked, *(error._marked for error in later)])
        return InputError(" After that, ".join(messages), remedies)

    def respell_for_python(self, is_switch: Mapping[str, bool]) -> None:
        """Respell the message's options as Python keyword arguments, and add the remedies to it.

        `is_switch` has an entry for each keyword, which says whether it is a boolean.
        """
        message = _OPTION.sub(lambda match: _as_keyword(match[1], match[2], is_switch), self._marked)
        calls = (", ".join(f"{keyword}={value!r}" for keyword, value in remedy.items()) for remedy in self.remedies)
        self.args = ("\nTry: ".join([message, *calls]),)


class InputError(ReportgenError, ValueError):
    """Bad input or usage."""


class OutputError(ReportgenError):
    """A report could not be written."""

    exit_code = 3


class DeliveryError(OutputError):
    """A comment or an email did not reach everyone it was meant for."""


def option_with_value(flag: str, value: str) -> str:
    """Mark up an option with its value for a message, so that each interface can spell the pair in its own way.

    An option alone needs no markup, and is written plainly, as --actual.
    """
    return f"{flag}{_VALUE_START}{value}{_VALUE_END}"


def pairs_text(pairs: Iterable[tuple[str, str]]) -> str:
    """Join pairs as `old=new,old=new`, as --label-map takes them."""
    return comma_list(f"{old}={new}" for old, new in pairs)


def comma_list(texts: Iterable[str]) -> str:
    """Join texts with commas, quoting them as in CSV, as --classes takes them."""
    return ",".join('"' + text.replace('"', '""') + '"' if re.search('[,"]', text) else text for text in texts)


def _as_flag(name: str, value: str | None) -> str:
    if value is None:
        return f"--{name}"
    return f"--{name}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


def _as_keyword(name: str, value: str | None, is_switch: Mapping[str, bool]) -> str:
    keyword = next((candidate for candidate in is_switch if candidate.rstrip("_") == name.replace("-", "_")), None)
    if keyword is None:
        return _as_flag(name, value)
    if value is None:
        return f"{keyword}=True" if is_switch[keyword] else f"`{keyword}`"
    return f"{keyword}={value!r}"


def check_model_names(option: str, given: Collection[str], models: Collection[str]) -> None:
    """Refuse a name that looks like a slip for a model that is not given, and warn of any other unknown one.

    A settings file may describe more models than one run compares, and their names are often alike. So there a likely
    slip only gives a warning, and any other name nothing.
    """
    is_from_settings = option in options_from_settings.get()
    for name in dict.fromkeys(name for name in given if name not in models):
        message = f"{option}: there is no model '{name}'"
        suggestion = did_you_mean(name, (model for model in models if model not in given))
        if suggestion and not is_from_settings:
            raise InputError(f"{message}.{suggestion}")
        if suggestion or not is_from_settings:
            warnings.warn(f"{message}, so what is given for it is not used.{suggestion}", stacklevel=2)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a "Did you mean" sentence with the nearest known name, or nothing where none is near."""
    by_lower_case = {item.lower(): item for item in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""


def warn_of_missing_letters(letters: Collection[str], where: str) -> None:
    """Warn that some letters are drawn as boxes, if there are any. `where` is a subject with its verb."""
    if letters:
        warnings.warn(
            f"No installed font has {' '.join(sorted(letters)[:8])}, so {where} boxes there. Install one that does "
            "(on Debian, fonts-noto-cjk or fonts-noto-core) and run again.",
            stacklevel=3,
        )


def refuse_lfs_pointer(name: str, start: bytes) -> None:
    """Refuse a file whose first bytes show it to be a Git LFS pointer.

    A checkout leaves those in place of the files that it did not fetch.
    """
    if start.startswith(LFS_POINTER_START):
        raise InputError(
            f"{name} is a Git LFS pointer, not the file itself. Install git-lfs and run `git lfs pull`; "
            "in a GitHub workflow, give actions/checkout `lfs: true`."
        )
