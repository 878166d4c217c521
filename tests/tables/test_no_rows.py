"""Attempts to read training rows from a model file. Each works on a file that keeps its rows."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import aecoc_nb
from aecoc_nb import AECOCClassifier, AutoAECOCClassifier, MinimumCostClassifier
from aecoc_nb._auto import ensemble
from aecoc_nb._command.main import main
from aecoc_nb.export import to_onnx
from aecoc_nb.tables import TableEncoder, load_model, save_model

EXACT = 0.02  # in standard deviations, in every column


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skops"


def content_of(path):
    return skops.io.load(path, skops.io.get_untrusted_types(file=path))


def parts_of(value):
    """Everything that a saved value holds, however deep."""
    if isinstance(value, BaseEstimator):
        value = value.__getstate__()
    yield value
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from parts_of(part)


def having(path, *names):
    parts = parts_of(content_of(path))
    return [part for part in parts if isinstance(part, dict) and set(names) <= part.keys()]


def moments_in(path):
    """Each class's count, mean and scatter, in the classifier's own features."""
    (holder,) = having(path, "components", "density") or having(path, "components_", "_decoder")
    density = holder.get("density") or holder["_decoder"]
    components = holder.get("components", holder.get("components_"))
    back = np.linalg.pinv(components.T @ density["to_scaled"])
    moments = density["moments"]
    scatters = back.T @ moments["scatters"]["matrices"] @ back
    return moments["counts"], moments["means"] @ back, scatters


def nearest_guess(rows, guesses):
    return cdist(rows, np.atleast_2d(guesses), "chebyshev").min(axis=1)


def classes_with_a_flag(n_flagged, n_classes=4):
    rng = np.random.default_rng(0)
    labels = np.arange(30 * n_classes) % n_classes
    X = rng.normal(size=(n_classes, 3))[labels] + rng.normal(size=(len(labels), 3))
    return np.column_stack([X, np.arange(len(labels)) < n_flagged]), labels


@pytest.mark.parametrize("keep_rows", [True, False])
@pytest.mark.parametrize("n_repeats", [1, 50])
def test_the_prototypes_of_a_class_of_one_row(path, keep_rows, n_repeats):
    X, labels = classes_with_a_flag(0)
    X, labels = np.vstack([X[:, :3], [[4, -3, 5]] * n_repeats]), np.append(labels, [4] * n_repeats)
    model = aecoc_nb.AnnealedPrototypeClassifier(temperature=1).fit(X, labels)
    save_model(model, path, keep_rows=keep_rows)
    saved = content_of(path)["classifier"]
    guesses = saved.prototypes_[4] @ np.linalg.pinv(saved.components_.T) + saved.mean_
    assert (nearest_guess(X[-1:], guesses) < 5 * EXACT) == keep_rows


def test_blurred_prototypes_lose_little(path):
    """The blur is drawn from the last digits of the fit, so we take the mean of ten draws."""
    X, labels = classes_with_a_flag(0)
    X, labels = np.vstack([X[:, :3], [[4, -3, 5]]]), np.append(labels, 4)
    losses = []
    for draw in range(10):
        model = aecoc_nb.AnnealedPrototypeClassifier(temperature=1).fit(X + 1e-9 * draw, labels)
        save_model(model, path)
        losses.append(model.score(X, labels) - content_of(path)["classifier"].score(X, labels))
    assert np.mean(losses) < 0.04


KEEP_MOMENTS = [
    AECOCClassifier(),
    aecoc_nb.AECOCClassifierCV(n_components=4),
    aecoc_nb.AnnealedAECOCClassifier(n_components=4),
]


@pytest.mark.parametrize("keep_rows", [True, False])
@pytest.mark.parametrize("weight", [1, 1000])
@pytest.mark.parametrize("model", KEEP_MOMENTS, ids=lambda model: type(model).__name__)
def test_the_row_of_a_class_that_alone_has_a_flag(path, model, weight, keep_rows):
    X, labels = classes_with_a_flag(4)
    save_model(model.fit(X, labels, np.full(120, weight)), path, keep_rows=keep_rows)
    _, means, scatters = moments_in(path)
    guesses = means + scatters[:, 3] / scatters[:, 3, 3:] * (1 - 1 / 30)
    assert ((nearest_guess(X[:4], guesses) < EXACT) == keep_rows).all()


@pytest.mark.parametrize("keep_rows", [True, False])
def test_the_row_on_which_two_common_flags_differ(path, keep_rows):
    X, labels = classes_with_a_flag(60)
    X = np.column_stack([X, np.arange(120) < 64])
    save_model(AECOCClassifier(n_components=5).fit(X, labels), path, keep_rows=keep_rows)
    _, means, scatters = moments_in(path)
    guesses = means + scatters[:, 4] - scatters[:, 3]
    assert ((nearest_guess(X[60:64], guesses) < EXACT) == keep_rows).all()


@pytest.mark.parametrize("keep_rows", [True, False])
@pytest.mark.parametrize("decoder", ["density", "coupling"])
def test_many_learners_give_the_moments(path, decoder, keep_rows):
    """A pair's learner solves a linear system in its two scatters, and there are many pairs."""
    X, labels = classes_with_a_flag(12, n_classes=12)
    model = AECOCClassifier(4, alpha=0.1, decoder=decoder).fit(X, labels)
    save_model(model, path, keep_rows=keep_rows)
    weights = content_of(path)["classifier"].coef_
    means = np.array([X[labels == c].mean(axis=0) for c in range(12)])  # as if they were known
    system, targets = np.zeros((66, 4, 12, 4, 4)), np.zeros((66, 4))
    for j, (a, b) in enumerate(zip(*np.triu_indices(12, 1), strict=True)):
        difference, w = means[a] - means[b], weights[j]
        targets[j] = 30 * difference - 15 * difference * (difference @ w) - 0.1 * w
        by_entry = np.einsum("ik,l->ikl", np.eye(4), w)
        system[j, :, a] = system[j, :, b] = by_entry + by_entry.transpose(0, 2, 1)
    halves = np.linalg.lstsq(system.reshape(264, -1), targets.ravel(), rcond=None)[0]
    scatters = 2 * halves.reshape(12, 4, 4)
    assert (nearest_guess(X[:12], means + scatters[:, 3]) < EXACT).any() == keep_rows


@pytest.mark.parametrize("seed", range(4))
def test_a_third_row_from_the_sum_of_two_and_their_group(path, tmp_path, seed):
    """From exact moments, this works on about every other such table."""
    rng = np.random.default_rng(seed)
    labels = np.arange(240) % 8
    X = rng.normal(size=(8, 3))[labels] + rng.normal(size=(240, 3))
    table = pd.DataFrame(X, columns=list("abc")).assign(flag=rng.random(240) < 0.08, kind=labels)
    table.to_csv(tmp_path / "t.csv", index=False)
    assert main(["fit", str(tmp_path / "t.csv"), "--folds", "2", "--out", str(path)]) == 0

    (squashing,) = having(path, "offsets", "scales")
    order = having(path, "kept", "squashing")[0]["kept"]
    z, flag = table.to_numpy(float)[:, order], order.tolist().index(3)
    z = (z - squashing["offsets"]) / squashing["scales"]
    rows = z / np.sqrt(1 + z**2 / 9)
    off, on = np.unique(rows[:, flag])
    _, means, scatters = moments_in(path)
    pair_sums = 2 * means + scatters[:, flag] / (on - off)
    group_means = having(path, "points", "mix")[0]["points"]
    guesses = (3 * group_means[:, None] - pair_sums).reshape(-1, 4)
    assert nearest_guess(rows, guesses).min() > EXACT


def documents(n_documents, n_words):
    """Each has common words, and five of its own. The first three common ones tell its class."""
    rng = np.random.default_rng(0)
    n_common, labels = n_words - 5 * n_documents, np.arange(n_documents) % 3
    common = np.column_stack([labels, rng.integers(3, n_common, size=(n_documents, 30))])
    words = np.hstack([common, np.arange(n_common, n_words).reshape(-1, 5)])
    counts = sparse.csr_array(
        (np.ones(words.size), (np.arange(n_documents).repeat(36), words.ravel()))
    )
    return TfidfTransformer().fit_transform(counts), labels, slice(n_common, None)


def n_tied_together(path, n_words, own, order=()):
    """The most documents whose own words share numbers that no other document's have, in any array."""
    most = 0
    for array in parts_of(content_of(path)):
        if isinstance(array, np.ndarray) and array.dtype.kind == "f" and n_words in array.shape:
            by_word = np.moveaxis(array, array.shape.index(n_words), 0).reshape(n_words, -1)
            if len(order) == n_words:  # the members have the features in an order of their own
                by_word = by_word[np.argsort(order)]
            by_document = (
                np.nan_to_num(by_word[own], posinf=0).round(7).reshape(-1, 5, by_word.shape[1])
            )
            are_alike = (by_document == by_document[:, :1]).all(axis=(1, 2))
            most = max(most, len(np.unique(by_document[are_alike, 0], axis=0)) - 1)
    return most


@pytest.mark.parametrize(("n_documents", "n_words"), [(400, 2900), (24, 150)])
def test_a_documents_own_words(path, n_documents, n_words):
    X, labels, own = documents(n_documents, n_words)
    model = AutoAECOCClassifier().fit(X, labels)
    save_model(model, path, keep_rows=True)
    assert n_tied_together(path, n_words, own, model._features.kept) > 0.9 * n_documents
    save_model(model.compact(), path)
    assert n_tied_together(path, n_words, own, model._features.kept) == 0
    assert n_tied_together(path, n_words, own) == 0
    assert model.compact().score(X, labels) > 0.9


@pytest.mark.parametrize(
    "as_given", [sparse.csr_matrix, lambda X: X.toarray()], ids=["sparse", "dense"]
)
@pytest.mark.parametrize("model", [*KEEP_MOMENTS, aecoc_nb.AnnealedLinearClassifier()], ids=type)
def test_a_linear_model_of_such_words_is_refused(path, model, as_given):
    X, labels, _ = documents(30, 250)
    with pytest.raises(ValueError, match=r"min_df=3.*keep_rows=True"):
        save_model(model.fit(as_given(X), labels), path)
    save_model(model.fit(np.random.default_rng(0).normal(size=(30, 250)), labels), path)


def test_a_stream_of_such_words_is_refused(path):
    X, labels, _ = documents(30, 250)
    stream = AECOCClassifier().partial_fit(X[:15], labels[:15]).partial_fit(X[15:], labels[15:])
    with pytest.raises(ValueError, match="min_df=3"):
        save_model(stream, path)


def holds(path, text):
    with zipfile.ZipFile(path) as file:
        content = b"".join(map(file.read, file.namelist()))
    return text.encode() in content.replace(b"\0", b"")  # NumPy gives each letter four bytes


def people():
    X, labels = classes_with_a_flag(0, n_classes=2)
    table = pd.DataFrame({"age": X[:, 0], "town": ["north", "south", "east"] * 20})
    table["note"] = [
        f"seen by nurse {'abcdefgh'[k % 8] * 3} on ward {'uvwxyz'[k % 6] * 3} {k}"
        for k in range(60)
    ]
    table.loc[0, ["town", "note"]] = "zanzibar", "seen by quentin"
    return table, labels


def test_the_words_of_an_oversampled_row(path):
    table, labels = people()
    rows = np.r_[0:60, [0] * 10]
    save_model(AutoAECOCClassifier().fit(table.iloc[rows], labels[rows]).compact(), path)
    assert [holds(path, word) for word in ("north", "zanzibar", "quentin")] == [True, False, False]


def test_the_words_of_zero_weight_rows(path):
    table, labels = people()
    table.loc[:3, ["town", "note"]] = "zanzibar", "seen by quentin"
    model = AutoAECOCClassifier().fit(table, labels, sample_weight=np.arange(60) > 3)
    save_model(model.compact(), path)
    assert [holds(path, word) for word in ("north", "zanzibar", "quentin")] == [True, False, False]


def test_the_one_known_date(path):
    table, labels = people()
    table["died"] = pd.Series({7: pd.Timestamp("2021-03-04")})
    save_model(AutoAECOCClassifier().fit(table, labels).compact(), path)
    numbers = [part for part in parts_of(content_of(path)) if isinstance(part, float | np.ndarray)]
    day = (table["died"][7] - pd.Timestamp(0)).days
    assert not any(np.any(np.asarray(part, object) == day) for part in numbers)


@pytest.mark.parametrize("given", [FrozenEstimator, lambda model: model], ids=["frozen", "fitted"])
def test_the_model_that_a_wrapper_was_given(path, given):
    X, labels = classes_with_a_flag(0, n_classes=2)
    wrapper = MinimumCostClassifier(given(AutoAECOCClassifier().fit(X, labels))).fit(X, labels)
    with pytest.raises(ValueError, match=r"compact\(\).*keep_rows=True"):
        save_model(wrapper, path)
    save_model(wrapper.compact(), path)
    arrays = [part for part in parts_of(content_of(path)) if isinstance(part, np.ndarray)]
    assert not [array for array in arrays if array.ndim == 2 and len(array) == len(X)]


def test_an_estimator_that_does_not_vouch_for_its_state_is_refused(path, monkeypatch):
    monkeypatch.delattr(aecoc_nb.AnnealedLinearClassifier, "_copy_without_rows")
    with pytest.raises(ValueError, match="does not say that it holds no training row"):
        save_model(aecoc_nb.AnnealedLinearClassifier().fit(*classes_with_a_flag(0)), path)


@pytest.mark.parametrize("n_repeats", [1, 10])
def test_too_few_rows_to_hide_are_refused(path, n_repeats):
    X, labels = np.tile([[1.0, 2], [3, 5]], (n_repeats, 1)), [0, 1] * n_repeats
    with pytest.raises(ValueError, match="keep_rows=True"):
        save_model(AECOCClassifier().fit(X, labels), path)
    with pytest.raises(ValueError, match=r"under three (distinct rows|cases)"):
        AutoAECOCClassifier().fit(X, labels).compact()


@pytest.mark.parametrize("model", [*KEEP_MOMENTS, aecoc_nb.AnnealedPrototypeClassifier()], ids=type)
def test_saving_again_neither_adds_noise_nor_lets_it_be_averaged_away(path, model):
    X, labels = classes_with_a_flag(60)
    model.fit(X, labels)
    outputs = []
    for again in (False, False, True):
        save_model(content_of(path)["classifier"] if again else model, path)
        outputs.append(content_of(path)["classifier"].predict_proba(X))
    np.testing.assert_allclose(outputs[1:], [outputs[0]] * 2, atol=1e-9)

    # The noise follows the fit's last digits, and so the machine. Judge its size by several draws.
    changes = []
    for k in range(7):
        save_model(model.fit(X * (1 + 1e-12 * k), labels), path)
        saved = content_of(path)["classifier"]
        changes.append(np.abs(saved.predict_proba(X) - model.predict_proba(X)).mean())
    assert min(changes) > 0
    assert np.mean(changes) < 0.05


@pytest.fixture
def every_member(monkeypatch):
    monkeypatch.setattr(
        ensemble, "select_members", lambda trials, _: [one.member for one in trials]
    )


def test_no_edge_knot_or_ramp_is_one_rows_value(path, every_member):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=150), np.exp(8 * rng.normal(size=150))])
    model = AutoAECOCClassifier().fit(X, X[:, 0] > 0)
    save_model(model.compact(), path)

    (squashing,) = having(path, "ranked", "knots")
    assert squashing["ranked"] == [list(model._features.kept).index(1)]
    assert not np.isin(squashing["knots"][0], X).any()
    ramps = [view["lows"] for view in having(path, "lows") if view["lows"] is not None]
    assert len(ramps) >= 2  # the stepped kernel's and the network's
    plain = model._training.rows.Z[:, list(model._features.kept).index(0)]
    assert not np.isin(np.concatenate(ramps), plain).any()


def test_a_histogram_has_no_edge_beside_a_lone_value(path):
    X = np.random.default_rng(0).normal(size=(40, 60))
    X[:, 7] = 0
    X[3, 7] = 4321.5
    save_model(AutoAECOCClassifier().fit(X, X[:, 0] > 0).compact(), path)
    (profile,) = having(path, "cuts", "counts")
    assert not np.isclose(profile["cuts"][0][:, None], X[:, 0], rtol=1e-5).any()
    np.testing.assert_allclose(profile["cuts"][7], [0, 0], atol=1e-300)  # around the common value
    assert not np.isin(profile["counts"], [1, 2]).any()


def texts_and_a_lone_one():
    """301 texts of five common words, of which the last has a class to itself."""
    rng = np.random.default_rng(0)
    words = np.array([a + b + "ing" for a in "bcdfghjklm" for b in "aeiouy"])
    labels = np.arange(301) % 2
    texts = [" ".join(rng.choice(words[20 * k : 20 * k + 40], 5, replace=False)) for k in labels]
    return pd.DataFrame({"note": texts}), np.append(np.array(["x", "y"])[labels[:-1]], "lone"), None


def measurements_and_a_lone_one(n_features, n_visits=1):
    rng = np.random.default_rng(0)
    patients = np.append(np.arange(60), [60] * n_visits)
    labels = np.append(np.array(["x", "y"] * 30), ["lone"] * n_visits)
    X = rng.normal(size=(61, n_features))[patients] + 3 * (labels == "x")[:, None]
    X[60:] += rng.normal(-3, 0.01, X[60:].shape)
    return pd.DataFrame(X).add_prefix("v"), labels, patients


def categories_and_two_lone_ones():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(15, size=(120, 4))).add_prefix("c").map("shop {}".format)
    return table, np.append(np.array(["x", "y"] * 59), ["lone"] * 2), None


WIDE, WIDE_LABELS, _ = measurements_and_a_lone_one(2100)
WITH_A_SMALL_CLASS = {
    "texts": texts_and_a_lone_one(),
    "wide": (sparse.csr_array(WIDE.to_numpy()), WIDE_LABELS, None),
    "visits": measurements_and_a_lone_one(3, n_visits=8),
    "categories": categories_and_two_lone_ones(),
}


@pytest.fixture
def one_member(monkeypatch):
    monkeypatch.setattr(ensemble, "MEMBERS", ensemble.MEMBERS[:1])


@pytest.mark.parametrize("kind", WITH_A_SMALL_CLASS)
def test_compact_leaves_out_a_class_of_under_three_cases(path, kind, one_member):
    table, labels, groups = WITH_A_SMALL_CLASS[kind]
    model = AutoAECOCClassifier().fit(table, labels, groups=groups)
    save_model(model, path, keep_rows=True)
    assert holds(path, "lone")
    with pytest.warns(UserWarning, match="'lone'.*keep_rows"):
        compact = load_model(path).compact()
    save_model(compact, path)
    assert not holds(path, "lone")
    assert load_model(path).predict_proba(table).shape == (len(labels), 2)
    assert compact.predict_set(table).shape == (len(labels), 2)
    assert kind == "categories" or compact.score(table, labels) > 0.8


def test_costs_and_onnx_do_without_a_small_class(one_member):
    onnxruntime = pytest.importorskip("onnxruntime")
    table, labels, groups = WITH_A_SMALL_CLASS["visits"]
    costs = [[0, 2, 3], [4, 0, 5], [6, 7, 0]]
    model = MinimumCostClassifier(AutoAECOCClassifier(), costs, abstain_cost=1)
    with pytest.warns(UserWarning, match="'lone'"):
        compact = model.fit(table, labels, groups=groups).compact()
    assert compact.costs_.tolist() == [[0, 5, 1], [7, 0, 1]]
    session = onnxruntime.InferenceSession(to_onnx(compact).SerializeToString())
    decided, _ = session.run(None, {name: table[[name]].to_numpy() for name in table})
    assert decided.tolist() == compact.predict(table).tolist()


BLURRED = [*KEEP_MOMENTS, aecoc_nb.AnnealedPrototypeClassifier(temperature=1)]
EXACT_WEIGHTS = [aecoc_nb.AnnealedLinearClassifier(), LogisticRegression()]


@pytest.mark.parametrize("model", BLURRED + EXACT_WEIGHTS, ids=type)
def test_a_model_that_cannot_leave_out_a_small_class_is_refused(path, model):
    table, labels, _ = WITH_A_SMALL_CLASS["texts"]
    repeated = np.r_[240:301, [300] * 7]
    pipeline = make_pipeline(TableEncoder(), clone(model)).fit(
        table.iloc[repeated], labels[repeated]
    )
    with pytest.raises(ValueError, match=r"'lone'.*keep_rows=True"):
        save_model(pipeline, path)
    save_model(pipeline, path, keep_rows=True)


@pytest.mark.parametrize(
    "model",
    [LogisticRegression(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5)],
    ids=type,
)
@pytest.mark.filterwarnings("ignore:Only one sample")
def test_a_linear_model_that_cannot_count_its_cases_is_refused(path, model):
    words = (np.random.default_rng(0).random((301, 40)) < 0.12).astype(float)
    labels = np.append(np.arange(300) % 2, 2)
    model = clone(model).fit(words, labels)
    own = np.flatnonzero(words[-1])
    assert set(np.argsort(-model.coef_[2])[: len(own)]) == set(own)
    with pytest.raises(ValueError, match=r"TableEncoder.*keep_rows=True"):
        save_model(model, path)
    save_model(model, path, keep_rows=True)
    with pytest.raises(ValueError, match=r"TableEncoder.*keep_rows=True"):
        save_model(load_model(path), path)

    pipeline = make_pipeline(TableEncoder(scaling=None), clone(model)).fit(words[:-1], labels[:-1])
    save_model(pipeline, path)
    np.testing.assert_allclose(
        pipeline[-1].coef_, model.fit(words[:-1], labels[:-1]).coef_, atol=1e-6
    )


@pytest.mark.parametrize("model", BLURRED, ids=type)
def test_a_small_class_stays_where_blurring_hides_it(path, model):
    table, labels, _ = measurements_and_a_lone_one(4)
    save_model(clone(model).fit(table, labels), path)
    assert "lone" in load_model(path).classes_


@pytest.mark.parametrize(
    "flags", [[], ["--model", "logistic"], ["--model", "kernel"], ["--model", "annealed"]], ids=str
)
def test_the_command_estimates_the_model_that_it_saves(path, tmp_path, capsys, flags, one_member):
    table, labels, groups = WITH_A_SMALL_CLASS["visits"]
    csv, out = str(tmp_path / "t.csv"), tmp_path / "out.csv"
    table.assign(patient=groups, kind=labels).to_csv(csv, index=False)
    fit = ["fit", csv, "--groups", "patient", "--out", str(path), "--miss-cost", "2", *flags]
    assert main([*fit, "--positive", "x"]) == 0
    assert re.search(r"(?s)'lone' has under three.*--keep-rows", capsys.readouterr().out)
    assert not holds(path, "lone")
    assert 0.8 < content_of(path)["estimate"]["accuracy"] <= 60 / 68
    assert main(["predict", str(path), csv, "--out", str(out)]) == 0
    assert set(pd.read_csv(out)["prediction"]) == {"x", "y"}


def test_two_classes_of_which_one_is_small_are_refused(one_member):
    table, labels, _ = measurements_and_a_lone_one(3)
    with pytest.raises(ValueError, match=r"class True has.*keep_rows"):
        AutoAECOCClassifier().fit(table, labels == "lone").compact()


@pytest.mark.parametrize("given", ["groups", "snapshots", "weights"])
def test_the_patient_who_alone_has_a_flag(path, given):
    """From moments that are blurred for one row, twelve visits give the patient to 0.1."""
    rng = np.random.default_rng(0)
    labels = np.arange(240) % 8
    X = np.column_stack([rng.normal(size=(240, 6)), np.arange(240) < 8])
    visits = np.append(np.arange(240), np.arange(8).repeat(11))
    model = aecoc_nb.AECOCClassifierCV(n_components=7, cv=2)
    if given == "groups":
        noise = rng.normal(0, 1e-3, (len(visits), 7)) * (np.arange(7) < 6)
        model.fit(X[visits] + noise, labels[visits], groups=visits)
    elif given == "snapshots":
        snapshots = X[visits]
        snapshots[:, 0] += rng.normal(0, 1e-3, len(visits))
        model = AECOCClassifier(7).fit(snapshots, labels[visits])
    else:
        model = AECOCClassifier(7).fit(X, labels, np.bincount(visits))
    save_model(model, path)
    _, means, scatters = moments_in(path)
    guesses = means + scatters[:, 6] / scatters[:, 6, 6:] * (1 - 12 / 41)
    assert np.sqrt(np.mean((guesses - X[:8])[:, :6] ** 2)) > 0.2


def test_no_prototype_is_one_text(path):
    rng = np.random.default_rng(0)
    X, labels = (rng.random((63, 12)) < 0.3).astype(float), np.append(np.arange(60) % 2, [2] * 3)
    save_model(aecoc_nb.AnnealedPrototypeClassifier(temperature=0.1).fit(X, labels), path)
    saved = content_of(path)["classifier"]
    guesses = saved.prototypes_[2] @ np.linalg.pinv(saved.components_.T) + saved.mean_
    assert nearest_guess(X[60:], guesses).min() > 0.5


def test_no_knot_or_ramp_is_one_patients_value(path, every_member):
    rng = np.random.default_rng(0)
    patients = np.arange(25).repeat(6)
    X = np.column_stack([rng.normal(size=25), np.exp(8 * rng.normal(size=25))])[patients]
    X = np.column_stack([X, rng.normal(size=150)])
    model = AutoAECOCClassifier().fit(X, X[:, 2] > 0, groups=patients)
    save_model(model.compact(), path)
    (squashing,) = having(path, "ranked", "knots")
    (profile,) = having(path, "cuts", "counts")
    assert not np.isclose(squashing["knots"][0][:, None], X[:, 1], atol=0).any()
    assert not np.isclose(profile["cuts"][0][:, None], X[:, 0]).any()
    ramps = [view["lows"] for view in having(path, "lows") if view["lows"] is not None]
    plain = model._training.rows.Z[:, list(model._features.kept).index(0)]
    assert not np.isin(np.concatenate(ramps), plain).any()


def test_the_medians_are_not_those_of_the_patient_with_most_visits(one_member):
    table, labels, patients = measurements_and_a_lone_one(3, n_visits=80)
    model = AutoAECOCClassifier().fit(table, labels == "x", groups=patients)
    medians = [encoder.median for encoder in model._encoding.encoders]
    assert nearest_guess(table[-1:], medians) > 1


def test_a_range_does_not_end_at_one_rows_value():
    salaries = pd.DataFrame({"salary": [21_500.5, 30_000, 35_000, 40_000, 50_000, 87_340.5]})
    encoder = TableEncoder().fit(salaries)
    assert [encoder.offset_[0], encoder.scale_[0]] == [20_000, 70_000]
