"""The `manikin` command: finds the subcommand, and turns any failure into one line."""

import re
import sys
import traceback
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path

import click

from manikin.cli.common import with_common_flags
from manikin.runtime.errors import ManikinError

COMMANDS = (
    "synth",
    "inspect",
    "fit",
    "sample",
    "audit",
    "attack",
    "compare",
    "tradeoff",
    "deid",
    "graph",
    "fhir",
    "pregan",
    "profile",
    "cohort",
    "review",
    "protocol",
    "run",
    "ui",
)
_PASSWORD = re.compile(r"(?<=:/)/?[^\s/:@]*:\S*(?=@)|(?<=[?&]password=)\S+")
BAD_INPUT, FAULT, INTERRUPTED = 2, 3, 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return with_common_flags(import_module(f"manikin.cli.{cmd_name}").command)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="manikin")
def manikin() -> None:
    """Make health data safe to share, and show the evidence.

    \b
    Examples:
      manikin synth patients.csv -o out
      manikin inspect patients.csv -o schema.toml
      manikin audit real.csv synthetic.csv --holdout others.csv -o out

    Exit status: 0 done; 1 done, but the verdict is not pass; 2 bad input or usage.
    """


def main(arguments: list[str] | None = None, defaults: Mapping[str, object] = {}) -> int:
    """`defaults` stand in for flags that a command has and that the arguments leave out."""
    by_command = dict.fromkeys(COMMANDS, defaults)
    try:
        with _progress():
            return (
                manikin.main(arguments, "manikin", standalone_mode=False, default_map=by_command)
                or 0
            )
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "manikin"
        return _fail(f"{error.format_message()} See `{command} --help`.", BAD_INPUT)
    except ManikinError as error:
        return _fail(str(error), BAD_INPUT)
    except click.Abort:
        return _fail("Stopped.", INTERRUPTED)
    except MemoryError:
        return _fail("Out of memory. Close other programs, or use fewer rows.", BAD_INPUT)
    except Exception as error:
        return _fail(_fault(error), FAULT)


def _progress() -> AbstractContextManager[object]:
    if not sys.stderr.isatty():
        return nullcontext()
    from manikin.cli.bars import progress_bars

    return progress_bars()


def _fault(error: Exception) -> str:
    """Where it broke, without the message, which a library may have filled with a real value."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "manikin" in Path(frame.filename).parts][-1]
    place = f"{'/'.join(Path(ours.filename).parts[-2:])}, line {ours.lineno}"
    return f"Manikin broke with {type(error).__name__} at {place}. Please report this line."


def _fail(message: str, status: int) -> int:
    # A URL given in the wrong place comes back in the message, with its password.
    line = _PASSWORD.sub("...", " ".join(message.splitlines()))
    click.echo(f"Error: {line}", err=True)
    return status
