"""Every option, declared once. The command line and the Python keywords are both built from these fields."""

import csv
import json
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from reportgen.errors import InputError, Remedy, comma_list, did_you_mean, pairs_text
from reportgen.formatting import listing, printable

T = TypeVar("T")
Condition = tuple[str, str, str]  # of --where: column, operator, value
FactEntry = tuple[str, str, float | None]  # of --fact: model, name, value. A column has only the name.


@dataclass(frozen=True)
class OptionDeclaration:
    """How one option appears in the help, and how its value is parsed."""

    help: str
    metavar: str | None  # None for a flag
    parse: Callable[[Any], Any]  # takes the command line's text or the natural Python value
    repeats: bool


def option(help: str, metavar: str, parse: Callable[[Any], Any] | None = None, default: Any = None) -> Any:
    """Return the dataclass field for an option that takes one value, which by default is text."""
    return field(default=default, metadata={"declared": OptionDeclaration(help, metavar, parse or _text, False)})


def repeatable_option(help: str, metavar: str, parse: Callable[[Any], Any] | None = None) -> Any:
    """Return the dataclass field for an option that may be given several times."""
    return field(default=(), metadata={"declared": OptionDeclaration(help, metavar, parse or _texts, True)})


def flag(help: str) -> Any:
    """Return the dataclass field for an option that takes no value, and is off by default."""
    return field(default=False, metadata={"declared": OptionDeclaration(help, None, _boolean, False)})


def flag_name(keyword: str) -> str:
    """Return the command line's spelling of a Python keyword: `max_drop` gives `--max-drop`, and `from_` `--from`."""
    return "--" + keyword.rstrip("_").replace("_", "-")


def option_declarations(*kinds: type) -> dict[str, OptionDeclaration]:
    """Return the declaration of every option in these groups, by keyword."""
    return {item.name: item.metadata["declared"] for kind in kinds for item in fields(kind) if item.metadata}


def parse_options(group: type[T], given: Mapping[str, Any]) -> T:
    """Parse those of the given keywords that belong to one group of options, and return that group."""
    values = {}
    for name, declaration in option_declarations(group).items():
        if given.get(name) is not None:
            try:
                values[name] = declaration.parse(given[name])
            except (ValueError, TypeError, AttributeError, csv.Error) as error:
                raise InputError(f"{flag_name(name)}: {error}.") from None
    return group(**values)


def options_changed_by(given: Mapping[str, Any], remedy: Remedy) -> Remedy:
    """Return the whole new value of each keyword that a remedy changes; none, if a value could not be typed."""
    changes: dict[str, Any] = {}
    declarations = option_declarations(ReadingOptions, VerdictOptions)
    for keyword, value in remedy.items():
        if any(printable(str(item)) != str(item) for item in _as_list(value)):
            return {}
        earlier = given.get(keyword)
        if declarations[keyword].repeats:
            earlier = _as_command_line_values(keyword, earlier)
            value = list(dict.fromkeys([*earlier, *_as_list(value)]))
        elif not isinstance(value, str | bool):
            value = comma_list(value)
        if value != earlier:
            changes[keyword] = value
    return changes


def _as_command_line_values(keyword: str, value: Any) -> list[str]:
    """Return the values of an option that repeats, as the command line takes them."""
    if not isinstance(value, Mapping):
        return [] if value is None else [str(item) for item in _as_list(value)]
    pairs = [(str(key), str(item)) for key, items in value.items() for item in _as_list(items)]
    return [pairs_text(pairs)] if keyword.endswith("_map") else [f"{key}={item}" for key, item in pairs]


def refuse_unknown_options(given: Iterable[str], *kinds: type) -> None:
    """Refuse a keyword that is in none of these groups of options, and suggest a near one."""
    known = option_declarations(*kinds)
    for keyword in given:
        if keyword not in known:
            raise InputError(f"There is no option '{keyword}'.{did_you_mean(keyword, known)}")


def _unparsed(source: Any) -> Any:
    return source


def _boolean(value: Any) -> bool:
    if isinstance(value, str) or value not in (True, False):
        raise ValueError(f"it takes True or False, not {value!r}")
    return bool(value)


def _text(value: Any) -> str:
    if isinstance(value, list | tuple | set | Mapping):
        raise ValueError("it takes one value")
    return str(value)


def _folder(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or value == "":
        raise ValueError("it takes the name of a folder")
    return Path(value)


def _as_list(value: Any) -> list[Any]:
    """Return the items of an iterable, or a list of the one value. A string or a path is one value."""
    return [value] if isinstance(value, str | os.PathLike) or not isinstance(value, Iterable) else list(value)


def _texts(value: Any) -> tuple[str, ...]:
    """Parse one value or several as distinct strings, in their order."""
    return tuple(dict.fromkeys(str(item) for item in _as_list(value)))


def _comma_list(value: Any) -> tuple[str, ...]:
    """Parse a list, or text such as `a, "b, c"` that is split as a line of CSV."""
    items = next(csv.reader([value], skipinitialspace=True), []) if isinstance(value, str) else _as_list(value)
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
    for item in (item for text in _as_list(value) for item in _comma_list(text)):
        match = re.fullmatch(r"(.*?[^<>])=(.+)", item)  # "<=50K" is a label, not a pair
        if not match:
            raise ValueError(f"'{item}' should look like {example}")
        pairs.append((match[1].strip(), match[2].strip()))
    return tuple(pairs)


def _conditions(value: Any) -> tuple[Condition, ...]:
    """Parse the row filters of --where, from texts or from a mapping of columns to the values to keep."""
    if isinstance(value, Mapping):
        return tuple((str(column), "=", str(item)) for column, items in value.items() for item in _as_list(items))
    return tuple(_condition(str(item)) for item in _as_list(value))


def _condition(text: str) -> Condition:
    """Parse one row filter of --where as its column, operator and value.

    It is split at the first operator with `=` in it, if there is one: `income=>50K` and `age>60=yes` are equalities.
    """
    match = re.fullmatch(r"(?s)(.*?)(==?|[!<>]=)(.*)", text) or re.fullmatch(r"(?s)(.*?)(<>|[<>])(.*)", text)
    if not match or (match[2][0] in "<>" and not match[3].strip()):
        raise ValueError(f"'{text}' should look like split=test, with one of =, !=, <, <=, > and >=")
    return match[1].strip(), {"==": "=", "<>": "!="}.get(match[2], match[2]), match[3].strip()


def _class_names(value: Any) -> tuple[str, ...]:
    """Parse the names of the class codes 0, 1, 2 and so on, from a file, a list or an id2label mapping.

    Two codes with one name, as ImageNet's two kinds of crane, stay two classes.
    """
    names = _names_in_file(Path(value)) if isinstance(value, str | os.PathLike) else value
    if isinstance(names, Mapping):
        by_code = {str(code): name for code, name in names.get("id2label", names).items()}
        names = [by_code.get(str(code), "") for code in range(len(by_code))]
    names = [str(name).strip() for name in names]
    if len(names) < 2 or "" in names:
        raise ValueError("give a name for each of the codes 0, 1, 2 and so on: one a line, or as a JSON id2label")
    uses = Counter(names)
    return tuple(name if uses[name] == 1 else f"{name} ({code})" for code, name in enumerate(names))


def _names_in_file(path: Path) -> Any:
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None
    return json.loads(text) if re.match(r'\{|\[\s*"', text) else text.splitlines()


def _extraction(value: Any) -> str:
    """Parse --extract: "none", "mention", or a regular expression with a group."""
    text = _text(getattr(value, "pattern", value))
    try:
        if text in ("none", "mention") or re.compile(text).groups:
            return text
    except re.error as error:
        raise ValueError(f"'{text}' is not a valid pattern: {error}") from None
    raise ValueError(f"'{text}' should be none, mention, or a pattern with the answer in a (group)")


def _thresholds(value: Any) -> tuple[tuple[str, float], ...]:
    """Parse --threshold as pairs of a name and a decision threshold. The name is empty where it holds for all."""
    if isinstance(value, Mapping):
        return tuple((str(name), parse_number(threshold)) for name, threshold in value.items())
    parts = (str(item).rpartition("=") for item in _as_list(value))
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


def _margins(value: Any) -> tuple[tuple[str, float], ...]:
    """Parse --max-drop as pairs of a metric key and its non-inferiority margin."""
    texts = [] if isinstance(value, Mapping) else _as_list(value)
    pairs = [pair for text in texts for pair in _margin_pairs(text)] if texts else _pairs(value, "f1=0.01")
    margins = tuple((key, parse_number(margin)) for key, margin in pairs)
    if any(margin < 0 for _, margin in margins):
        raise ValueError("give the size of the drop as a positive number, as in f1=0.01")
    return margins


def _costs(value: Any) -> tuple[float, float]:
    """Parse --cost as the misclassification costs of a false positive and a false negative."""
    costs = {kind.lower(): parse_number(cost) for kind, cost in _pairs(value, "fp=1,fn=5")}
    if set(costs) != {"fp", "fn"} or min(costs.values()) < 0 or not any(costs.values()):
        raise ValueError("give both costs, neither negative and not both zero, as in fp=1,fn=5")
    return costs["fp"], costs["fn"]


def _facts(value: Any) -> tuple[FactEntry, ...]:
    """Parse --fact, from texts or from mappings of each model to its facts by name."""
    entries: list[FactEntry] = []
    for item in [value] if isinstance(value, Mapping) else _as_list(value):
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


def _descriptions(value: Any) -> tuple[tuple[str, str], ...]:
    """Parse --about as pairs of a model and its description, which may hold commas and equals signs."""
    if isinstance(value, Mapping):
        return tuple((str(model), _text(text)) for model, text in value.items())
    parts = [str(item).partition("=") for item in _as_list(value)]
    if malformed := ["".join(part) for part in parts if not (part[0].strip() and part[1])]:
        raise ValueError(f"'{malformed[0]}' should look like \"small=LightGBM, 60 trees\"")
    return tuple((model.strip(), text) for model, _, text in parts)


def one_of(*choices: str) -> Callable[[Any], str]:
    """Return a parser that accepts only these choices, in any case."""

    def parse(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"'{value}' should be {listing(choices, last='or')}")
        return str(value).lower()

    return parse


@dataclass(frozen=True)
class ReadingOptions:
    """The options for reading prediction files: their columns, rows, classes and scores."""

    actual: str | None = option("Column of actual labels.", "COL")
    predicted: tuple[str, ...] = repeatable_option(
        "Column of predicted labels. Repeat for several models in one file.", "COL"
    )
    score: tuple[str, ...] = repeatable_option("Column of scores. Repeat for several models in one file.", "COL")
    id: str | None = option("Column that identifies a row; files are joined on it.", "COL")
    no_id: bool = flag("Match rows by position, whatever columns there are.")
    truth: Any = option("File that holds the actual labels.", "FILE", _unparsed)
    model_column: str | None = option("Column that names the model, where models are stacked in one file.", "COL")
    run: str | None = option("Column that tells a model's training runs apart, such as the seed.", "COL")
    fold: str | None = option("Column of cross-validation folds.", "COL")
    pool: bool = flag("Take the rows as one sample, whatever columns there are.")
    where: tuple[Condition, ...] = repeatable_option(
        "Keep only these rows; also with !=, <, <=, > or >=. Repeatable.", "COL=VALUE", _conditions
    )
    drop_copies: bool = flag("Count rows that repeat an id and all its values once.")
    grid_rows: str | None = option(
        "What the rows of a confusion grid are: 'actual' or 'predicted'.", "SIDE", one_of("actual", "predicted")
    )
    no_header: bool = flag("The files have no header; columns are named 1, 2, ...")
    encoding: str | None = option("Text encoding, if not UTF-8, UTF-16 or cp1252.", "NAME")
    sheet: str | None = option("Sheet to read from a workbook.", "NAME")
    multi_label: bool = flag("Each case has any number of labels.")
    ordinal: bool = flag("The classes are ordered: by number, or as --classes lists them.")
    positive: str | None = option("The positive class.", "LABEL")
    classes: tuple[str, ...] = option("The classes, in display order.", "A,B,C", _comma_list, ())
    label_map: tuple[tuple[str, str], ...] = repeatable_option(
        "Rename labels on both sides.", "0=cat,1=dog", lambda value: _pairs(value, "0=cat")
    )
    answer_map: tuple[tuple[str, str], ...] = repeatable_option(
        "Rename the models' answers and score columns, not the truth.", "1=0,0=1", lambda value: _pairs(value, "1=0")
    )
    class_names: tuple[str, ...] = option(
        "Names for the codes 0, 1, 2: one a line, or a config.json.", "FILE", _class_names, ()
    )
    extract: str | None = option(
        "Answers inside sentences: 'mention', 'none', or a pattern with a group.", "HOW", _extraction
    )
    score_means: str | None = option("The class that a lone score stands for, or 'confidence'.", "LABEL")
    raw_scores: bool = flag("Scores are not probabilities: only rank by them.")
    no_scores: bool = flag("Use the predicted labels alone.")
    score_order: tuple[str, ...] = option("The classes of a list-valued score, in order.", "A,B,C", _comma_list, ())
    threshold: tuple[tuple[str, float], ...] = repeatable_option(
        "Predict positive at score >= X, for all or for the model or label named.", "[NAME=]X", _thresholds
    )
    missing: str | None = option(
        "Rows that a model lacks: 'drop' them for all, or count them as 'wrong'.", "HOW", one_of("drop", "wrong")
    )
    by: tuple[str, ...] = repeatable_option("Column to slice the results by. Repeatable.", "COL")
    find_slices: bool = flag("Search the other columns for slices that fail or regress, and print their values.")
    date_order: str | None = option(
        "How to read a date such as 01/02/2026: 'dmy', 'mdy' or 'ymd'.", "ORDER", one_of("dmy", "mdy", "ymd")
    )
    errors_with: tuple[str, ...] = repeatable_option(
        "Column for --errors to carry, such as the input text. Repeatable.", "COL"
    )
    examples: str | None = option(
        "Column to quote, such as the input text, for a few cases that models get wrong.", "COL"
    )
    group: str | None = option("Column of clusters, such as the patient of each row.", "COL")
    weight: str | None = option("Column of sampling weights.", "COL")
    count: str | None = option("Column that says how many rows each row stands for.", "COL")
    fact: tuple[FactEntry, ...] = repeatable_option(
        "A cost such as small:latency_ms=12, or a column to average. The first picks among equals. Repeatable.",
        "MODEL:NAME=X",
        _facts,
    )

    only_for_gate: tuple[str, ...] = ()  # no option: the columns of `by` that only --each named
    dates: str | None = None  # no option: the column of --over, where the files are a log

    def as_log(self, dates: str) -> "ReadingOptions":
        """Return the options for reading a log with this column of dates.

        In a log some labels and predictions are always still to come, so rows that a model lacks are dropped, unless
        --missing says otherwise.
        """
        return replace(self, by=(*self.by, dates), dates=dates, missing=self.missing or "drop")

    def with_each(self, columns: tuple[str, ...]) -> "ReadingOptions":
        """Return the options with the columns of --each added to the slicing columns, since --each implies --by."""
        added = tuple(column for column in columns if column not in self.by)
        return replace(self, by=self.by + added, only_for_gate=added)

    def slicing_option(self, column: str) -> str:
        """Return the flag that made this a slicing column, for an error message to name."""
        return "--over" if column == self.dates else "--each" if column in self.only_for_gate else "--by"

    @property
    def named_columns(self) -> list[str]:
        """The columns that the options give a role or filter on, which leaves out those of --errors-with."""
        single = self.actual, self.id, self.model_column, self.run, self.fold, self.group, self.weight, self.count
        several = *self.predicted, *self.score, *self.by, *(column for column, _, _ in self.where)
        return [name for name in (*single, *several) if name]


@dataclass(frozen=True)
class VerdictOptions:
    """The options for the verdict and the gate: deciding metric, baseline, rules, costs and threshold tuning."""

    metric: str | None = option("The metric that decides; `reportgen metrics` lists them.", "KEY")
    show: tuple[str, ...] = repeatable_option(
        "A further metric for page one, such as recall@fpr:0.05. Repeatable.", "KEY"
    )
    baseline: str | None = option("The model to show differences from.", "NAME")
    allow_no_baseline: bool = flag("If the baseline's file is absent or empty, skip the rules that need it.")
    fail_if_worse: bool = flag("Fail on a clear drop from the baseline, overall or in a --by slice.")
    require: tuple[str, ...] = repeatable_option('A limit such as "recall>=0.9" or "f1[cat]>0.8". Repeatable.', "RULE")
    max_drop: tuple[tuple[str, float], ...] = repeatable_option(
        "The most a metric may fall behind the baseline. Repeatable.", "KEY=X", _margins
    )
    each: tuple[str, ...] = repeatable_option("Hold --require and --max-drop in each slice too. Repeatable.", "COL")
    cost: tuple[float, float] | None = option("Cost of a false positive and a false negative.", "fp=1,fn=5", _costs)
    tune_on: Any = repeatable_option(
        "Validation file to take a model's cut-off from. Repeatable.", "[NAME=]FILE", _unparsed
    )
    tune_for: str | None = option("Its goal: recall:0.9, precision:0.8, fpr:0.01, f1, youden or cost.", "GOAL")


@dataclass(frozen=True)
class ExportOptions:
    """The options for what a comparison writes besides the report: the misclassified rows."""

    errors: Path | None = option("Write the rows that any model gets wrong.", "FILE.csv", Path)


@dataclass(frozen=True)
class ChartOptions:
    """The options for writing each chart as an image file."""

    charts: Path | None = option("Folder to write each chart to, as PNG and SVG, for slides.", "DIR", _folder)


@dataclass(frozen=True)
class TagOptions:
    """The options for labelling a report, so that a trend can name it."""

    tag: str | None = option("Names this report in a trend. Default: the commit, where CI gives one.", "TEXT")


@dataclass(frozen=True)
class OverviewOptions:
    """The options of `combine`, which makes a suite."""

    metric: str | None = option("The metric that decides. Default: that of the reports.", "KEY")


@dataclass(frozen=True)
class TrendOptions:
    """The options for what a trend follows, and what its gate fails on."""

    over: str | None = option("Column of dates. The files are then a log, and each period has new cases.", "COL")
    every: Any = option("The period: 'day', 'week' (default) or 'month'.", "PERIOD", one_of("day", "week", "month"))
    metric: str | None = option("The metric to follow first; `reportgen metrics` lists them.", "KEY")
    baseline: str | None = option("The model in use, among several in a log.", "NAME")
    cost: tuple[float, float] | None = option("Cost of a false positive and a false negative.", "fp=1,fn=5", _costs)
    fail_if_worse: bool = flag("Fail if a model is now clearly worse than it was.")
    require: tuple[str, ...] = repeatable_option(
        'A limit on the latest figures, such as "recall>=0.9". Repeatable.', "RULE"
    )


@dataclass(frozen=True)
class Presentation:
    """The options for how a report looks, which change none of its numbers."""

    title: str | None = option("Title of the report.", "TEXT")
    note: str | None = option("Your own words, under the title.", "TEXT")
    about: tuple[tuple[str, str], ...] = repeatable_option(
        "A line that says what a model is. Repeatable.", "MODEL=TEXT", _descriptions
    )
    logo: Path | None = option("PNG, JPEG or SVG image for the heading.", "FILE", Path)
    paper: str | None = option("Paper size: 'a4' (default) or 'letter'.", "SIZE", one_of("a4", "letter"))
    rows: str | None = option(
        "What the rows of a matrix show: 'actual' (default) or 'predicted'.", "SIDE", one_of("actual", "predicted")
    )
    full: bool = flag("Put every section in the PDF. The HTML always has them.")
    templates: Path | None = option("Folder of templates that override the built-in ones.", "DIR", Path)


@dataclass(frozen=True)
class CommentOptions:
    """The options for posting a report as a comment on a pull or merge request."""

    link: str | None = option("Address of the full HTML report.", "URL")
    key: str = option("Tells apart several reports on one request.", "NAME", default="report")
    service: str | None = option(
        "'github' or 'gitlab'. Default: the CI it runs in.", "NAME", one_of("github", "gitlab")
    )
    repo: str | None = option("owner/name on GitHub; the project's id or path on GitLab.", "NAME")
    pr: str | None = option("Number of the pull or merge request.", "NUMBER")
    api_url: str | None = option("Address of the service's API.", "URL")
    author: str | None = option("Login that the token posts as; a GitHub App's token needs it.", "LOGIN")
    dry_run: bool = flag("Print the comment and post nothing.")


@dataclass(frozen=True)
class EmailOptions:
    """The options for emailing a report: the message and its recipients."""

    to: tuple[str, ...] = repeatable_option("Recipient. Repeat it, or separate addresses with commas.", "ADDRESS")
    cc: tuple[str, ...] = repeatable_option("Recipient of a copy.", "ADDRESS")
    bcc: tuple[str, ...] = repeatable_option("Recipient of a hidden copy.", "ADDRESS")
    from_: str | None = option("Sender. Default: REPORTGEN_SMTP_FROM, or the login.", "ADDRESS")
    subject: str | None = option("Subject. Default: the title and the verdict.", "TEXT")
    message: str | None = option("A few words of your own, above the report.", "TEXT")
    attach_html: bool = flag("Attach the HTML report too.")
    no_pdf: bool = flag("Leave out the PDF.")
    save: Path | None = option("Write a draft in place of sending.", "FILE.eml", Path)


def is_flag_by_keyword() -> dict[str, bool]:
    """Return for every keyword whether it is a flag, which takes no value on the command line."""
    groups = ReadingOptions, VerdictOptions, ExportOptions, TagOptions, Presentation, CommentOptions, EmailOptions
    return {
        name: declaration.metavar is None
        for name, declaration in option_declarations(*groups, ChartOptions, TrendOptions).items()
    }
