"""Runs a command. Whatever a user can put right ends as one line and a status."""

import click

from surprise_live.cli.console import complain, say_when_compiling
from surprise_live.errors import SurpriseError, reason


def run_command() -> int:
    say_when_compiling()
    try:
        return commands()(prog_name="surprise-live", standalone_mode=False) or 0
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "surprise-live"
        complain(f"{' '.join(error.format_message().split())} See '{path} --help'.")
        return 2
    except SurpriseError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename or 'output'}: {reason(error)}; check the disk and the path")
    except click.Abort:
        raise KeyboardInterrupt from None
    return 1


def commands() -> click.Group:
    """Imported late, since their options come partly from plugins, which may fail to load."""
    from surprise_live.cli.analyze import analyze
    from surprise_live.cli.bench import bench
    from surprise_live.cli.evaluate import evaluate
    from surprise_live.cli.explain import explain
    from surprise_live.cli.export import export
    from surprise_live.cli.generate import generate
    from surprise_live.cli.import_checkpoint import import_checkpoint
    from surprise_live.cli.listen import listen
    from surprise_live.cli.play import demo, play
    from surprise_live.cli.ports import ports
    from surprise_live.cli.train import train

    for command in (demo, play, ports, analyze, explain, export, generate):
        listen.add_command(command)
    for command in (train, evaluate, import_checkpoint, bench):
        listen.add_command(command)
    return listen
