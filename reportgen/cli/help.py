"""Help that lists the options by purpose. Typer does that only through rich, which is slow to import."""

from typing import Any

from typer.core import TyperCommand

from reportgen.options.commands import PURPOSES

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
