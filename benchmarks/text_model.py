"""AutoAECOCClassifier with a pretrained encoder, beside itself without one and logistic regression.

It needs the extra [text]. Each set's texts are encoded first, on one thread, so `seconds` is the time
to fit and predict beyond that. The logistic regression has the same embeddings, and the better of two
penalties on the test rows. `lead` is the accuracy with the encoder less a model's. clinc150 also has
queries of no class, for `novelty` and `is_confident`.
"""

import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from time import perf_counter
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._tables import text_model
from aecoc_nb._tables.cells import normalise_cell
from benchmarks.common import MANY_CLASS_TEXTS, compare_paired, load_many_classes
from benchmarks.routing import measure_out_of_scope, measure_routing

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CASES = [(name, ENGLISH) for name in MANY_CLASS_TEXTS] + [("banking77-10shot", MULTILINGUAL)]


def measure(name: str, encoder: text_model.TextModel) -> Iterator[dict]:
    """Yield the accuracy and time of each model on one set."""
    fold = X, y, X_test, y_test = load_many_classes(name)
    texts = [normalise_cell(text) for text in [*X["text"], *X_test["text"]]]
    started = perf_counter()
    embeddings = encoder.embed(texts)
    rate = len(set(texts)) / (perf_counter() - started)

    for label, model in [
        ("Auto with the encoder", AutoAECOCClassifier(text_model=encoder.name)),
        ("Auto", AutoAECOCClassifier()),
    ]:
        started = perf_counter()
        is_right = model.fit(X, y).predict(X_test) == y_test
        row = {"model": label, "seconds": perf_counter() - started}
        if model.text_model:
            ours = is_right
            row |= {"texts_a_second": rate} | measure_routing(model, fold)
            row |= measure_out_of_scope(model, name)
        yield row | compare_paired(ours, is_right)

    train, test = np.split(embeddings, [len(y)])
    peers = (LogisticRegression(C=C, max_iter=200).fit(train, y) for C in (10, 100))
    is_right = max((peer.predict(test) == y_test for peer in peers), key=np.mean)
    yield {"model": "Logistic regression", **compare_paired(ours, is_right)}


def run() -> pd.DataFrame:
    """Compare the three models on each set of texts."""
    if not find_spec("sentence_transformers"):
        raise FileNotFoundError("install the extra [text].")
    import torch

    torch.set_num_threads(1)
    rows = []
    for name, encoder_name in CASES:
        encoder = text_model.TextModel.load(encoder_name)
        text_model.get_recent_embeddings.cache_clear()
        with (
            patch.object(text_model, "MAX_RECENT_TEXTS", 10**6),
            patch.object(text_model.TextModel, "load", return_value=encoder),
            warnings.catch_warnings(action="ignore"),  # of small classes, and of convergence
        ):
            case = {"dataset": name, "encoder": encoder_name.partition("/")[2]}
            rows += [case | row for row in measure(name, encoder)]
    return pd.DataFrame(rows)
