"""The command as a process: what it imports, a closed pipe, and signals."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from sklearn.datasets import load_iris

from aecoc_nb.tables import load_model

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs pipes and signals")
IRIS = load_iris(as_frame=True).frame
FIT = "fit t.csv --out m.skops --model lda"


@pytest.fixture(autouse=True)
def table(command):
    IRIS.to_csv("t.csv", index=False)


def start(line, before="", after="", **streams):
    code = f"import sys\nfrom aecoc_nb._command.main import main\n{before}\nstatus = main()\n"
    arguments = [sys.executable, "-c", f"{code}{after}\nsys.exit(status)", *line.split()]
    return subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, **streams)


def outcome(process):
    _, errors = process.communicate(timeout=120)
    return process.returncode, errors


def test_the_model_is_saved_without_the_study_and_though_nobody_reads_the_report():
    no_study = "assert 'aecoc_nb._study' not in sys.modules"
    reader, writer = os.pipe()
    os.close(reader)
    process = start(FIT, after=no_study, stdout=writer)
    os.close(writer)
    assert outcome(process) == (0, "")
    assert load_model("m.skops").score(IRIS, IRIS["target"]) > 0.95


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_a_stopped_prediction_leaves_nothing(command, name):
    number = signal.Signals[name]
    command(FIT)
    stall = (
        "import time\nfrom aecoc_nb._command.predict import Predictor\n"
        "Predictor.predict = lambda *_: time.sleep(100)\n"
        "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)"
    )
    process = start("predict m.skops t.csv --out p.csv", before=stall)
    while process.poll() is None and not list(Path().glob(".aecoc-*/p.csv")):
        time.sleep(0.05)
    process.send_signal(number)
    assert outcome(process) == (128 + number, "")
    assert sorted(os.listdir()) == ["m.skops", "t.csv"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the folds run in threads")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGKILL"])
def test_workers_end_with_their_parent(name):
    stall = (
        "import multiprocessing, signal, time\nfrom aecoc_nb._command import evaluate\n"
        "multiprocessing.set_start_method('fork')\nsignal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        "evaluate.fit_rows = lambda *_: (open('started', 'w').close(), time.sleep(1000))"
    )
    process = start(FIT, before=stall, stdout=subprocess.DEVNULL, start_new_session=True)
    try:
        while process.poll() is None and not Path("started").exists():
            time.sleep(0.05)
        process.send_signal(signal.Signals[name])
        process.communicate(timeout=60)  # the pipe stays open while any worker lives
        assert process.returncode in (128 + signal.SIGHUP, -signal.SIGKILL)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def test_an_interruption_while_the_commands_are_imported():
    interrupt = (
        "def interrupt(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'numpy': raise KeyboardInterrupt\n"
        "sys.addaudithook(interrupt)"
    )
    assert outcome(start(FIT, before=interrupt)) == (130, "")
