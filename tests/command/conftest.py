import shlex

import pytest

from aecoc_nb._command.main import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run `aecoc` in an empty folder, and return what it printed."""
    monkeypatch.chdir(tmp_path)
    # On a busy machine the fits would move to workers, which see nothing that a test has patched.
    monkeypatch.setattr("aecoc_nb._command.workers.MIN_SECONDS_FOR_WORKERS", float("inf"))

    def run(line, status=0):
        returned, printed = main(shlex.split(line)), capsys.readouterr()
        assert returned == status, printed
        assert bool(printed.err) == bool(status), printed.err
        return printed.err or printed.out

    return run
