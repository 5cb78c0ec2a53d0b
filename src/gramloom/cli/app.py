"""The `gramloom` command. Command modules import the library inside their functions, to keep `--help` quick."""

import gc
import inspect
import io
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout
from pkgutil import iter_modules, resolve_name

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from gramloom.cli import commands
from gramloom.cli.console import BAD_INPUT, BUG, DONE, INTERRUPTED, remark, showing_remarks
from gramloom.cli.interrupts import finishing_matters, handle_interrupts, pressed
from gramloom.cli.streams import guarded_streams, unguarded
from gramloom.errors import GramloomError
from gramloom.formats.text import text_encoding


def _version() -> str:
    from importlib.metadata import version

    return version("gramloom")


app = App(
    name="gramloom",
    help="Learn grammars and rules from examples, and put them to work.",
    help_format="plaintext",
    version=_version,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for module in iter_modules(commands.__path__):
    app.command(resolve_name(f"{commands.__name__}.{module.name}:{module.name}"), name=module.name)


def run(arguments: Sequence[str]) -> int:
    """Carry out one command line, and return the exit status."""
    with guarded_streams():
        return _run(arguments)


def _run(arguments: Sequence[str]) -> int:
    try:
        command, bound, _ = app.parse_args(list(arguments), exit_on_error=False, print_error=False)
        if not command.__module__.startswith("gramloom"):
            with redirect_stdout(unguarded(sys.stdout)):  # the help has colours
                return command(*bound.args, **bound.kwargs) or DONE
        if {"time_limit", "checkpoint"} & inspect.signature(command).parameters.keys():
            finishing_matters.set()
        with (
            showing_remarks(quiet=bound.arguments.get("quiet", False)),
            text_encoding(bound.arguments.get("encoding")),
        ):
            status = command(*bound.args, **bound.kwargs)
        sys.stdout.flush()
        return status or DONE
    except CycloptsError as error:
        error.verbose = False
        advice = (
            "Put a text with spaces in quotes, or see" if isinstance(error, UnusedCliTokensError) else "See"
        )
        remark(f"error: {error} {advice} --help.")
    except GramloomError as error:
        remark(f"error: {error}")
    except MemoryError:
        remark("error: out of memory; try a smaller input")
    except BrokenPipeError:
        return DONE  # the reader of the help, or of a pipe named as the output, has what it wants
    except OSError as error:
        remark(f"error: {error}")
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:
        if pressed.is_set():
            return INTERRUPTED  # Ctrl-C inside the compiler can surface as any error
        raise
    return BAD_INPUT


def main() -> None:
    handle_interrupts()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        status = run(sys.argv[1:])
    except Exception:
        remark(
            f"{traceback.format_exc()}error: this is a fault in gramloom; please report it with the lines above"
        )
        status = BUG
    if pressed.is_set():
        status = INTERRUPTED  # also where a search took it as a sign to finish early
    try:
        sys.stdout.flush()
    except OSError:
        os._exit(status)  # a normal exit would try the flush again, and print a traceback
    if status == INTERRUPTED:
        os._exit(status)  # a normal exit would wait for any kernel that is still running
    if not finishing_matters.is_set():  # the others run users' code, whose files may need closing
        gc.freeze()  # a last collection would take a tenth of a small job's time
    sys.exit(status)
