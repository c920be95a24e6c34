"""Commands that take further options from plugins."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import click

from surprise_live.errors import SurpriseError


class CommandWithPlugins(click.Command):
    """Has the `options` of every plugin of one kind, loaded only if this command is the one run."""

    def __init__(self, *arguments: Any, kind: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._kind = kind

    @cached_property
    def plugins(self) -> dict[str, Any]:
        from surprise_live import plugins

        loaded = {}
        for name in plugins.installed(self._kind):
            with suppress(SurpriseError):  # A broken one says so when it is asked for by name.
                loaded[name] = plugins.load(self._kind, name)()
        return loaded

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        added = {each.name: each for plugin in self.plugins.values() for each in plugin.options}
        every = super().get_params(ctx)
        return [*self.params, *added.values(), *every[len(self.params) :]]  # --help stays last.


def refuse(names: set[str], what: str) -> None:
    """End the running command if any of these options was typed, since `what` has no use for it."""
    context = click.get_current_context()
    for parameter in context.command.get_params(context):
        if parameter.name in names:
            raise click.UsageError(f"{parameter.opts[0]} does not go with {what}.")


def names_of(plugin: Any) -> set[str]:
    return {option.name for option in plugin.options}
