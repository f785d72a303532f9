"""Help that lists the options by purpose. Typer does that only through rich, which is slow to import."""

from typing import Any

from typer.core import TyperCommand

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
    "The message": "to cc bcc from_ subject message attach_html no_pdf save",
    "Look and charts": "title logo paper full rows templates charts",
    "Other options": "tag",
}
MAX_IN_ONE_LIST = 12
MAX_NAME_WIDTH = 24
RAW_ARGUMENTS_KEY = "reportgen.arguments"  # the key of the words after the command, as they were typed


class GroupedHelpCommand(TyperCommand):
    """A typer command whose help groups its options by purpose, and which remembers its arguments as typed."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Keep the raw arguments for the `Try:` line of an error, and then parse them."""
        ctx.meta[RAW_ARGUMENTS_KEY] = list(args)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write the help on the arguments and options: in one list if they are few, and else by purpose."""
        arguments, options = [], {}
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "argument":
                arguments.append((parameter.metavar, getattr(parameter, "help", "")))
            elif record := parameter.get_help_record(ctx):
                options[parameter.name or ""] = record
        sections: dict[str, list[Any]] = {"Arguments": arguments}
        if len(options) <= MAX_IN_ONE_LIST:
            sections["Options"] = list(options.values())
        else:
            for purpose, names in PURPOSES.items():
                sections[purpose] = [options.pop(name) for name in names.split() if name in options]
            sections["Other options"] += options.values()
        # One width for all the sections, so that their texts line up.
        width = min(max(len(name) for records in sections.values() for name, _ in records), MAX_NAME_WIDTH)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl([(name.ljust(width), text or "") for name, text in records], col_max=width)
