"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import os
import signal
import sys

import click

from surprise_live.cli.analyze import analyze
from surprise_live.cli.bench import bench
from surprise_live.cli.console import complain
from surprise_live.cli.explain import explain
from surprise_live.cli.export import export
from surprise_live.cli.generate import generate
from surprise_live.cli.import_checkpoint import import_checkpoint
from surprise_live.cli.listen import listen
from surprise_live.cli.play import demo, play
from surprise_live.cli.ports import ports
from surprise_live.cli.train import train
from surprise_live.errors import SurpriseError, reason

INTERRUPTED = 130

for command in (
    demo,
    play,
    ports,
    analyze,
    explain,
    export,
    generate,
    train,
    import_checkpoint,
    bench,
):
    listen.add_command(command)


def main() -> None:
    """Whatever a user can put right ends as one line and a status, never a traceback."""
    # SIGINT too, because a script that starts us in the background leaves it ignored.
    stops = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        stops.append(signal.SIGHUP)  # The terminal has closed, and we are not under nohup.
    for stop in stops:
        signal.signal(stop, signal.default_int_handler)
    # The engine never calls BLAS, whose idle threads would spin on a core at start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(listen(prog_name="surprise-live", standalone_mode=False))
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "surprise-live"
        complain(f"{' '.join(error.format_message().split())} See '{path} --help'.")
        sys.exit(2)
    except SurpriseError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename or 'output'}: {reason(error)}; check the disk and the path")
        sys.exit(1)
    except click.Abort:
        sys.exit(INTERRUPTED)
