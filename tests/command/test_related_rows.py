"""Estimates hold on new cases, and files give no case away, however the rows are related."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._base.cases import find_related_rows
from aecoc_nb._base.rows import check_labelled_rows
from aecoc_nb.tables import load_model, save_model

NOISE = 0.06  # about three standard errors, for 500 cases


def make_customers(n_rows, seed=0):
    """A table of mixed columns, whose labels are too noisy to predict but easy to remember."""
    rng = np.random.default_rng(seed)
    sizes = {"plan": 3, "region": 8, "job": 6, "age": 60, "months": 70, "calls": 25, "spend": 2000}
    table = pd.DataFrame({name: rng.integers(size, size=n_rows) for name, size in sizes.items()})
    table["left"] = np.where(table.plan + rng.normal(0, 2, n_rows) > 1.8, "yes", "no")
    return table.assign(region="r" + table.region.astype(str))


def make_survey(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.integers(1, 6, (n_rows, 6))).add_prefix("q")
    return table.assign(left=np.where(table.q0 + rng.normal(0, 3, n_rows) > 3, "yes", "no"))


def snapshots(table, n=2):
    return pd.concat([table.assign(exported=f"2024-0{k + 1}-01") for k in range(n)])


def snapshots_that_change(table):
    later = table[:300].assign(exported="2024-02-01", months=table.months + 1)
    return pd.concat([table.assign(exported="2024-01-01"), later])


def second_wave_with_a_changed_answer(table):
    later = table.sample(500, replace=True, random_state=0)
    later = later.assign(exported="2024-02-01", q1=later.q1 % 5 + 1)
    return pd.concat([table.assign(exported="2024-01-01"), later])


def oversample(table):
    positives = table[table.left == "yes"]
    return pd.concat([table, positives.sample(3 * len(positives), replace=True, random_state=0)])


def oversample_with_fresh_ids(table):
    oversampled = oversample(table)
    return oversampled.assign(visit_id=np.random.default_rng(0).permutation(len(oversampled)))


def printed_accuracy(printed):
    return float(re.search(r"^Auto AECOC +(\S+)", printed, re.MULTILINE)[1])


def bytes_of(path):
    """All that a model file holds, with NumPy's wide characters made narrow."""
    with zipfile.ZipFile(path) as file:
        return b"".join(map(file.read, file.namelist())).replace(b"\0", b"").lower()


@pytest.mark.parametrize(
    ("make", "relate"),
    [
        (make_customers, snapshots),
        (make_customers, snapshots_that_change),
        (make_customers, oversample_with_fresh_ids),
        (make_survey, lambda table: pd.concat([table, table])),
        (make_survey, lambda table: snapshots(table, 3)),
        (make_survey, oversample),
        (make_survey, second_wave_with_a_changed_answer),
    ],
)
def test_the_printed_estimate_holds_on_new_cases(command, make, relate):
    table = relate(make(1000 if make is make_survey else 500))
    table.to_csv("rows.csv", index=False)
    printed = command("fit rows.csv --target left --out model.skops")

    new = make(3000, seed=1).assign(exported="2024-02-01")
    accuracy = np.mean(load_model("model.skops").predict(new) == new.left)
    assert printed_accuracy(printed) == pytest.approx(accuracy, abs=NOISE)
    assert "repeat another" in printed


def count_cases(X, y):
    return len(set(find_related_rows(check_labelled_rows(np.asarray(X, float), y)).cases))


@pytest.mark.parametrize("has_date", [True, False])
def test_a_new_balance_does_not_hide_a_snapshot_among_coarse_columns(has_date):
    rng = np.random.default_rng(0)
    X = rng.integers([5000, 1, 30, 12, 6, 4, 3, 2], size=(1000, 8))
    later = X[:300].copy()
    later[:, 0], later[:, 1] = rng.integers(5000, size=300), has_date
    rows = check_labelled_rows(np.vstack([X, later]), np.resize(rng.random(1000) < 0.3, 1300))
    cases = find_related_rows(rows).cases
    np.testing.assert_array_equal(cases[1000:], cases[:300])
    assert len(set(cases)) > 980


def test_rows_that_differ_only_in_a_column_without_effect_are_separate_cases():
    X = np.random.default_rng(0).integers(5, size=(1000, 6))
    assert count_cases(X, X[:, 1:].sum(axis=1) % 2) == 1000


def smote(X, y, seed=0):
    """Balance the classes with rows between neighbours, and shuffle. Also return which are real."""
    rng, made = np.random.default_rng(seed), []
    for label, n_missing in enumerate(np.bincount(y).max() - np.bincount(y)):
        rows = X[y == label]
        near = NearestNeighbors(n_neighbors=5).fit(rows).kneighbors(return_distance=False)
        a = rng.integers(len(rows), size=n_missing)
        b = near[a, rng.integers(5, size=n_missing)]
        made.append(rows[a] + rng.random((n_missing, 1)) * (rows[b] - rows[a]))
    labels = np.append(y, np.repeat(np.arange(len(made)), [*map(len, made)]))
    order = rng.permutation(len(labels))
    return np.vstack([X, *made])[order], labels[order], order < len(y)


def make_measurements(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 8))
    return X, (X[:, 0] + rng.normal(0, 2, n_rows) > 2).astype(int)


def test_the_estimate_holds_after_smote(command):
    X, y, _ = smote(*make_measurements(600))
    pd.DataFrame(X).add_prefix("x").assign(left=y).to_csv("rows.csv", index=False)
    printed = command("fit rows.csv --target left --out model.skops")
    X, y = make_measurements(3000, seed=1)
    predicted = load_model("model.skops").predict(pd.DataFrame(X).add_prefix("x")).astype(int)
    assert printed_accuracy(printed) == pytest.approx(np.mean(predicted == y), abs=NOISE)
    assert "look oversampled" in printed


@pytest.mark.parametrize(
    ("convert", "shares"),
    [
        (np.float32, [0.97, 0.03]),
        (lambda X: X[:, :2], [0.8, 0.2]),
        (lambda X: np.round(2 * X), [0.7, 0.2, 0.1]),
    ],
)
def test_real_rows_stand_for_those_that_smote_made(convert, shares):
    y = np.random.default_rng(1).choice(len(shares), 600, p=shares)
    X, y, is_real = smote(convert(make_measurements(600)[0]), y)
    is_original = find_related_rows(check_labelled_rows(X, y)).is_original
    assert is_original[is_real].mean() > 0.98
    assert is_original[~is_real].mean() < 0.1


def test_rows_that_are_in_line_by_chance_are_separate_cases():
    X, y = make_measurements(1000)
    first_bills = np.where((X[:, 2] + y > 1.5)[:, None], X[:, :1], X[:, :2])
    for table in (X[:, :2], X[:, :1] * [1, 2, 3], first_bills, X[:, :3].round(1)):
        assert count_cases(table, y) > 980


def test_a_survey_given_twice_gives_the_model_of_the_survey_given_once():
    X, y = make_survey(1000).drop(columns="left"), make_survey(1000).left
    once = AutoAECOCClassifier().fit(X, y)
    twice = AutoAECOCClassifier().fit(pd.concat([X, X]), pd.concat([y, y]))
    np.testing.assert_allclose(twice.predict_proba(X), once.predict_proba(X), atol=1e-5)
    assert len(set(once._training.rows.groups)) == 1000  # although some are equal by chance


@pytest.mark.parametrize("n_words", [12, 300])
def test_repeated_texts_are_text_and_are_held_out_together(n_words):
    rng = np.random.default_rng(0)
    words = np.array(["".join(rng.choice(list("abcdefgh"), 6)) for _ in range(3000)])
    texts = np.array([" ".join(rng.choice(words, n_words)) for _ in range(166)])
    labels, which = rng.integers(2, size=166), rng.integers(166, size=1000)
    model = AutoAECOCClassifier().fit(pd.DataFrame({"body": texts[which]}), labels[which])
    assert model.columns_.kind["body"] == "text"
    assert np.mean(model.held_out_proba_.argmax(axis=1) == labels[which]) < 0.65  # it is all noise


def make_visits(n_patients, n_visits):
    """Visits whose label is mostly the patient's own, which no measurement predicts."""
    rng = np.random.default_rng(0)
    patient = np.repeat(rng.permutation(n_patients), n_visits)
    is_ill = (rng.random(n_patients) < 0.5)[patient] ^ (rng.random(len(patient)) < 0.1)
    table = pd.DataFrame(rng.normal(size=(len(patient), 2)), columns=["pulse", "pressure"])
    return table.assign(patient=patient, ill=is_ill)


@pytest.mark.parametrize(
    ("line", "prefix", "shape"),
    [
        ("fit --out model.skops", "P", (150, 8)),
        ("fit --out model.skops", "", (150, 8)),
        ("evaluate --models logistic", "ward ", (30, 30)),
    ],
)
def test_the_command_gives_the_estimate_for_new_patients(command, line, prefix, shape):
    table = make_visits(*shape)
    table.assign(patient=prefix + table.patient.astype(str)).to_csv("visits.csv", index=False)
    name, flags = line.split(" ", 1)
    printed = " ".join(command(f"{name} visits.csv {flags}").split())
    unseen, known = re.search(r"Accuracy is then (\S+), not (\S+)\. ", printed).groups()
    assert float(unseen) < 0.62 < 0.75 < float(known)
    assert "--groups patient" in printed


def test_a_measurement_that_carries_the_result_is_no_subject(command):
    table = make_customers(1000)
    table.assign(left=table.age + table.calls / 5 > 30).to_csv("rows.csv", index=False)
    assert "--groups" not in command("fit rows.csv --out model.skops")


def test_no_leaf_of_a_tree_holds_under_three_patients():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(100), 8)
    X = np.column_stack([rng.normal(size=(100, 3))[patient], rng.normal(size=800)])
    y = (X[:, 0] > 0) ^ (X[:, 1] > 0) ^ (rng.random(100) < 0.1)[patient]
    model = AutoAECOCClassifier().fit(X, y, groups=patient)
    rows = model._training.rows
    (member,) = (one for one in model.compact()._ensemble.members if "trees" in one.names)
    for leaves in member.mean_model.find_leaves(rows.Z, slice(None)):
        assert pd.Series(rows.groups).groupby(leaves).nunique().min() >= 3


def add_emails(table):
    return table.assign(email=[f"person{k}@example.org" for k in range(len(table))])


@pytest.mark.parametrize("relate", [oversample_with_fresh_ids, lambda table: snapshots(table, 4)])
def test_repeating_a_person_does_not_put_them_in_the_file(tmp_path, relate):
    table = relate(add_emails(make_customers(300)))
    model = AutoAECOCClassifier().fit(table.drop(columns="left"), table.left)
    save_model(model.compact(), tmp_path / "model.skops")
    assert b"@example" not in bytes_of(tmp_path / "model.skops")


@pytest.mark.parametrize("model", ["auto", "aecoc"])
def test_what_is_stored_rests_on_three_groups(command, model):
    table = make_visits(300, 3)
    name = table.patient.map(lambda k: "zq" + "".join("abcdefghij"[int(d)] for d in f"{k:03}"))
    notes = "seen with " + name + " on " + np.tile(["monday", "tuesday", "friday"], 300)
    clinic = np.where(table.patient < 150, "northside", "southside")
    table.assign(email=name + "@example.org", notes=notes, clinic=clinic).to_csv(
        "visits.csv", index=False
    )
    command(f"fit visits.csv --target ill --groups patient --model {model} --out model.skops")
    stored = bytes_of("model.skops")
    assert b"northside" in stored
    assert b"@example" not in stored
    assert not any(one.encode() in stored for one in set(name))
