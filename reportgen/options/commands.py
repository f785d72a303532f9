"""Which options each command takes, and the purposes under which the help and the reference list them."""

from collections.abc import Iterable

from reportgen.errors import InputError, did_you_mean
from reportgen.options.declarations import OptionDeclaration, option_declarations
from reportgen.options.groups import (
    ChartOptions,
    CommentOptions,
    EmailOptions,
    ExportOptions,
    OverviewOptions,
    Presentation,
    ReadingOptions,
    TagOptions,
    TrendOptions,
    VerdictOptions,
)

COMMAND_GROUPS: dict[str, tuple[type, ...]] = {
    "compare": (ReadingOptions, VerdictOptions, ExportOptions, ChartOptions, TagOptions, Presentation),
    "combine": (OverviewOptions, ChartOptions, Presentation),
    "trend": (TrendOptions, ReadingOptions, ChartOptions, Presentation),
    "inspect": (ReadingOptions,),
    "render": (ChartOptions, Presentation),
    "comment": (CommentOptions,),
    "email": (EmailOptions, Presentation),
}
NOT_FOR_TRENDS = ("find_slices", "errors_with", "examples")

# In the order shown. An option that is in none comes last, under "Other options".
PURPOSES = {
    "Common options": "output over every metric baseline by positive actual predicted score",
    "Columns and rows": "id no_id truth model_column where missing drop_copies group weight count",
    "Training runs and folds": "run fold pool",
    "Classes and answers": "multi_label ordinal classes class_names label_map answer_map extract",
    "Scores and cut-offs": "threshold cost tune_on tune_for score_means score_order raw_scores no_scores",
    "The gate (exit code 1 if it does not pass)": "fail_if_worse require max_drop each allow_no_baseline",
    "Costs and context": "fact note about",
    "Looking closer": "show find_slices examples errors errors_with",
    "File formats": "sheet encoding no_header grid_rows date_order",
    "The message": "to cc bcc from_ subject message attach_html attach_examples no_pdf save",
    "Look and charts": "title logo paper full rows templates charts",
    "Settings file": "config no_config unset",
    "Other options": "tag",
}


def command_options(command: str) -> dict[str, OptionDeclaration]:
    """Return the declaration of each option of a command, by keyword, without those for the settings file."""
    declarations = option_declarations(*COMMAND_GROUPS[command])
    return {name: item for name, item in declarations.items() if command != "trend" or name not in NOT_FOR_TRENDS}


def all_options() -> dict[str, OptionDeclaration]:
    """Return the declaration of every option of any command, by keyword."""
    return option_declarations(*(group for groups in reversed(COMMAND_GROUPS.values()) for group in groups))


def is_flag_by_keyword() -> dict[str, bool]:
    """Return for every keyword whether it is a flag, which takes no value on the command line."""
    return {"config": False} | {name: declaration.metavar is None for name, declaration in all_options().items()}


def refuse_unknown_options(given: Iterable[str], *kinds: type) -> None:
    """Refuse a keyword that is in none of these groups of options, and suggest a near one."""
    known = option_declarations(*kinds)
    for keyword in given:
        if keyword not in known:
            raise InputError(f"There is no option '{keyword}'.{did_you_mean(keyword, known)}")
