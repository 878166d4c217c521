"""Lines that fit, and that a table's text cannot tamper with."""

import os
import sys
from textwrap import TextWrapper


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def discard_output() -> None:
    """For when the reader of a pipe, such as `head`, has had enough."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say(*lines: str, wrap: bool = True) -> None:
    """A line that is to be copied, such as a command, must not be wrapped."""
    wrapper = TextWrapper(
        100, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    for line in lines:
        joined = printable(line).replace(" (", "\0(")  # a count stays with what it counts
        try:
            print((wrapper.fill(joined) if wrap else joined).replace("\0", " "), flush=True)
        except BrokenPipeError:  # the files are still wanted
            discard_output()
