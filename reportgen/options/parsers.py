"""The parsers of the options' values. Each takes the command line's text or the natural Python value.

The annotation of a parser's parameter is what type checkers and the settings file accept for its options.
"""

from __future__ import annotations

import csv
import json
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, SupportsFloat

from reportgen.formatting import listing, printable

Condition = tuple[str, str, str]  # of --where: column, operator, value
FactEntry = tuple[str, str, float | None]  # of --fact: model, name, value. A column has only the name.
StrPath = str | os.PathLike[str]
Label = str | SupportsFloat  # which takes in booleans and numpy's numbers
Number = str | SupportsFloat  # as text, it may be a percentage
Facts = Mapping[str, Mapping[str, Number]]  # of each model, by name


def unparsed(source: Any) -> Any:
    """Take a path or data in memory as it is, for reading to open."""
    return source


def parse_boolean(value: bool) -> bool:
    """Parse the value of a flag."""
    if isinstance(value, str) or value not in (True, False):
        raise ValueError(f"it takes True or False, not {value!r}")
    return bool(value)


def parse_text(value: str) -> str:
    """Parse one value as text."""
    if isinstance(value, list | tuple | set | Mapping):
        raise ValueError("it takes one value")
    return str(value)


def parse_name(value: str | int) -> str:
    """Parse a name that may be a number, as that of a column in a file without a header."""
    return parse_text(value)  # type: ignore[arg-type]


def parse_names(value: str | int | Iterable[str | int]) -> tuple[str, ...]:
    """Parse one name or several, which may be numbers."""
    return parse_texts(value)  # type: ignore[arg-type]


def parse_label(value: Label) -> str:
    """Parse the label of one class."""
    return parse_text(value)  # type: ignore[arg-type]


def parse_path(value: StrPath) -> Path:
    """Parse the path of a file."""
    return Path(value)


def parse_folder(value: StrPath) -> Path:
    """Parse the path of a folder."""
    if not isinstance(value, str | os.PathLike) or value == "":
        raise ValueError("it takes the name of a folder")
    return Path(value)


def as_list(value: Any) -> list[Any]:
    """Return the items of an iterable, or a list of the one value. A string or a path is one value."""
    return [value] if isinstance(value, str | os.PathLike) or not isinstance(value, Iterable) else list(value)


def parse_texts(value: str | Iterable[str]) -> tuple[str, ...]:
    """Parse one value or several as distinct strings, in their order."""
    return tuple(dict.fromkeys(str(item) for item in as_list(value)))


def parse_comma_list(value: str | Iterable[Label]) -> tuple[str, ...]:
    """Parse a list, or text such as `a, "b, c"` that is split as a line of CSV."""
    items = next(csv.reader([value], skipinitialspace=True), []) if isinstance(value, str) else as_list(value)
    return tuple(str(item).strip() for item in items)


def parse_number(value: Any) -> float:
    """Parse a finite number, written plainly or as a percentage, or raise `ValueError`."""
    text = str(value).strip()
    try:
        result = float(text[:-1].rstrip() + "e-2" if text.endswith("%") else text)
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        raise ValueError(f"'{text}' is not a number")
    return result


def _pairs(value: Any, example: str) -> tuple[tuple[str, str], ...]:
    """Parse a mapping, or text such as `a=1,b=2`, as pairs of a key and a value."""
    if isinstance(value, Mapping):
        return tuple((str(key), str(item)) for key, item in value.items())
    pairs = []
    for item in (item for text in as_list(value) for item in parse_comma_list(text)):
        match = re.fullmatch(r"(.*?[^<>])=(.+)", item)  # "<=50K" is a label, not a pair
        if not match:
            raise ValueError(f"'{item}' should look like {example}")
        pairs.append((match[1].strip(), match[2].strip()))
    return tuple(pairs)


def parse_label_map(value: str | Iterable[str] | Mapping[Any, Label]) -> tuple[tuple[str, str], ...]:
    """Parse --label-map as pairs of an old label and a new one."""
    return _pairs(value, "0=cat")


def parse_answer_map(value: str | Iterable[str] | Mapping[Any, Label]) -> tuple[tuple[str, str], ...]:
    """Parse --answer-map as pairs of an old answer and a new one."""
    return _pairs(value, "1=0")


def parse_conditions(value: str | Iterable[str] | Mapping[Any, Label | Iterable[Label]]) -> tuple[Condition, ...]:
    """Parse the row filters of --where, from texts or from a mapping of columns to the values to keep."""
    if isinstance(value, Mapping):
        return tuple((str(column), "=", str(item)) for column, items in value.items() for item in as_list(items))
    return tuple(_condition(str(item)) for item in as_list(value))


def _condition(text: str) -> Condition:
    """Parse one row filter of --where as its column, operator and value.

    It is split at the first operator with `=` in it, if there is one: `income=>50K` and `age>60=yes` are equalities.
    """
    match = re.fullmatch(r"(?s)(.*?)(==?|[!<>]=)(.*)", text) or re.fullmatch(r"(?s)(.*?)(<>|[<>])(.*)", text)
    if not match or (match[2][0] in "<>" and not match[3].strip()):
        raise ValueError(f"'{text}' should look like split=test, with one of =, !=, <, <=, > and >=")
    return match[1].strip(), {"==": "=", "<>": "!="}.get(match[2], match[2]), match[3].strip()


def parse_class_names(value: StrPath | Iterable[Label] | Mapping[Any, Any]) -> tuple[str, ...]:
    """Parse the names of the class codes 0, 1, 2 and so on, from a file, a list, `a,b,c` or an id2label mapping.

    Two codes with one name, as ImageNet's two kinds of crane, stay two classes.
    """
    names: Any = value
    if isinstance(value, str | os.PathLike):
        names = parse_comma_list(str(value)) if is_list_of_names(value) else _names_in_file(Path(value))
    if isinstance(names, Mapping):
        by_code = {str(code): name for code, name in names.get("id2label", names).items()}
        names = [by_code.get(str(code), "") for code in range(len(by_code))]
    names = [str(name).strip() for name in names]
    if len(names) < 2 or "" in names:
        raise ValueError(
            "give a name for each of the codes 0, 1, 2 and so on: as a,b,c, one a line, or a JSON id2label"
        )
    uses = Counter(names)
    return tuple(name if uses[name] == 1 else f"{name} ({code})" for code, name in enumerate(names))


def is_list_of_names(value: object, folder: StrPath = "") -> bool:
    """Return whether a value of --class-names is text such as `cat,dog`, and not the path of a file in this folder."""
    return isinstance(value, str) and "," in value and not os.path.lexists(Path(folder, value))


def _names_in_file(path: Path) -> Any:
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None
    return json.loads(text) if re.match(r'\{|\[\s*"', text) else text.splitlines()


def parse_extraction(value: str | re.Pattern[str]) -> str:
    """Parse --extract: "none", "mention", or a regular expression with a group."""
    text = parse_text(value.pattern if isinstance(value, re.Pattern) else value)
    try:
        if text in ("none", "mention") or re.compile(text).groups:
            return text
    except re.error as error:
        raise ValueError(f"'{text}' is not a valid pattern: {error}") from None
    raise ValueError(f"'{text}' should be none, mention, or a pattern with the answer in a (group)")


def parse_thresholds(value: Number | Iterable[Number] | Mapping[Any, Number]) -> tuple[tuple[str, float], ...]:
    """Parse --threshold as pairs of a name and a decision threshold. The name is empty where it holds for all."""
    if isinstance(value, Mapping):
        return tuple((str(name), parse_number(threshold)) for name, threshold in value.items())
    parts = (str(item).rpartition("=") for item in as_list(value))
    return tuple((name, parse_number(threshold)) for name, _, threshold in parts)


def _margin_pairs(value: Any) -> tuple[tuple[str, str], ...]:
    """Split one value of --max-drop into pairs of a metric key and a margin's text.

    The class in recall[a, b]=0.01 may hold a comma or an equals sign.
    """
    if not (isinstance(value, str) and "[" in value):
        return _pairs([value], "f1=0.01")
    items = [re.fullmatch(r"(.+)=([^=\]]+)", item) for item in re.split(r",(?![^\[]*\])", value)]
    if not all(items):
        raise ValueError(f"'{value}' should look like recall[cat]=0.01")
    return tuple((item[1].strip(), item[2]) for item in items if item)


def parse_margins(value: str | Iterable[str] | Mapping[str, Number]) -> tuple[tuple[str, float], ...]:
    """Parse --max-drop as pairs of a metric key and its non-inferiority margin."""
    texts = [] if isinstance(value, Mapping) else as_list(value)
    pairs = [pair for text in texts for pair in _margin_pairs(text)] if texts else _pairs(value, "f1=0.01")
    margins = tuple((key, parse_number(margin)) for key, margin in pairs)
    if any(margin < 0 for _, margin in margins):
        raise ValueError("give the size of the drop as a positive number, as in f1=0.01")
    return margins


def parse_costs(value: str | Mapping[str, Number]) -> tuple[float, float]:
    """Parse --cost as the misclassification costs of a false positive and a false negative."""
    costs = {kind.lower(): parse_number(cost) for kind, cost in _pairs(value, "fp=1,fn=5")}
    if set(costs) != {"fp", "fn"} or min(costs.values()) < 0 or not any(costs.values()):
        raise ValueError("give both costs, neither negative and not both zero, as in fp=1,fn=5")
    return costs["fp"], costs["fn"]


def parse_column(value: str | int | Iterable[Any]) -> str:
    """Parse the name of a column. A series or an array has been given a name before it gets here."""
    name: Any = value
    return parse_name(name)


def parse_slicings(value: str | int | Iterable[Any]) -> tuple[str, ...]:
    """Parse the names of --by. Series and arrays have been given names before they get here."""
    return parse_names(value)


def parse_facts(value: str | Facts | Iterable[str | Facts]) -> tuple[FactEntry, ...]:
    """Parse --fact, from texts or from mappings of each model to its facts by name."""
    entries: list[FactEntry] = []
    for item in [value] if isinstance(value, Mapping) else as_list(value):
        if not isinstance(item, Mapping):
            entries.append(_fact(str(item)))
        elif all(isinstance(facts, Mapping) for facts in item.values()):
            entries += [(str(model), str(name), parse_number(x)) for model in item for name, x in item[model].items()]
        else:
            raise ValueError('give each model its facts by name, as in {"small": {"latency_ms": 12}}')
    values: dict[tuple[str, str], float | None] = {}
    for model, name, number in entries:
        if not name.strip() or printable(name) != name or len(name) > 100:
            raise ValueError("a fact needs a name, of one line and at most 100 characters")
        if number is not None and not 0 <= number < 1e100:
            raise ValueError(f"a fact is a cost, from 0 up, so {name} cannot be {number:g}")
        if values.setdefault((model, name), number) != number:
            raise ValueError(f"{model} has two values of {name}. Keep one")
    return tuple(dict.fromkeys(entries))


def _fact(text: str) -> FactEntry:
    """Parse one value of --fact. A model's name may hold a colon, as llama3:8b does."""
    if "=" not in text:
        return "", text.strip(), None
    if not (match := re.fullmatch(r"(.+):([^:=]+)=([^=]+)", text.strip())):
        raise ValueError(f"'{text}' should look like small:latency_ms=12, or be the name of a column")
    return match[1].strip(), match[2].strip(), parse_number(match[3])


def parse_descriptions(value: str | Iterable[str] | Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """Parse --about as pairs of a model and its description, which may hold commas and equals signs."""
    if isinstance(value, Mapping):
        return tuple((str(model), parse_text(text)) for model, text in value.items())
    parts = [str(item).partition("=") for item in as_list(value)]
    if malformed := ["".join(part) for part in parts if not (part[0].strip() and part[1])]:
        raise ValueError(f"'{malformed[0]}' should look like \"small=LightGBM, 60 trees\"")
    return tuple((model.strip(), text) for model, _, text in parts)


def one_of(*choices: str) -> Callable[[Any], str]:
    """Return a parser that accepts only these choices, in any case."""

    def parse(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"'{value}' should be {listing(choices, last='or')}")
        return str(value).lower()

    parse.__annotations__["value"] = f"Literal[{', '.join(map(json.dumps, choices))}]"
    return parse
