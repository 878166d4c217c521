"""Each model gets free text as its own users would encode it, in the command and in Python."""

from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from aecoc_nb.tables import TableEncoder, load_model, read_table, save_model

LETTERS = np.random.default_rng(0).choice(list(ascii_lowercase), (1500, 6))
WORDS = np.array(["".join(letters) for letters in LETTERS])
KEYWORDS = {
    "words": WORDS[:200],
    "numbers": np.arange(100, 300).astype(str),
    "unspaced": np.array([chr(code) for code in range(0x4E00, 0x4E00 + 200)]),
}


def make_table(keywords=KEYWORDS["words"], n_rows=1200, fillers=WORDS[200:240], length=6):
    """One of 200 keywords tells a text's class. The other words are commoner, and tell nothing."""
    rng = np.random.default_rng(1)
    which = np.arange(n_rows) % len(keywords)
    texts = [" ".join([keywords[k], *rng.choice(fillers, length)]) for k in which]
    return pd.DataFrame({"note": texts, "size": rng.normal(50, 9, n_rows), "label": which % 2})


@pytest.mark.parametrize("keywords", KEYWORDS.values(), ids=KEYWORDS)
def test_a_linear_model_learns_from_each_word(command, keywords):
    table = make_table(keywords)
    X, y = table.drop(columns="label"), table["label"]
    pipeline = make_pipeline(TableEncoder(), LogisticRegression()).fit(X[:1000], y[:1000])
    assert pipeline.score(X[1000:], y[1000:]) > 0.95

    table[:1000].to_csv("train.csv", index=False)
    command("fit train.csv --target label --model logistic --out model.skops")
    assert load_model("model.skops").score(X[1000:], y[1000:]) > 0.95


def test_the_encoder_gives_scikit_learns_tfidf(tmp_path):
    table = make_table(n_rows=500)
    table.loc[:3, "note"] = None
    X, y = table.drop(columns="label"), table["label"]
    encoder = TableEncoder("standard").set_output(transform="pandas")
    features = encoder.fit_transform(X, y)
    vectoriser = TfidfVectorizer(min_df=3, binary=True)
    expected = vectoriser.fit_transform(X["note"].fillna("")).toarray()
    words = [f"note_{word}" for word in vectoriser.get_feature_names_out()]
    assert list(features) == ["size", *words, "note_(missing)"]
    assert_allclose(features[words], expected)
    assert_allclose(features["size"].std(ddof=0), 1)

    pipeline = make_pipeline(encoder, LogisticRegression()).fit(X, y)
    save_model(pipeline, tmp_path / "model.skops")
    assert_allclose(
        load_model(tmp_path / "model.skops").predict_proba(X), pipeline.predict_proba(X)
    )


@pytest.mark.parametrize(("key", "widths"), [("logistic", (1300, 1500)), ("lda", (30, 30))])
def test_the_width_suits_the_model(command, key, widths):
    table = make_table(n_rows=600, fillers=WORDS[200:], length=30)
    table.loc[0, "note"] += " quentin"
    table.to_csv("train.csv", index=False)
    command(f"fit train.csv --target label --model {key} --out model.skops")
    model = load_model("model.skops")
    assert widths[0] <= model["encoder"].columns_.loc["note", "features"] <= widths[1]
    assert "note_quentin" not in model["encoder"].get_feature_names_out()

    command("predict model.skops train.csv --out predicted.csv")
    expected = model.predict_proba(table)[:, 1]
    assert_allclose(read_table("predicted.csv")["probability_1"], expected, atol=1e-3)


@pytest.mark.parametrize("key", ["logistic", "aecoc"])
def test_a_file_lacks_the_words_of_a_class_of_two_texts(command, key):
    table = make_table(WORDS[:4], n_rows=60)
    table.loc[:1, "label"] = 2
    table.to_csv("train.csv", index=False)
    command(f"fit train.csv --target label --model {key} --folds 2 --out model.skops")
    assert load_model("model.skops").classes_.tolist() == [0, 1]
