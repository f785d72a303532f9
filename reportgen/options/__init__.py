"""The options. `groups` declares each one, with a parser from `parsers`, and `commands` says which command has it."""

from reportgen.options.changes import options_changed_by
from reportgen.options.commands import command_options, is_flag_by_keyword, refuse_unknown_options
from reportgen.options.declarations import OptionDeclaration, flag_name, option_declarations, parse_options
from reportgen.options.groups import (
    ChartOptions,
    CommentOptions,
    EmailOptions,
    ExportOptions,
    OverviewOptions,
    Presentation,
    ReadingOptions,
    SettingsOptions,
    TagOptions,
    TrendOptions,
    VerdictOptions,
)
from reportgen.options.parsers import Condition, parse_number

__all__ = [
    "ChartOptions",
    "CommentOptions",
    "Condition",
    "EmailOptions",
    "ExportOptions",
    "OptionDeclaration",
    "OverviewOptions",
    "Presentation",
    "ReadingOptions",
    "SettingsOptions",
    "TagOptions",
    "TrendOptions",
    "VerdictOptions",
    "command_options",
    "flag_name",
    "is_flag_by_keyword",
    "option_declarations",
    "options_changed_by",
    "parse_number",
    "parse_options",
    "refuse_unknown_options",
]
