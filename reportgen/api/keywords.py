"""The keywords of the Python API, for editors and type checkers.

Do not edit: `python -m reportgen.api.write_keywords` generates this from the options' declarations.
"""

# ruff: noqa
# fmt: off
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from reportgen.options.parsers import Facts, Label, Number, StrPath


class CompareKeywords(TypedDict, total=False):
    """The options of `reportgen compare`."""

    actual: str | int | None
    """Column of actual labels."""
    predicted: str | int | Iterable[str | int] | None
    """Column of predicted labels. Repeat for several models in one file."""
    score: str | int | Iterable[str | int] | None
    """Column of scores. Repeat for several models in one file."""
    id: str | int | None
    """Column that identifies a row; files are joined on it."""
    no_id: bool
    """Match rows by position, whatever columns there are."""
    truth: Any
    """File that holds the actual labels."""
    model_column: str | int | None
    """Column that names the model, where models are stacked in one file."""
    run: str | int | None
    """Column that tells a model's training runs apart, such as the seed."""
    fold: str | int | None
    """Column of cross-validation folds."""
    pool: bool
    """Take the rows as one sample, whatever columns there are."""
    where: str | Iterable[str] | Mapping[Any, Label | Iterable[Label]] | None
    """Keep only these rows; also with !=, <, <=, > or >=. Repeatable."""
    drop_copies: bool
    """Count rows that repeat an id and all its values once."""
    grid_rows: Literal["actual", "predicted"] | None
    """What the rows of a confusion grid are: 'actual' or 'predicted'."""
    no_header: bool
    """The files have no header; columns are named 1, 2, ..."""
    encoding: str | None
    """Text encoding, if not UTF-8, UTF-16 or cp1252."""
    sheet: str | int | None
    """Sheet to read from a workbook."""
    multi_label: bool
    """Each case has any number of labels."""
    ordinal: bool
    """The classes are ordered: by number, or as --classes lists them."""
    positive: Label | None
    """The positive class."""
    classes: str | Iterable[Label] | None
    """The classes, in display order."""
    label_map: str | Iterable[str] | Mapping[Any, Label] | None
    """Rename labels on both sides."""
    answer_map: str | Iterable[str] | Mapping[Any, Label] | None
    """Rename the models' answers and score columns, not the truth."""
    class_names: StrPath | Iterable[Label] | Mapping[Any, Any] | None
    """Names for the codes 0, 1, 2: a list, or a file with one a line, or a config.json."""
    extract: str | re.Pattern[str] | None
    """Answers inside sentences: 'mention', 'none', or a pattern with a group."""
    score_means: Label | None
    """The class that a lone score stands for, or 'confidence'."""
    raw_scores: bool
    """Scores are not probabilities: only rank by them."""
    no_scores: bool
    """Use the predicted labels alone."""
    score_order: str | Iterable[Label] | None
    """The classes of a list-valued score, in order."""
    threshold: Number | Iterable[Number] | Mapping[Any, Number] | None
    """Predict positive at score >= X, for all or for the model or label named."""
    missing: Literal["drop", "wrong"] | None
    """Rows that a model lacks: 'drop' them for all, or count them as 'wrong'."""
    by: str | int | Iterable[Any] | None
    """Column to slice the results by; a*b crosses two. Repeatable."""
    find_slices: bool
    """Search the other columns for slices that fail or regress, and print their values."""
    date_order: Literal["dmy", "mdy", "ymd"] | None
    """How to read a date such as 01/02/2026: 'dmy', 'mdy' or 'ymd'."""
    errors_with: str | int | Iterable[str | int] | None
    """Column for --errors to carry, such as the input text. Repeatable."""
    examples: str | int | Iterable[Any] | None
    """Column to quote, such as the input text, for a few cases that models get wrong."""
    group: str | int | Iterable[Any] | None
    """Column of clusters, such as the patient of each row."""
    weight: str | int | Iterable[Any] | None
    """Column of sampling weights."""
    count: str | int | None
    """Column that says how many rows each row stands for."""
    fact: str | Facts | Iterable[str | Facts] | None
    """A cost such as small:latency_ms=12, or a column to average. The first picks among equals. Repeatable."""
    metric: str | None
    """The metric that decides; `reportgen metrics` lists them."""
    show: str | Iterable[str] | None
    """A further metric for page one, such as recall@fpr:0.05. Repeatable."""
    baseline: str | None
    """The model to show differences from."""
    allow_no_baseline: bool
    """If the baseline's file is absent or empty, skip the rules that need it."""
    fail_if_worse: bool
    """Fail on a clear drop from the baseline, overall or in a --by slice."""
    require: str | Iterable[str] | None
    """A limit such as \"f1[cat]>0.8\", or \"recall.low>=0.9\" on its interval. Repeatable."""
    max_drop: str | Iterable[str] | Mapping[str, Number] | None
    """The most a metric may fall behind the baseline. Repeatable."""
    each: str | int | Iterable[str | int] | None
    """Hold --require and --max-drop in each slice too. Repeatable."""
    cost: str | Mapping[str, Number] | None
    """Cost of a false positive and a false negative."""
    tune_on: Any
    """Validation file to take a model's cut-off from. Repeatable."""
    tune_for: str | None
    """Its goal: recall:0.9, precision:0.8, fpr:0.01, f1, f2, youden or cost. Folds need no --tune-on."""
    errors: StrPath | None
    """Write the rows that any model gets wrong."""
    charts: StrPath | None
    """Folder to write each chart to, as PNG and SVG, for slides."""
    tag: str | int | None
    """Names this report in a trend. Default: the commit, where CI gives one."""
    title: str | None
    """Title of the report."""
    note: str | None
    """Your own words, under the title."""
    about: str | Iterable[str] | Mapping[str, str] | None
    """A line that says what a model is. Repeatable."""
    logo: StrPath | None
    """PNG, JPEG or SVG image for the heading."""
    paper: Literal["a4", "letter"] | None
    """Paper size: 'a4' (default) or 'letter'."""
    rows: Literal["actual", "predicted"] | None
    """What the rows of a matrix show: 'actual' (default) or 'predicted'."""
    full: bool
    """Put every section in the PDF. The HTML always has them."""
    templates: StrPath | None
    """Folder of templates that override the built-in ones."""
    config: StrPath | None
    """Settings file. The command reads ./reportgen.toml by default."""


class CombineKeywords(TypedDict, total=False):
    """The options of `reportgen combine`."""

    metric: str | None
    """The metric that decides. Default: that of the reports."""
    charts: StrPath | None
    """Folder to write each chart to, as PNG and SVG, for slides."""
    title: str | None
    """Title of the report."""
    note: str | None
    """Your own words, under the title."""
    about: str | Iterable[str] | Mapping[str, str] | None
    """A line that says what a model is. Repeatable."""
    logo: StrPath | None
    """PNG, JPEG or SVG image for the heading."""
    paper: Literal["a4", "letter"] | None
    """Paper size: 'a4' (default) or 'letter'."""
    rows: Literal["actual", "predicted"] | None
    """What the rows of a matrix show: 'actual' (default) or 'predicted'."""
    full: bool
    """Put every section in the PDF. The HTML always has them."""
    templates: StrPath | None
    """Folder of templates that override the built-in ones."""
    config: StrPath | None
    """Settings file. The command reads ./reportgen.toml by default."""


class TrendKeywords(TypedDict, total=False):
    """The options of `reportgen trend`."""

    over: str | int | None
    """Column of dates. The files are then a log, and each period has new cases."""
    every: Literal["day", "week", "month"] | None
    """The period: 'day', 'week' (default) or 'month'."""
    metric: str | None
    """The metric to follow first; `reportgen metrics` lists them."""
    baseline: str | None
    """The model in use, among several in a log."""
    cost: str | Mapping[str, Number] | None
    """Cost of a false positive and a false negative."""
    fail_if_worse: bool
    """Fail if a model is now clearly worse than it was."""
    require: str | Iterable[str] | None
    """A limit on the latest figures, such as \"recall>=0.9\". Repeatable."""
    actual: str | int | None
    """Column of actual labels."""
    predicted: str | int | Iterable[str | int] | None
    """Column of predicted labels. Repeat for several models in one file."""
    score: str | int | Iterable[str | int] | None
    """Column of scores. Repeat for several models in one file."""
    id: str | int | None
    """Column that identifies a row; files are joined on it."""
    no_id: bool
    """Match rows by position, whatever columns there are."""
    truth: Any
    """File that holds the actual labels."""
    model_column: str | int | None
    """Column that names the model, where models are stacked in one file."""
    run: str | int | None
    """Column that tells a model's training runs apart, such as the seed."""
    fold: str | int | None
    """Column of cross-validation folds."""
    pool: bool
    """Take the rows as one sample, whatever columns there are."""
    where: str | Iterable[str] | Mapping[Any, Label | Iterable[Label]] | None
    """Keep only these rows; also with !=, <, <=, > or >=. Repeatable."""
    drop_copies: bool
    """Count rows that repeat an id and all its values once."""
    grid_rows: Literal["actual", "predicted"] | None
    """What the rows of a confusion grid are: 'actual' or 'predicted'."""
    no_header: bool
    """The files have no header; columns are named 1, 2, ..."""
    encoding: str | None
    """Text encoding, if not UTF-8, UTF-16 or cp1252."""
    sheet: str | int | None
    """Sheet to read from a workbook."""
    multi_label: bool
    """Each case has any number of labels."""
    ordinal: bool
    """The classes are ordered: by number, or as --classes lists them."""
    positive: Label | None
    """The positive class."""
    classes: str | Iterable[Label] | None
    """The classes, in display order."""
    label_map: str | Iterable[str] | Mapping[Any, Label] | None
    """Rename labels on both sides."""
    answer_map: str | Iterable[str] | Mapping[Any, Label] | None
    """Rename the models' answers and score columns, not the truth."""
    class_names: StrPath | Iterable[Label] | Mapping[Any, Any] | None
    """Names for the codes 0, 1, 2: a list, or a file with one a line, or a config.json."""
    extract: str | re.Pattern[str] | None
    """Answers inside sentences: 'mention', 'none', or a pattern with a group."""
    score_means: Label | None
    """The class that a lone score stands for, or 'confidence'."""
    raw_scores: bool
    """Scores are not probabilities: only rank by them."""
    no_scores: bool
    """Use the predicted labels alone."""
    score_order: str | Iterable[Label] | None
    """The classes of a list-valued score, in order."""
    threshold: Number | Iterable[Number] | Mapping[Any, Number] | None
    """Predict positive at score >= X, for all or for the model or label named."""
    missing: Literal["drop", "wrong"] | None
    """Rows that a model lacks: 'drop' them for all, or count them as 'wrong'."""
    by: str | int | Iterable[Any] | None
    """Column to slice the results by; a*b crosses two. Repeatable."""
    date_order: Literal["dmy", "mdy", "ymd"] | None
    """How to read a date such as 01/02/2026: 'dmy', 'mdy' or 'ymd'."""
    group: str | int | Iterable[Any] | None
    """Column of clusters, such as the patient of each row."""
    weight: str | int | Iterable[Any] | None
    """Column of sampling weights."""
    count: str | int | None
    """Column that says how many rows each row stands for."""
    fact: str | Facts | Iterable[str | Facts] | None
    """A cost such as small:latency_ms=12, or a column to average. The first picks among equals. Repeatable."""
    charts: StrPath | None
    """Folder to write each chart to, as PNG and SVG, for slides."""
    title: str | None
    """Title of the report."""
    note: str | None
    """Your own words, under the title."""
    about: str | Iterable[str] | Mapping[str, str] | None
    """A line that says what a model is. Repeatable."""
    logo: StrPath | None
    """PNG, JPEG or SVG image for the heading."""
    paper: Literal["a4", "letter"] | None
    """Paper size: 'a4' (default) or 'letter'."""
    rows: Literal["actual", "predicted"] | None
    """What the rows of a matrix show: 'actual' (default) or 'predicted'."""
    full: bool
    """Put every section in the PDF. The HTML always has them."""
    templates: StrPath | None
    """Folder of templates that override the built-in ones."""
    config: StrPath | None
    """Settings file. The command reads ./reportgen.toml by default."""


class InspectKeywords(TypedDict, total=False):
    """The options of `reportgen inspect`."""

    actual: str | int | None
    """Column of actual labels."""
    predicted: str | int | Iterable[str | int] | None
    """Column of predicted labels. Repeat for several models in one file."""
    score: str | int | Iterable[str | int] | None
    """Column of scores. Repeat for several models in one file."""
    id: str | int | None
    """Column that identifies a row; files are joined on it."""
    no_id: bool
    """Match rows by position, whatever columns there are."""
    truth: Any
    """File that holds the actual labels."""
    model_column: str | int | None
    """Column that names the model, where models are stacked in one file."""
    run: str | int | None
    """Column that tells a model's training runs apart, such as the seed."""
    fold: str | int | None
    """Column of cross-validation folds."""
    pool: bool
    """Take the rows as one sample, whatever columns there are."""
    where: str | Iterable[str] | Mapping[Any, Label | Iterable[Label]] | None
    """Keep only these rows; also with !=, <, <=, > or >=. Repeatable."""
    drop_copies: bool
    """Count rows that repeat an id and all its values once."""
    grid_rows: Literal["actual", "predicted"] | None
    """What the rows of a confusion grid are: 'actual' or 'predicted'."""
    no_header: bool
    """The files have no header; columns are named 1, 2, ..."""
    encoding: str | None
    """Text encoding, if not UTF-8, UTF-16 or cp1252."""
    sheet: str | int | None
    """Sheet to read from a workbook."""
    multi_label: bool
    """Each case has any number of labels."""
    ordinal: bool
    """The classes are ordered: by number, or as --classes lists them."""
    positive: Label | None
    """The positive class."""
    classes: str | Iterable[Label] | None
    """The classes, in display order."""
    label_map: str | Iterable[str] | Mapping[Any, Label] | None
    """Rename labels on both sides."""
    answer_map: str | Iterable[str] | Mapping[Any, Label] | None
    """Rename the models' answers and score columns, not the truth."""
    class_names: StrPath | Iterable[Label] | Mapping[Any, Any] | None
    """Names for the codes 0, 1, 2: a list, or a file with one a line, or a config.json."""
    extract: str | re.Pattern[str] | None
    """Answers inside sentences: 'mention', 'none', or a pattern with a group."""
    score_means: Label | None
    """The class that a lone score stands for, or 'confidence'."""
    raw_scores: bool
    """Scores are not probabilities: only rank by them."""
    no_scores: bool
    """Use the predicted labels alone."""
    score_order: str | Iterable[Label] | None
    """The classes of a list-valued score, in order."""
    threshold: Number | Iterable[Number] | Mapping[Any, Number] | None
    """Predict positive at score >= X, for all or for the model or label named."""
    missing: Literal["drop", "wrong"] | None
    """Rows that a model lacks: 'drop' them for all, or count them as 'wrong'."""
    by: str | int | Iterable[Any] | None
    """Column to slice the results by; a*b crosses two. Repeatable."""
    find_slices: bool
    """Search the other columns for slices that fail or regress, and print their values."""
    date_order: Literal["dmy", "mdy", "ymd"] | None
    """How to read a date such as 01/02/2026: 'dmy', 'mdy' or 'ymd'."""
    errors_with: str | int | Iterable[str | int] | None
    """Column for --errors to carry, such as the input text. Repeatable."""
    examples: str | int | Iterable[Any] | None
    """Column to quote, such as the input text, for a few cases that models get wrong."""
    group: str | int | Iterable[Any] | None
    """Column of clusters, such as the patient of each row."""
    weight: str | int | Iterable[Any] | None
    """Column of sampling weights."""
    count: str | int | None
    """Column that says how many rows each row stands for."""
    fact: str | Facts | Iterable[str | Facts] | None
    """A cost such as small:latency_ms=12, or a column to average. The first picks among equals. Repeatable."""
    config: StrPath | None
    """Settings file. The command reads ./reportgen.toml by default."""


class RenderKeywords(TypedDict, total=False):
    """The options of `reportgen render`."""

    charts: StrPath | None
    """Folder to write each chart to, as PNG and SVG, for slides."""
    title: str | None
    """Title of the report."""
    note: str | None
    """Your own words, under the title."""
    about: str | Iterable[str] | Mapping[str, str] | None
    """A line that says what a model is. Repeatable."""
    logo: StrPath | None
    """PNG, JPEG or SVG image for the heading."""
    paper: Literal["a4", "letter"] | None
    """Paper size: 'a4' (default) or 'letter'."""
    rows: Literal["actual", "predicted"] | None
    """What the rows of a matrix show: 'actual' (default) or 'predicted'."""
    full: bool
    """Put every section in the PDF. The HTML always has them."""
    templates: StrPath | None
    """Folder of templates that override the built-in ones."""
    config: StrPath | None
    """Settings file. The command reads ./reportgen.toml by default."""


class CommentKeywords(TypedDict, total=False):
    """The options of `reportgen comment`."""

    link: str | None
    """Address of the full HTML report."""
    key: str | None
    """Tells apart several reports on one request."""
    service: Literal["github", "gitlab"] | None
    """'github' or 'gitlab'. Default: the CI it runs in."""
    repo: str | None
    """owner/name on GitHub; the project's id or path on GitLab."""
    pr: str | int | None
    """Number of the pull or merge request."""
    api_url: str | None
    """Address of the service's API."""
    author: str | None
    """Login that the token posts as; a GitHub App's token needs it."""
    dry_run: bool
    """Print the comment and post nothing."""
    config: StrPath | None
    """Settings file. The command reads ./reportgen.toml by default."""


class EmailKeywords(TypedDict, total=False):
    """The options of `reportgen email`."""

    to: str | Iterable[str] | None
    """Recipient. Repeat it, or separate addresses with commas."""
    cc: str | Iterable[str] | None
    """Recipient of a copy."""
    bcc: str | Iterable[str] | None
    """Recipient of a hidden copy."""
    from_: str | None
    """Sender. Default: REPORTGEN_SMTP_FROM, or the login."""
    subject: str | None
    """Subject. Default: the title and the verdict."""
    message: str | None
    """A few words of your own, above the report."""
    attach_html: bool
    """Attach the HTML report too."""
    attach_examples: bool
    """Keep the cases of --examples in the attachments."""
    no_pdf: bool
    """Leave out the PDF."""
    save: StrPath | None
    """Write a draft in place of sending."""
    title: str | None
    """Title of the report."""
    note: str | None
    """Your own words, under the title."""
    about: str | Iterable[str] | Mapping[str, str] | None
    """A line that says what a model is. Repeatable."""
    logo: StrPath | None
    """PNG, JPEG or SVG image for the heading."""
    paper: Literal["a4", "letter"] | None
    """Paper size: 'a4' (default) or 'letter'."""
    rows: Literal["actual", "predicted"] | None
    """What the rows of a matrix show: 'actual' (default) or 'predicted'."""
    full: bool
    """Put every section in the PDF. The HTML always has them."""
    templates: StrPath | None
    """Folder of templates that override the built-in ones."""
    config: StrPath | None
    """Settings file. The command reads ./reportgen.toml by default."""
