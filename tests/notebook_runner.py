"""What the process that runs one notebook imports."""

import gc
from contextlib import redirect_stderr
from io import StringIO

from nbdev.test import test_nb as run_cells


def run_notebook(path):
    """Whether every cell passed, and nbdev's report of the first that failed."""
    gc.freeze()  # or each collection would walk, and so copy, all that was imported before the fork
    with redirect_stderr(StringIO()) as report:
        passed, _ = run_cells(str(path))
    return passed, report.getvalue()
