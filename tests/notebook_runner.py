"""What the process that runs one notebook imports."""

from contextlib import redirect_stderr
from io import StringIO

from nbdev.test import test_nb as run_cells


def run_notebook(path):
    """Whether every cell passed, and nbdev's report of the first that failed."""
    with redirect_stderr(StringIO()) as report:
        passed, _ = run_cells(str(path))
    return passed, report.getvalue()
