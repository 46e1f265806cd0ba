"""Refuse an option that takes one value and is given twice. The parser would keep the last and say nothing."""

from typing import Any

from typer.core import TyperGroup, TyperOption

from seasift.core.errors import InvalidInputError


class NoRepeatsGroup(TyperGroup):
    """A group that refuses repeated options, for itself and every command below it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags = _single_options(self, args)
        if repeated := [flag for flag in flags if flags.count(flag) > 1]:
            raise InvalidInputError(f"{repeated[0]} is given more than once, and this command takes exactly one.")
        return super().parse_args(ctx, args)


def _single_options(command: Any, args: list[str]) -> list[str]:
    """Each use of an option that takes one value, by the command and by its subcommand."""
    context = command.context_class(command, resilient_parsing=True)  # other mistakes are for the real parse to report
    _, rest, used = command.make_parser(context).parse_args(list(args))
    flags = [each.opts[0] for each in used if isinstance(each, TyperOption) and not (each.multiple or each.is_flag)]
    below = command.get_command(context, rest[0]) if rest and isinstance(command, TyperGroup) else None
    return flags + (_single_options(below, rest[1:]) if below else [])
