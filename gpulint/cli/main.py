"""Parses the command line and hands it to a command."""

from __future__ import annotations

import argparse
import atexit
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from gpulint import __version__
from gpulint.cli import terminal
from gpulint.config.errors import UsageError, suggestion

COMMANDS = {
    "check": "report faults in GPU build files, and fix what can be fixed",
    "stack": "show the CUDA, cuDNN, ROCm and torch that each image ends up with",
    "upgrade": "move the project to another CUDA, ROCm, torch or card",
    "baseline": "record today's findings, so that only new ones are reported",
    "init": "write a configuration and a pre-commit entry for this repository",
    "rules": "list the rules",
    "explain": "show a rule's page",
    "schema": "print the JSON Schema of the configuration",
    "server": "run the language server on standard input and output",
}
_HELP_WIDTH = 80


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command line and returns its exit code: 0 clean, 1 findings, 2 a mistake or an internal error."""
    try:
        code = _run(list(sys.argv[1:] if arguments is None else arguments))
        # The language server closes the stream as it ends.
        if not sys.stdout.closed:
            sys.stdout.flush()
        return code
    except SystemExit as leaving:
        return leaving.code if isinstance(leaving.code, int) else 2
    except UsageError as error:
        terminal.complain(str(error))
    except KeyboardInterrupt as interrupt:
        terminal.complain("interrupted")
        return 128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT)
    except OSError as error:
        terminal.flush_or_discard()
        terminal.complain(f"{error.filename or 'cannot write the report'}: {error.strerror or error}")
    except Exception as error:
        if os.environ.get("GPULINT_DEBUG"):
            raise
        terminal.complain(f"internal error: {type(error).__name__}: {error} (set GPULINT_DEBUG=1 for a traceback)")
    return 2


def as_program() -> int:
    """`main` for a process that ends with it, where looking for cycles would only cost a third of the run."""
    if sys.argv[1:2] != ["server"]:
        gc.disable()
        for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if signal.getsignal(stop) == signal.SIG_DFL:
                signal.signal(stop, _interrupt)
    # A worker that is started afresh must not import from the checked repository either.
    os.environ["PYTHONSAFEPATH"] = "1"
    terminal.stand_in_for_closed_streams()
    code = 2
    # What is registered first is called last.
    atexit.register(lambda: _end(code))
    code = main()
    return code


def _end(code: int) -> None:
    """Taking the model and the modules apart would only cost time."""
    terminal.flush_or_discard()
    os._exit(code)


def _interrupt(number: int, frame: object) -> None:
    """Ends as Ctrl-C does. A second signal must not cut the cleaning up short."""
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt(number)


def _run(arguments: list[str]) -> int:
    if not arguments or arguments[0].startswith("-"):
        return _run_without_command(arguments)
    name = arguments[0]
    if name not in COMMANDS:
        hint = f"did you mean `gpulint check {name}`?" if os.path.exists(name) else suggestion(name, COMMANDS)
        raise UsageError(f"unknown command `{name}`; {hint}")
    # Only the chosen command is imported, since start-up is most of a hook's time.
    command = importlib.import_module(f"gpulint.cli.{name}")
    parser = argparse.ArgumentParser(
        f"gpulint {name}", description=COMMANDS[name], allow_abbrev=False, formatter_class=_help
    )
    command.add_arguments(parser)
    code: int = command.run(_parse(parser, arguments[1:]))
    return code


def _help(prog: str) -> argparse.HelpFormatter:
    """Without a width, argparse imports shutil and its compressors to ask the terminal, on every run."""
    return argparse.HelpFormatter(prog, width=_HELP_WIDTH)


def _parse(parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
    known_flags = list(parser._option_string_actions)
    separator = arguments.index("--") if "--" in arguments else len(arguments)

    # pre-commit appends file names with no `--` before them, and a file may be named `-rf` or even `--fix`.
    def is_file(index: int, word: str) -> bool:
        return index > separator or (os.path.lexists(word) and (word not in known_flags or terminal.in_hook()))

    arguments = [
        f"./{word}" if word.startswith("-") and word != "-" and is_file(index, word) else word
        for index, word in enumerate(arguments)
        if index != separator
    ]
    options, unknown = parser.parse_known_intermixed_args(arguments)
    if unknown:
        hint = suggestion(unknown[0].partition("=")[0], known_flags) if unknown[0].startswith("-") else "see --help"
        raise UsageError(f"unknown argument `{unknown[0]}`; {hint if 'rules`' not in hint else 'see --help'}")
    return options


def _run_without_command(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "gpulint",
        usage="gpulint [--version] COMMAND ...",
        description="Finds GPU builds that cannot work, will drift or assume NVIDIA, without running them.",
        epilog="commands:\n" + "\n".join(f"  {name:<10}{about}" for name, about in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gpulint {__version__}")
    parser.parse_args(arguments)
    parser.print_help(sys.stderr)
    return 2
