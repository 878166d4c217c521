"""The command as a process: what it imports, a closed pipe, and signals."""

import os
import signal
import subprocess
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

import pytest
from joblib.externals.loky.process_executor import TerminatedWorkerError
from sklearn.datasets import load_iris
from threadpoolctl import threadpool_info

from aecoc_nb._command import workers
from aecoc_nb._persist.model_file import read_model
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


WITH_WORKERS = (
    "from aecoc_nb._command import workers\n"
    "workers.MIN_CELLS_FOR_WORKERS, workers.cpu_count = 0, lambda: 2\n"
)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_workers_end_with_their_parent(name):
    number = signal.Signals[name]
    stall = (
        "import os, signal, time\nfrom aecoc_nb._command import evaluate\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        "evaluate.run_fold = lambda *_: (open(f'{os.getpid()}.pid', 'w').close(), time.sleep(1000))"
    )
    streams = {"stdout": subprocess.DEVNULL, "start_new_session": True}
    process = start(FIT, before=WITH_WORKERS + stall, **streams)
    try:
        while process.poll() is None and len(list(Path().glob("*.pid"))) < 2:  # two at once
            time.sleep(0.05)
        send = os.killpg if name == "SIGINT" else os.kill  # Ctrl-C reaches the workers too
        send(process.pid, number)
        _, errors = process.communicate(timeout=60)  # the pipe stays open while any worker lives
        if name == "SIGKILL":
            assert process.returncode == -number
        else:
            assert (process.returncode, errors) == (128 + number, "")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def test_workers_give_the_same_model_and_estimate(command):
    command(FIT.replace("m.skops", "alone.skops"))
    assert outcome(start(FIT, before=WITH_WORKERS, stdout=subprocess.DEVNULL)) == (0, "")
    alone, shared = read_model(Path("alone.skops")), read_model(Path("m.skops"))
    assert shared.estimate == alone.estimate
    assert (shared.model.predict_proba(IRIS) == alone.model.predict_proba(IRIS)).all()


def test_quick_fits_start_no_workers():
    with workers.FitRunner(n_fits=3, n_cells=100) as runner:
        assert runner.run([os.getpid] * 3, "") == [(os.getpid(), [])] * 3


def test_slow_fits_move_to_workers_with_one_thread_each_and_report_warnings(monkeypatch):
    def fit():
        warnings.warn("Too few rows.\nAdd some.", stacklevel=1)
        warnings.warn("This is for developers.", FutureWarning, stacklevel=1)
        return os.getpid(), {pool["num_threads"] for pool in threadpool_info()}

    monkeypatch.setattr(workers, "MIN_SECONDS_FOR_WORKERS", 0)
    monkeypatch.setattr(workers, "cpu_count", lambda: 2)
    with workers.FitRunner(n_fits=5, n_cells=100) as runner:
        outcomes = runner.run([fit] * 3, "")
        with pytest.raises(TerminatedWorkerError):  # as when one runs out of memory
            runner.run([lambda: os._exit(1)], "")
        outcomes += runner.run([fit], "")
    assert [pid == os.getpid() for (pid, _), _ in outcomes] == [True, False, False, False]
    assert [(threads, texts) for (_, threads), texts in outcomes] == [({1}, ["Too few rows."])] * 4


def test_an_interruption_while_the_commands_are_imported():
    interrupt = (
        "def interrupt(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'numpy': raise KeyboardInterrupt\n"
        "sys.addaudithook(interrupt)"
    )
    assert outcome(start(FIT, before=interrupt)) == (130, "")
