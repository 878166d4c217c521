"""Texts read by a pretrained encoder. Most of these need the extra [text], and download a small one."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from save_models import mixed_table
from sklearn.preprocessing import normalize

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._command.main import main
from aecoc_nb._study.texts import make_texts
from aecoc_nb._tables import text_model
from aecoc_nb.tables import load_model, save_model

pytestmark = pytest.mark.xdist_group("text_model")
RELEASED = sorted(Path(__file__).parents[1].glob("saved_models/text_model/*"))
NAME = "sentence-transformers/all-MiniLM-L6-v2"
TOPICS = {
    "animal": "dog cat horse rabbit goat tiger | puppy wolf sheep zebra",
    "food": "bread cheese soup pizza rice cake | pasta sandwich salad cookie",
    "vehicle": "car bus train bicycle truck van | taxi tram scooter lorry",
}
FRAMES = ["tell me about the {}", "where is my {} now", "I would like a new {}", "that {} is fine"]


def make_messages(side):
    """The second side's messages name things that the first's never do."""
    things = [(word, name) for name in TOPICS for word in TOPICS[name].split("|")[side].split()]
    pairs = [(frame.format(word), name) for frame, (word, name) in product(FRAMES, things)]
    return [list(values) for values in zip(*pairs, strict=True)]


(TEXTS, y), (NEW, y_new) = make_messages(0), make_messages(1)


@pytest.fixture(scope="module")
def encoder():
    pytest.importorskip("sentence_transformers")
    return text_model.load_encoder(NAME)


@pytest.fixture(scope="module")
def model(encoder):
    return AutoAECOCClassifier(text_model=NAME).fit(TEXTS, y)


def test_it_knows_words_that_training_lacks(model):
    assert (
        model.score(NEW, y_new) > 0.9 > 0.6 > AutoAECOCClassifier().fit(TEXTS, y).score(NEW, y_new)
    )
    assert model.explain(NEW).mean() > 0
    assert_allclose(model.predict_proba([""]), 1 / 3)


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_released_models_with_an_encoder_still_open(encoder, folder):
    probabilities = load_model(folder / "model.skops").predict_proba(mixed_table()[-12:])
    assert_allclose(probabilities, json.loads((folder / "expected.json").read_text()), atol=1e-4)


def test_a_long_text_is_cut_short_and_is_no_error(model):
    assert model.predict(["I would like a new puppy " * 3000]) == ["animal"]


def test_each_distinct_text_is_encoded_once_under_the_bar(encoder, monkeypatch, capsys):
    seen, run = [], text_model.run_encoder
    monkeypatch.setattr(
        text_model, "run_encoder", lambda one, texts: seen.extend(texts) or run(one, texts)
    )
    text_model.get_recent_embeddings.cache_clear()
    model = AutoAECOCClassifier(text_model=NAME, verbose=True).fit(TEXTS * 2, y * 2)
    model.compact().predict(TEXTS)
    assert sorted(seen) == sorted([*TEXTS, text_model.PROBE_TEXT])
    printed = capsys.readouterr()
    assert f"{len(TEXTS)}/{len(TEXTS)}" in printed.out and "Loading weights" not in printed.err


def test_a_file_names_its_encoder_and_holds_no_embedding(model, encoder, tmp_path):
    compact, path = model.compact(), tmp_path / "model.skops"
    save_model(compact, path)
    loaded = load_model(path)
    assert_allclose(loaded.predict_proba(NEW), compact.predict_proba(NEW), atol=1e-5)
    assert path.stat().st_size < 1.5e6 and len(pickle.dumps(model)) < 3e6

    ridge = loaded._ensemble.ridge
    part = ridge.encoders[-1]
    assert part.text_model.name == NAME and len(part.text_model.revision) == 40
    own = normalize(part.make_features(encoder.encode(TEXTS, normalize_embeddings=True)))
    stored = np.hstack([ridge.weights[-1], ridge.decoder.profiles[-1].weights])
    assert np.abs(own @ normalize(stored, axis=0)).max() < 0.8


@pytest.mark.parametrize("form", ["heavy", "lone"])
def test_one_text_does_not_show_through_its_class(encoder, form):
    secret, others = (
        "the diagnosis was a rare disease",
        ["a bill is overdue", "it may rain tomorrow"],
    )
    texts = [*TEXTS, secret, *(others if form == "heavy" else ["", ""])]
    table = pd.DataFrame({"text": texts, "size": np.random.default_rng(0).normal(size=len(texts))})
    weights = np.where(table["text"] == secret, 100 if form == "heavy" else 1, 1)
    model = AutoAECOCClassifier(text_model=NAME, members=["ridge"])
    ridge = model.fit(table, y + ["rare"] * 3, weights).compact()._ensemble.ridge
    own = normalize(ridge.encoders[-1].make_features(encoder.encode([secret])))
    stored = np.hstack([ridge.weights[-1], ridge.decoder.profiles[-1].weights])
    assert np.abs(own @ normalize(stored, axis=0)).max() < 0.8


@pytest.fixture
def folder(encoder, tmp_path):
    encoder.save(str(tmp_path / "encoder"), create_model_card=False)
    return tmp_path / "encoder"


def test_a_changed_or_missing_folder_is_refused(folder, model, tmp_path):
    local = AutoAECOCClassifier(text_model=folder).fit(TEXTS, y)
    assert_allclose(local.predict_proba(NEW), model.predict_proba(NEW), atol=1e-4)
    save_model(local.compact(), path := tmp_path / "model.skops")
    (folder / "README.md").write_text("A note changes nothing.")
    assert load_model(path).score(NEW, y_new) > 0.9

    with (folder / "model.safetensors").open("r+b") as weights:
        weights.seek(5_000_000)  # in the embedding of a token that no text here has
        weights.write(b"\0\0\0\0")
    with pytest.raises(ValueError, match="not the one that this model was fitted with"):
        load_model(path).predict(NEW)
    shutil.rmtree(folder)
    with pytest.raises(ValueError, match=r"folder.*is missing"):
        load_model(path).predict(TEXTS)


def test_other_outputs_under_the_same_revision_are_refused(model, monkeypatch):
    copy, run = pickle.loads(pickle.dumps(model)), text_model.run_encoder
    monkeypatch.setattr(text_model, "run_encoder", lambda *given: normalize(run(*given) + 0.002))
    with pytest.raises(ValueError, match="not the one that this model was fitted with"):
        copy.predict(NEW)


def test_code_in_a_models_folder_is_never_run(folder, tmp_path):
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Module: pass")
    modules = json.loads((folder / "modules.json").read_text())
    modules[-1]["type"] = "custom.Module"
    (folder / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(ValueError, match="cannot be loaded"):
        AutoAECOCClassifier(text_model=folder).fit(TEXTS, y)
    assert not (tmp_path / "ran").exists()


def test_the_command_takes_it_and_says_when_it_is_offline(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": TEXTS, "label": y}).to_csv("train.csv", index=False)
    pd.DataFrame({"text": NEW}).to_csv("new.csv", index=False)
    assert main(["fit", "train.csv", "--text-model", NAME, "--out", "model.skops"]) == 0
    predict = ["predict", "model.skops", "new.csv", "--out", "out.csv"]
    assert main(predict) == 0
    assert np.mean(pd.read_csv("out.csv")["prediction"] == y_new) > 0.9

    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    program = "import sys; from aecoc_nb._command.main import main; sys.exit(main(sys.argv[1:]))"
    run = subprocess.run(
        [sys.executable, "-c", program, *predict], env=offline, capture_output=True, text=True
    )
    assert (
        run.returncode == 2 and "cannot be loaded" in run.stderr and "Traceback" not in run.stderr
    )


def test_an_encoder_that_gives_noise_does_no_harm(monkeypatch):
    rng = np.random.default_rng(0)
    noise = text_model.TextModel("noise", False, None, np.zeros(384, np.float32))
    monkeypatch.setattr(text_model.TextModel, "load", lambda name: noise)
    monkeypatch.setattr(
        text_model.TextModel,
        "embed",
        lambda _, texts, *__: normalize(rng.normal(size=(len(texts), 384)).astype(np.float32)),
    )
    texts, labels = make_texts(4000, 60)
    plain, with_noise = (
        AutoAECOCClassifier(text_model=name)
        .fit(texts[:1000], labels[:1000])
        .score(texts[1000:], labels[1000:])
        for name in (None, "noise")
    )
    assert with_noise > plain - 0.005


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert AutoAECOCClassifier().fit(TEXTS, y).score(TEXTS, y) > 0.9
    with pytest.raises(ValueError, match=r"\[text\]"):
        AutoAECOCClassifier(text_model=NAME).fit(TEXTS, y)


def test_it_is_not_silently_ignored():
    with pytest.warns(UserWarning, match="no column is free text"):
        AutoAECOCClassifier(text_model=NAME, members=["ridge"]).fit(np.eye(12), np.arange(12) % 2)
    for options in (
        {"text_model": 3},
        {"text_model": ""},
        {"text_model": NAME, "members": ["trees"]},
    ):
        with pytest.raises(ValueError, match="text_model"):
            AutoAECOCClassifier(**options).fit(TEXTS, y)
