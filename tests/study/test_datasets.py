"""The loader, on files and on a stand-in for OpenML. Nothing here opens a socket."""

import gzip
import hashlib
import json
import os
import re
import socket
from email.message import Message
from io import BytesIO
from urllib.error import HTTPError, URLError
from urllib.parse import urlparse
from urllib.response import addinfourl

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from aecoc_nb.datasets import _DatasetLoader, list_datasets, load_dataset

REAL_DATA = os.environ.get("AECOC_DATA_DIR")
DATASETS = list_datasets()


def make_table(name, rows=None):
    """Make a random table of the named data set's shape."""
    rows, entry = rows or DATASETS.rows[name], DATASETS.loc[name]
    values = np.random.default_rng(0).integers(0, 12, (rows, entry.features))
    table = pd.DataFrame(values).add_prefix("x")
    return table.assign(label=[f"c{i % entry.classes}" for i in range(rows)])


class FakeOpenML:
    """A replacement for `urlopen` that serves the four documents that `fetch_openml` asks for."""

    def __init__(self):
        self.documents, self.requests, self.online = {}, [], True

    def publish(self, name, table, nominal=()):
        number, nominal = DATASETS.openml_id[name], {"label", *nominal}
        lines, features = [f"@relation {name}"], []
        for column in table:
            values = ",".join(map(str, table[column].dropna().unique()))
            lines.append(f"@attribute {column} {f'{{{values}}}' if column in nominal else 'real'}")
            features.append(
                {
                    "name": column,
                    "data_type": "nominal" if column in nominal else "numeric",
                    "is_target": str(column == "label").lower(),
                    "is_ignore": "false",
                    "is_row_identifier": "false",
                    "number_of_missing_values": str(table[column].isna().sum()),
                }
            )
        rows = table.to_csv(header=False, index=False, na_rep="?")
        arff = "\n".join([*lines, "@data", rows]).encode()
        description = {
            "status": "active",
            "format": "ARFF",
            "description": "Made up.",
            "url": f"https://stand-in.invalid/data/v1/download/{number}",
            "file_id": str(number),  # older scikit-learn builds the same path from this
            "md5_checksum": hashlib.md5(arff).hexdigest(),
        }
        qualities = [{"name": "NumberOfInstances", "value": len(table)}]
        self.documents[f"/data/v1/download/{number}"] = arff
        for path, answer in {
            "": {"data_set_description": description},
            "features/": {"data_features": {"feature": features}},
            "qualities/": {"data_qualities": {"quality": qualities}},
        }.items():
            self.documents[f"/api/v1/json/data/{path}{number}"] = json.dumps(answer).encode()

    def __call__(self, request):
        url = request.full_url
        self.requests.append(url)
        assert socket.getdefaulttimeout(), "a silent firewall would hang this request"
        if not self.online:
            raise URLError("no route")
        if urlparse(url).path not in self.documents:
            raise HTTPError(url, 412, "Unknown dataset", Message(), BytesIO())
        return addinfourl(BytesIO(self.documents[urlparse(url).path]), Message(), url)


@pytest.fixture(autouse=True)
def openml(monkeypatch, tmp_path):
    fake = FakeOpenML()
    monkeypatch.setattr("sklearn.datasets._openml.urlopen", fake)
    monkeypatch.setattr("sklearn.datasets._openml.time.sleep", lambda seconds: None)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "cache"))
    monkeypatch.delenv("AECOC_DATA_DIR", raising=False)
    return fake


@pytest.mark.skipif(not REAL_DATA, reason="needs AECOC_DATA_DIR")
@pytest.mark.parametrize("name", DATASETS.index)
def test_real_files(name):
    bunch = load_dataset(name, REAL_DATA)
    assert bunch.source == "file"
    assert np.isnan(bunch.data).sum() == (8 if name == "dermatology" else 0)


@pytest.mark.parametrize(("name", "first_label"), [("iris", "Iris-setosa"), ("wine", "1")])
def test_bundled_datasets_are_the_same_from_any_machine(name, first_label, openml, tmp_path):
    openml.publish(name, make_table(name))
    online = load_dataset(name)
    openml.online = False
    for folder in (None, tmp_path, REAL_DATA):
        other = load_dataset(name, folder)
        assert_array_equal(other.data, online.data)
        assert_array_equal(other.target, online.target)
        assert other.feature_names == online.feature_names
    assert online.target[0] == first_label
    assert not openml.requests


def test_argument_wins_over_the_environment(tmp_path, monkeypatch, openml):
    table = make_table("glass")
    for folder, shift in [("variable", 0), ("argument", 1)]:
        (tmp_path / folder).mkdir()
        table.assign(x0=shift).to_csv(tmp_path / folder / "glass.csv.gz", index=False)
    monkeypatch.setenv("AECOC_DATA_DIR", str(tmp_path / "variable"))
    assert load_dataset("glass").data[0, 0] == 0
    X, y = load_dataset("glass", tmp_path / "argument", return_X_y=True)
    assert X[0, 0] == 1
    assert_array_equal(y, table.label)
    assert not openml.requests


def test_a_spreadsheet_export_reads_the_same(tmp_path):
    table, path = make_table("glass"), tmp_path / "glass.csv.gz"
    table.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n", quoting=1)
    bunch = load_dataset("glass", tmp_path)
    assert_array_equal(bunch.data, table.iloc[:, :-1])
    assert bunch.feature_names[0] == "x0"


def gzip_csv(table, **options):
    return gzip.compress(table.to_csv(**{"index": False} | options).encode())


GLASS = make_table("glass")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip_csv(GLASS, header=False), "213 rows.*glass has 214 rows"),
        (gzip_csv(GLASS, index=True), "10 features"),
        (gzip_csv(GLASS.replace("c5", "c4")), "5 classes"),
        (gzip_csv(GLASS.assign(label=[None, *GLASS.label[1:]])), "labels are missing"),
        (gzip_csv(GLASS.assign(x3="high")), "'high'"),
        (gzip_csv(GLASS.assign(x3=np.inf)), "infinite"),
        (gzip_csv(GLASS)[:500], "ended before"),
        (b"x0,label\n", "Not a gzipped file"),
        (b"", "No columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_never_replaced(tmp_path, openml, content, message):
    (tmp_path / "glass.csv.gz").write_bytes(content)
    with pytest.raises(ValueError, match=f"glass.csv.gz cannot be used.*{message}.*UCI set 42"):
        load_dataset("glass", tmp_path)
    assert not openml.requests


def test_bad_name_and_bad_folder(tmp_path):
    with pytest.raises(ValueError, match="one of 'dermatology'"):
        load_dataset("irs")
    with pytest.raises(ValueError, match="is not a folder"):
        load_dataset("iris", tmp_path / "absent")


def test_openml_categories_and_missing_values_become_numbers(openml):
    table = make_table("dermatology").astype({"x33": float})
    table.loc[3, "x33"] = np.nan
    openml.publish("dermatology", table, nominal=table.columns[:33])
    bunch = load_dataset("dermatology")
    assert bunch.source == "OpenML"
    assert_allclose(bunch.data, table.iloc[:, :-1])
    assert_array_equal(bunch.target, table.label)
    assert socket.getdefaulttimeout() is None


def test_openml_vowel_loses_its_speaker_columns(openml):
    table = make_table("vowel")
    speakers = pd.DataFrame({"speaker": "A", "sex": "F"}, index=table.index)
    openml.publish("vowel", speakers.join(table), nominal=speakers.columns)
    assert_array_equal(load_dataset("vowel").data, table.iloc[:, :-1])


def test_an_unavailable_dataset_does_not_stop_the_rest(openml, tmp_path):
    openml.publish("glass", make_table("glass", rows=200))
    openml.publish("satimage", make_table("satimage", rows=6430))
    make_table("thyroid").to_csv(tmp_path / "thyroid.csv.gz", index=False)
    names = ["ecoli", "glass", "waveform21", "satimage", "thyroid"]
    loaded, missing = _DatasetLoader(tmp_path).load_all(names)
    assert [(name, bunch.source) for name, bunch in loaded.items()] == [
        ("satimage", "OpenML"),
        ("thyroid", "file"),
    ]
    assert "not found" in missing["ecoli"]
    assert "200 rows" in missing["glass"]
    assert "no known copy" in missing["waveform21"]
    for name, why in missing.items():
        with pytest.raises(ValueError, match=f"{re.escape(why)}. Save {name}.csv.gz"):
            load_dataset(name, tmp_path)


def test_offline_asks_once_then_uses_the_cache_and_the_bundled_datasets(openml):
    openml.publish("yeast", make_table("yeast"))
    load_dataset("yeast")
    openml.online, openml.requests = False, []
    loaded, missing = _DatasetLoader(None).load_all(DATASETS.index)
    assert len(set(openml.requests)) == 1
    assert {name: bunch.source for name, bunch in loaded.items()} == {
        "iris": "scikit-learn",
        "wine": "scikit-learn",
        "digits": "scikit-learn",
        "yeast": "OpenML",
    }
    assert len(missing) == 15
    assert "cannot be reached" in missing["optdigits"]
