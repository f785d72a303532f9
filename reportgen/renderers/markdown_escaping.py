"""Users' text made inert in Markdown, so that it can mention nobody, link nothing and run no quick action."""

import re
from typing import Any

from reportgen.formatting import printable

_ACTIVE = re.compile(
    r"""
      [\\`*\[\]<>|@#$~&!^{}]                        # markup, mentions, and GitHub's and GitLab's references
    | (?<![^\W_])_ | _(?![^\W_])                    # emphasis; an underscore inside a word is inert
    | [%:]\S | ^/ | ^[-+=:]+$ | (?i:www(\.|$))      # milestones, emoji, links, quick actions, list marks
    | [A-Za-z]-\d | (?<![\w.,])[0-9a-fA-F]{7,}\b    # GH-26, JIRA-7, commit hashes
    """,
    re.VERBOSE,
)
_OPENING, _CLOSING = "“(", "”.,;:)"
# These end a code span or a table's cell. A longer fence is no cure: GitHub ignores one of more than 80 backticks.
_BREAKS_OUT = re.compile(r"([`|]+)")
_ENTITIES = str.maketrans({"`": "&#96;", "|": "&#124;"})


def as_text(value: Any) -> Any:
    """Any word that a service might act on goes into a code span, where none does."""
    if type(value) is not str:
        return value
    text = " ".join(map(_inert, re.split(" +", printable(value))))
    return re.sub(r"\A( ?\d+)([.)])(?= |\Z)", r"\1\\\2", text)  # or it would start a list


def _inert(word: str) -> str:
    opened = word.lstrip(_OPENING)
    core = opened.rstrip(_CLOSING)
    if not _ACTIVE.search(core) or re.fullmatch(r"[Tt]op-\d", core):
        return word
    pieces = filter(None, _BREAKS_OUT.split(core))
    spans = "".join(piece.translate(_ENTITIES) if piece[0] in "`|" else f"`{piece}`" for piece in pieces)
    return word.removesuffix(opened) + spans + opened.removeprefix(core)
