"""The entry point of `aecoc`, which turns errors and signals into exit statuses."""

import io
import signal
import sys
import warnings
from collections.abc import Sequence
from pkgutil import resolve_name

from aecoc_nb._command.flags import make_parser
from aecoc_nb._command.terminal import discard_output, escape_unprintable, handle_signals
from aecoc_nb._tables.errors import ColumnWarning, TableError, format_as_flag


def run_command(argv: Sequence[str]) -> int:
    """Parse the arguments and run their subcommand. Print any error in one line, with status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label the terminal cannot show
    try:
        args = make_parser(with_study="reproduce" in argv[:1]).parse_args(argv or ["--help"])
        # The subcommands take a while to import, so that waits until Ctrl-C is handled.
        module = "reproduce" if args.command == "reproduce" else "commands"
        with warnings.catch_warnings(action="ignore", category=ColumnWarning):  # the notes say it
            return int(resolve_name(f"aecoc_nb._command.{module}:run_{args.command}")(args))
    except BrokenPipeError:  # from a progress bar, or the study's report
        discard_output()
        return 141  # as a shell reports SIGPIPE
    except (ValueError, OSError, MemoryError) as error:
        if isinstance(error, TableError):
            error.use_formatter(format_as_flag)
        print(f"aecoc: {escape_unprintable(str(error)) or 'Out of memory.'}", file=sys.stderr)
        return 2


def exit_on_signal(number: int, frame: object) -> None:
    """Handle a signal by raising SystemExit, so that unfinished files are removed on the way out."""
    sys.exit(128 + number)  # as a shell reports a signal


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `aecoc` command line, and return its exit status."""
    try:
        with handle_signals(exit_on_signal, "SIGTERM", "SIGHUP"):
            return run_command(sys.argv[1:] if argv is None else argv)
    except SystemExit as stop:  # also after --help or --version
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
