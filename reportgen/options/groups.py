"""Every option, declared once. The command line, the Python keywords and the settings file all come from these fields.

After a change, run `python -m reportgen.api.write_keywords`.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reportgen.options.declarations import flag, option, repeatable_option
from reportgen.options.parsers import (
    Condition,
    FactEntry,
    one_of,
    parse_answer_map,
    parse_class_names,
    parse_column,
    parse_comma_list,
    parse_conditions,
    parse_costs,
    parse_descriptions,
    parse_extraction,
    parse_facts,
    parse_folder,
    parse_label,
    parse_label_map,
    parse_margins,
    parse_name,
    parse_path,
    parse_slicings,
    parse_thresholds,
    unparsed,
)

DEFAULT_SETTINGS_FILE = Path("reportgen.toml")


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
    truth: Any = option("File that holds the actual labels.", "FILE", unparsed)
    model_column: str | None = option("Column that names the model, where models are stacked in one file.", "COL")
    run: str | None = option("Column that tells a model's training runs apart, such as the seed.", "COL")
    fold: str | None = option("Column of cross-validation folds.", "COL")
    pool: bool = flag("Take the rows as one sample, whatever columns there are.")
    where: tuple[Condition, ...] = repeatable_option(
        "Keep only these rows; also with !=, <, <=, > or >=. Repeatable.", "COL=VALUE", parse_conditions
    )
    drop_copies: bool = flag("Count rows that repeat an id and all its values once.")
    grid_rows: str | None = option(
        "What the rows of a confusion grid are: 'actual' or 'predicted'.", "SIDE", one_of("actual", "predicted")
    )
    no_header: bool = flag("The files have no header; columns are named 1, 2, ...")
    encoding: str | None = option("Text encoding, if not UTF-8, UTF-16 or cp1252.", "NAME")
    sheet: str | None = option("Sheet to read from a workbook.", "NAME", parse_name)
    multi_label: bool = flag("Each case has any number of labels.")
    ordinal: bool = flag("The classes are ordered: by number, or as --classes lists them.")
    positive: str | None = option("The positive class.", "LABEL", parse_label)
    classes: tuple[str, ...] = option("The classes, in display order.", "A,B,C", parse_comma_list, ())
    label_map: tuple[tuple[str, str], ...] = repeatable_option(
        "Rename labels on both sides.", "0=cat,1=dog", parse_label_map
    )
    answer_map: tuple[tuple[str, str], ...] = repeatable_option(
        "Rename the models' answers and score columns, not the truth.", "1=0,0=1", parse_answer_map
    )
    class_names: tuple[str, ...] = option(
        "Names for the codes 0, 1, 2: a list, or a file with one a line, or a config.json.",
        "A,B,C|FILE",
        parse_class_names,
        (),
    )
    extract: str | None = option(
        "Answers inside sentences: 'mention', 'none', or a pattern with a group.", "HOW", parse_extraction
    )
    score_means: str | None = option("The class that a lone score stands for, or 'confidence'.", "LABEL", parse_label)
    raw_scores: bool = flag("Scores are not probabilities: only rank by them.")
    no_scores: bool = flag("Use the predicted labels alone.")
    score_order: tuple[str, ...] = option(
        "The classes of a list-valued score, in order.", "A,B,C", parse_comma_list, ()
    )
    threshold: tuple[tuple[str, float], ...] = repeatable_option(
        "Predict positive at score >= X, for all or for the model or label named.", "[NAME=]X", parse_thresholds
    )
    missing: str | None = option(
        "Rows that a model lacks: 'drop' them for all, or count them as 'wrong'.", "HOW", one_of("drop", "wrong")
    )
    by: tuple[str, ...] = repeatable_option(
        "Column to slice the results by; a*b crosses two. Repeatable.", "COL", parse_slicings
    )
    find_slices: bool = flag("Search the other columns for slices that fail or regress, and print their values.")
    date_order: str | None = option(
        "How to read a date such as 01/02/2026: 'dmy', 'mdy' or 'ymd'.", "ORDER", one_of("dmy", "mdy", "ymd")
    )
    errors_with: tuple[str, ...] = repeatable_option(
        "Column for --errors to carry, such as the input text. Repeatable.", "COL"
    )
    examples: str | None = option(
        "Column to quote, such as the input text, for a few cases that models get wrong.", "COL", parse_column
    )
    group: str | None = option("Column of clusters, such as the patient of each row.", "COL", parse_column)
    weight: str | None = option("Column of sampling weights.", "COL", parse_column)
    count: str | None = option("Column that says how many rows each row stands for.", "COL")
    fact: tuple[FactEntry, ...] = repeatable_option(
        "A cost such as small:latency_ms=12, or a column to average. The first picks among equals. Repeatable.",
        "MODEL:NAME=X",
        parse_facts,
    )

    only_for_gate: tuple[str, ...] = ()  # no option: the columns of `by` that only --each named
    dates: str | None = None  # no option: the column of --over, where the files are a log
    gated: tuple[str, ...] = ()  # no option: the columns of --each
    given_columns: tuple[Any, ...] = ()  # no option: a `GivenColumn` for each series or array that stood for a name
    slicings: tuple[tuple[str, tuple[str, ...]], ...] = ()  # no option: each name of --by, and the columns it crosses

    @property
    def fact_names(self) -> list[str]:
        """The names of the facts, in the order in which they were first given."""
        return list(dict.fromkeys(name for _, name, _ in self.fact))

    def as_log(self, dates: str) -> "ReadingOptions":
        """Return the options for reading a log with this column of dates.

        In a log some labels and predictions are always still to come, so rows that a model lacks are dropped, unless
        --missing says otherwise.
        """
        return replace(self, by=(*self.by, dates), dates=dates, missing=self.missing or "drop")

    def with_each(self, columns: tuple[str, ...]) -> "ReadingOptions":
        """Return the options with the columns of --each added to the slicing columns, since --each implies --by."""
        added = tuple(column for column in columns if column not in self.by)
        return replace(self, by=self.by + added, only_for_gate=added, gated=columns)

    def slicing_option(self, column: str) -> str:
        """Return the flag that made this a slicing column, for an error message to name."""
        return "--over" if column == self.dates else "--each" if column in self.only_for_gate else "--by"

    @property
    def named_columns(self) -> list[str]:
        """The columns that the options give a role or filter on, which leaves out those of --errors-with."""
        single = self.actual, self.id, self.model_column, self.run, self.fold, self.group, self.weight, self.count
        several = *self.predicted, *self.score, *self.by, *(column for column, _, _ in self.where)
        measured = (name for _, name, value in self.fact if value is None)
        return [name for name in (*single, *several, *measured) if name]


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
    require: tuple[str, ...] = repeatable_option(
        'A limit such as "f1[cat]>0.8", or "recall.low>=0.9" on its interval. Repeatable.', "RULE"
    )
    max_drop: tuple[tuple[str, float], ...] = repeatable_option(
        "The most a metric may fall behind the baseline. Repeatable.", "KEY=X", parse_margins
    )
    each: tuple[str, ...] = repeatable_option("Hold --require and --max-drop in each slice too. Repeatable.", "COL")
    cost: tuple[float, float] | None = option(
        "Cost of a false positive and a false negative.", "fp=1,fn=5", parse_costs
    )
    tune_on: Any = repeatable_option(
        "Validation file to take a model's cut-off from. Repeatable.", "[NAME=]FILE", unparsed
    )
    tune_for: str | None = option(
        "Its goal: recall:0.9, precision:0.8, fpr:0.01, f1, f2, youden or cost. Folds need no --tune-on.", "GOAL"
    )


@dataclass(frozen=True)
class ExportOptions:
    """The options for what a comparison writes besides the report: the misclassified rows."""

    errors: Path | None = option("Write the rows that any model gets wrong.", "FILE.csv", parse_path)


@dataclass(frozen=True)
class ChartOptions:
    """The options for writing each chart as an image file."""

    charts: Path | None = option("Folder to write each chart to, as PNG and SVG, for slides.", "DIR", parse_folder)


@dataclass(frozen=True)
class TagOptions:
    """The options for labelling a report, so that a trend can name it."""

    tag: str | None = option(
        "Names this report in a trend. Default: the commit, where CI gives one.", "TEXT", parse_name
    )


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
    cost: tuple[float, float] | None = option(
        "Cost of a false positive and a false negative.", "fp=1,fn=5", parse_costs
    )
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
        "A line that says what a model is. Repeatable.", "MODEL=TEXT", parse_descriptions
    )
    logo: Path | None = option("PNG, JPEG or SVG image for the heading.", "FILE", parse_path)
    paper: str | None = option("Paper size: 'a4' (default) or 'letter'.", "SIZE", one_of("a4", "letter"))
    rows: str | None = option(
        "What the rows of a matrix show: 'actual' (default) or 'predicted'.", "SIDE", one_of("actual", "predicted")
    )
    full: bool = flag("Put every section in the PDF. The HTML always has them.")
    templates: Path | None = option(
        "Folder of templates that override the built-in ones.", "DIR", parse_path, is_sensitive=True
    )


@dataclass(frozen=True)
class CommentOptions:
    """The options for posting a report as a comment on a pull or merge request."""

    link: str | None = option("Address of the full HTML report.", "URL", is_sensitive=True)
    key: str = option("Tells apart several reports on one request.", "NAME", default="report")
    service: str | None = option(
        "'github' or 'gitlab'. Default: the CI it runs in.", "NAME", one_of("github", "gitlab"), is_sensitive=True
    )
    repo: str | None = option("owner/name on GitHub; the project's id or path on GitLab.", "NAME", is_sensitive=True)
    pr: str | None = option("Number of the pull or merge request.", "NUMBER", parse_name, is_sensitive=True)
    api_url: str | None = option("Address of the service's API.", "URL", is_sensitive=True)
    author: str | None = option(
        "Login that the token posts as; a GitHub App's token needs it.", "LOGIN", is_sensitive=True
    )
    dry_run: bool = flag("Print the comment and post nothing.")


@dataclass(frozen=True)
class EmailOptions:
    """The options for emailing a report: the message and its recipients."""

    to: tuple[str, ...] = repeatable_option(
        "Recipient. Repeat it, or separate addresses with commas.", "ADDRESS", is_sensitive=True
    )
    cc: tuple[str, ...] = repeatable_option("Recipient of a copy.", "ADDRESS", is_sensitive=True)
    bcc: tuple[str, ...] = repeatable_option("Recipient of a hidden copy.", "ADDRESS", is_sensitive=True)
    from_: str | None = option("Sender. Default: REPORTGEN_SMTP_FROM, or the login.", "ADDRESS", is_sensitive=True)
    subject: str | None = option("Subject. Default: the title and the verdict.", "TEXT")
    message: str | None = option("A few words of your own, above the report.", "TEXT")
    attach_html: bool = flag("Attach the HTML report too.")
    attach_examples: bool = flag("Keep the cases of --examples in the attachments.")
    no_pdf: bool = flag("Leave out the PDF.")
    save: Path | None = option("Write a draft in place of sending.", "FILE.eml", parse_path)


@dataclass(frozen=True)
class SettingsOptions:
    """The options for reading a settings file. Python has only `config`, since it reads no file unasked."""

    config: Path | None = option("Settings file. The command reads ./reportgen.toml by default.", "FILE", parse_path)
    no_config: bool = flag("Read no settings file.")
    unset: tuple[str, ...] = repeatable_option("Leave out this key of the settings file. Repeatable.", "KEY")
