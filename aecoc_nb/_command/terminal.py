"""Print lines that fit the terminal and that a table's text cannot tamper with, and handle signals."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from textwrap import TextWrapper
from threading import current_thread, main_thread

WRAPPER = TextWrapper(100, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def escape_unprintable(text: str) -> str:
    """Replace each control character by its escape, so that a table's text cannot move the cursor."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def discard_output() -> None:
    """Send all further standard output to the null device, once a pipe's reader has closed it."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_lines(*lines: str, wrap: bool = True) -> None:
    """Print each line with its control characters escaped, and carry on if the pipe is closed.

    Lines are wrapped, unless `wrap` is false, as it must be for a command that is to be copied.
    """
    for line in lines:
        text = escape_unprintable(line)
        if wrap:  # never before a bracket, so that a count stays with what it counts
            text = WRAPPER.fill(text.replace(" (", "\0(")).replace("\0", " ")
        try:
            print(text, flush=True)
        except BrokenPipeError:  # the files are still wanted
            discard_output()


def handle_signals(handler: Callable[[int, object], None] | int, *names: str) -> ExitStack:
    """Give the named signals a handler, and return a context manager that restores their old ones.

    Only the main thread may set a handler. A signal that is being ignored, as under nohup, stays so.
    """
    restore = ExitStack()
    if current_thread() is main_thread():
        for number in signal.Signals:  # a name may be unknown on this system
            if number.name in names and signal.getsignal(number) != signal.SIG_IGN:
                restore.callback(signal.signal, number, signal.signal(number, handler))
    return restore
