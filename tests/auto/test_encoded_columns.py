"""No column loses its signal in encoding, and no label leaks into the held-out rows."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import roc_auc_score

from aecoc_nb import AutoAECOCClassifier

WORDS = [
    "".join(letters) for letters in np.random.default_rng(0).choice(list("abcdefghik"), (300, 5))
]


def accuracy(table, labels, n_new=500, **fit_params):
    model = AutoAECOCClassifier().fit(table[:-n_new], labels[:-n_new], **fit_params)
    return min(each.score(table[-n_new:], labels[-n_new:]) for each in (model, model.compact()))


@pytest.mark.parametrize("name", ["s{}", "Branch no {}"])
def test_one_of_200_shops_decides(name):
    rng = np.random.default_rng(0)
    shop = rng.integers(200, size=2500)
    table = pd.DataFrame({"shop": [*map(name.format, shop)], "noise": rng.normal(size=2500)})
    assert accuracy(table, rng.integers(3, size=200)[shop]) > 0.98


def test_only_a_pair_of_categories_decides():
    rng = np.random.default_rng(0)
    first, second = rng.integers(14, size=(2, 2500))
    table = pd.DataFrame({"a": first, "b": second}).astype("category").assign(x=rng.random(2500))
    assert accuracy(table, rng.integers(2, size=(14, 14))[first, second]) > 0.97


def test_a_lookup_table_of_columns_that_all_say_the_same():
    kind = np.arange(150) % 3
    table = pd.DataFrame({name: [f"{name}{k}" for k in kind] for name in "abcde"})
    assert AutoAECOCClassifier().fit(table, kind).score(table, kind) == 1


def test_the_order_of_words_counts():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    verdicts = np.array(["good, not bad", "bad, not good"])[labels]
    texts = [" ".join([*rng.choice(WORDS, 5), verdict]) for verdict in verdicts]
    assert accuracy(texts, labels, n_new=100) > 0.98


def test_text_without_spaces():
    rng, labels = np.random.default_rng(0), np.arange(300) % 2
    filler = ["".join(map(chr, codes)) for codes in 0x4E00 + rng.integers(60, size=(300, 12))]
    texts = [
        text[:6] + ["退款", "谢谢"][label] + text[6:]
        for text, label in zip(filler, labels, strict=True)
    ]
    assert accuracy(pd.Series(texts), labels, n_new=100) == 1


def noise(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(4000, 10))).add_prefix("x")
    table["shop"] = [f"s{k}" for k in rng.integers(300, size=4000)]
    table["remark"] = [" ".join(words) for words in rng.choice(WORDS, (4000, 8))]
    return table, rng.integers(2, size=4000)


def test_on_noise_every_fold_is_no_better_than_guessing():
    table, labels = noise(0)
    model = AutoAECOCClassifier().fit(table[:2000], labels[:2000])
    standard_error = 0.013
    _, _, blocks = model._estimate_out_of_fold(compact=True)
    for held_out in (model.held_out_proba_, np.vstack(list(blocks))):
        assert roc_auc_score(labels[:2000], held_out[:, 1]) < 0.5 + 2.5 * standard_error


def test_on_noise_the_sets_cover():
    # The promise is of the mean over training sets. One table's coverage varies by about 3 points.
    coverages = []
    for table, labels in map(noise, range(10)):
        sets = AutoAECOCClassifier().fit(table[:2000], labels[:2000]).predict_set(table[2000:])
        coverages.append(sets[np.arange(2000), labels[2000:]].mean())
    assert 0.88 < np.mean(coverages) < 0.94


def test_values_over_twenty_decades():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"p": 10 ** rng.uniform(-20, 0, 1500), "noise": rng.random(1500)})
    assert accuracy(table, table["p"] < 1e-12) > 0.99


@pytest.mark.parametrize("with_noise", [True, False])
def test_a_weight_of_three_is_three_duplicates(with_noise):
    table = pd.DataFrame({"kind": [f"k{k // 2}" for k in range(60)]})
    if with_noise:
        table[["u", "v"]] = np.random.default_rng(0).random((60, 2))
    labels, thrice = np.arange(60) // 2 % 3, np.arange(180) % 60
    weighted = AutoAECOCClassifier().fit(table, labels, sample_weight=np.full(60, 3))
    duplicated = AutoAECOCClassifier().fit(table.iloc[thrice], labels[thrice])
    assert weighted.columns_.equals(duplicated.columns_)
    assert_array_equal(weighted.categories_["kind"], duplicated.categories_["kind"])
    if with_noise:
        assert_allclose(weighted.predict_proba(table), duplicated.predict_proba(table), atol=1e-6)
    else:
        assert weighted.score(table, labels) == duplicated.score(table, labels) == 1


def test_rows_of_no_weight_shape_nothing():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=90), "site": rng.choice(list("abc"), 90)})
    labels = table["x"] > 0
    spoiled = pd.concat([table, pd.DataFrame({"x": [1e9] * 9, "site": "z"})], ignore_index=True)
    model = AutoAECOCClassifier().fit(spoiled, np.append(labels, [True] * 9), np.arange(99) < 90)
    assert_array_equal(
        model.predict_proba(table), AutoAECOCClassifier().fit(table, labels).predict_proba(table)
    )


def test_prices_as_labels_are_refused_before_any_work():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match=r"continuous.*qcut"):
        AutoAECOCClassifier().fit(rng.random((20_000, 3)), rng.integers(10**5, 10**6, 20_000))


@pytest.mark.parametrize("n_columns", [513, 2001])
def test_a_band_in_two_columns_among_very_many(n_columns):
    X = np.random.default_rng(0).normal(size=(1500, n_columns))
    assert accuracy(X, (np.abs(X[:, [7, 400]]) < 1).all(axis=1)) > 0.98


def test_a_wide_table_whose_signal_is_diffuse_keeps_every_feature():
    rng, labels = np.random.default_rng(0), np.arange(200) % 4
    X = rng.normal(size=(4, 600))[labels] + rng.normal(size=(200, 600))
    assert (AutoAECOCClassifier().fit(X, labels).columns_["features"] == 1).all()


def test_a_wide_table_of_noise_is_no_better_than_guessing():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=400)
    model = AutoAECOCClassifier().fit(rng.normal(size=(400, 2100)), labels)
    assert roc_auc_score(labels, model.held_out_proba_[:, 1]) < 0.5 + 2.5 * 0.029


def test_sparse_rows_are_explained_sparsely():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    words = np.column_stack([labels, rng.integers(2, 200_000, size=(200, 10))])
    X = sparse.csr_array(
        (np.ones(2200), (np.arange(200).repeat(11), words.ravel())), (200, 200_000)
    )
    model = AutoAECOCClassifier().fit(X, labels)
    tracemalloc.start()
    effects = model.explain(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sparse.issparse(effects) and effects.shape == X.shape
    assert peak < 200 * 200_000  # an eighth of one dense copy


def visits(n_rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "when": pd.Timestamp("2024-01-01", tz="America/Chicago")
            + pd.to_timedelta(rng.integers(9000, size=n_rows), "h"),
            "stay": pd.to_timedelta(rng.integers(900, size=n_rows), "s"),
            "ward": pd.Categorical(rng.integers(20, size=n_rows)),
            "urgent": pd.array(rng.choice([True, False, None], n_rows), "boolean"),
            "fee": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(500, size=n_rows) / 4),
            "note": [" ".join(words) for words in rng.choice(WORDS[:30], (n_rows, 4))],
        }
    )
    return table, (table["when"].dt.hour < 9) | (table["fee"] > 100)


@pytest.fixture(scope="module")
def on_visits():
    return AutoAECOCClassifier().fit(*visits(200, 0))


@pytest.mark.parametrize(
    "method", ["predict_proba", "predict_set", "novelty", "explain", "transform"]
)
def test_records_that_went_through_json_give_the_same_answers(on_visits, method):
    table, _ = visits(12, 1)
    records = json.loads(
        table.iloc[:, ::-1].assign(extra=1).to_json(orient="records", date_format="iso")
    )
    answer, expected = getattr(on_visits, method), getattr(on_visits, method)(table)
    tolerance = 0.02 if method == "explain" else 1e-9  # its kernels work in float32
    assert_allclose(answer(records), expected, atol=tolerance)
    assert_allclose(
        np.concatenate([answer(record) for record in records * 2])[12:], expected, atol=tolerance
    )
    assert_allclose(answer(table.iloc[3]), expected[3:4], atol=tolerance)


def test_a_missing_key_is_named(on_visits):
    records = visits(3, 1)[0].to_dict("records")
    del records[2]["fee"]
    for given, number in [(records, 2), (records[2], 0)]:
        with pytest.raises(ValueError, match=f"Record {number} lacks 'fee'"):
            on_visits.predict(given)
    with pytest.raises(ValueError, match="Record 2 lacks 'fee'"):
        AutoAECOCClassifier().fit(records, [0, 1, 0])


def test_a_fit_to_records_is_that_to_their_table():
    table, labels = visits(80, 0)
    table = table[["fee", "note", "urgent"]]
    by_records = AutoAECOCClassifier().fit(json.loads(table.to_json(orient="records")), labels)
    assert_allclose(
        by_records.predict_proba(table),
        AutoAECOCClassifier().fit(table, labels).predict_proba(table),
    )
