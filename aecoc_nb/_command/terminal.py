"""Print lines that fit the terminal, and that a table's text cannot tamper with."""

import os
import sys
from textwrap import TextWrapper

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
