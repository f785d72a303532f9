"""The user's own command, completed with a remedy, as a line for the shell."""

import re
import shlex
from collections.abc import Iterator

from reportgen.errors import Remedy
from reportgen.formatting import printable
from reportgen.options import flag_name

_SUBSTITUTED = re.compile(r"(?:^|=)/(?:dev|proc/self)/fd/\d+$")  # what a shell puts in place of <(command)


def retry_line(command: str, arguments: list[str], remedy: Remedy) -> str:
    """Return the `Try:` line, or only the options where the command cannot be typed again as it reached us."""
    added = [word for keyword, value in remedy.items() for word in _option_words(keyword, value)]
    if any(_SUBSTITUTED.search(word) or printable(word) != word for word in arguments):
        return f"Try your command with: {_for_shell(added)}"
    end = arguments.index("--") if "--" in arguments else len(arguments)
    kept = _without_options(arguments[:end], {flag_name(keyword) for keyword in remedy})
    return f"Try: {_for_shell(['reportgen', command, *kept, *added, *arguments[end:]])}"


def _option_words(keyword: str, value: object) -> Iterator[str]:
    flag = flag_name(keyword)
    if value is True:
        yield flag
        return
    for text in map(str, value if isinstance(value, list) else [value]):
        yield from [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def _without_options(arguments: list[str], flags: set[str]) -> Iterator[str]:
    """Yield the arguments without these options and their values. A remedy never repeats a switch that is on."""
    words = iter(arguments)
    for word in words:
        if word in flags:
            next(words, None)
        elif word.partition("=")[0] not in flags:
            yield word


def _for_shell(words: list[str]) -> str:
    # Our streams put a space into "##[", which a CI runner would obey. Inside quotes, two more quotes change nothing.
    return shlex.join(words).replace("#[", "#''[")
