"""Texts are fitted within `max_memory_gb` or refused first, and are predicted in bounded memory."""

import json
import re
import subprocess
import sys
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from aecoc_nb import AutoAECOCClassifier

STATUS = Path("/proc/self/status")
RNG = np.random.default_rng(0)
WORDS = ["".join(letters) + " " for letters in RNG.choice(list(ascii_lowercase), (20_000, 6))]
CHINESE = [chr(code) for code in range(0x4E00, 0x5600)]
LIMIT_GB = 0.1


def make_texts(n_texts, length, pieces=WORDS):
    pieces = np.array(pieces, object)
    return ["".join(pieces[RNG.integers(len(pieces), size=length)]) for _ in range(n_texts)]


def fit(X):
    return AutoAECOCClassifier(max_memory_gb=LIMIT_GB).fit(X, np.arange(len(X)) % 2)


def resident_gb(field):
    return int(re.search(rf"{field}:\s+(\d+) kB", STATUS.read_text())[1]) * 1024 / 1e9


def measure(method, X):
    """Return how far a call raises the resident memory, and its refusal if there is one."""
    Path("/proc/self/clear_refs").write_text("5")  # resets this process's peak
    before, refusal = resident_gb("VmRSS"), ""
    try:
        method(X)
    except ValueError as error:
        refusal = str(error)
    return resident_gb("VmHWM") - before, refusal


def measure_all():
    model = fit(make_texts(40, 20, WORDS[:50]))
    return {
        "prediction": measure(model.predict, make_texts(100, 2000, WORDS[:500]) * 6),
        "long": measure(fit, pd.DataFrame({"note": make_texts(2000, 2000)})),
        "many": measure(fit, make_texts(15_000, 20)),
        "unspaced": measure(fit, make_texts(1000, 500, CHINESE)),
        "a few giants": measure(fit, make_texts(600, 5) + make_texts(3, 400_000)),
        "columns": measure(fit, pd.DataFrame({name: make_texts(300, 100) for name in "abcde"})),
    }


@pytest.mark.skipif(not STATUS.exists(), reason="reads Linux's record of resident memory")
def test_the_limit_bounds_resident_memory():
    results = json.loads(subprocess.check_output([sys.executable, __file__]))
    for name, (growth, refusal) in results.items():
        assert growth < 2 * LIMIT_GB + 0.1, name  # as the limits page promises
        assert ("shorter texts, or raise max_memory_gb" in refusal) == (name != "prediction"), name


def test_blocks_of_texts_change_no_prediction(monkeypatch):
    texts = make_texts(60, 8, WORDS[:30])
    model = fit(texts)
    whole = model.predict_proba([*texts, None])
    monkeypatch.setattr("aecoc_nb._auto.ridge_parts.MAX_BLOCK_LENGTH", 200)
    assert_allclose(model.predict_proba([*texts, None]), whole)


if __name__ == "__main__":
    print(json.dumps(measure_all()))
