"""`read_table` and `TableEncoder`, as a program uses them."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import estimator_checks

from aecoc_nb.tables import TableEncoder, read_table

MIXED = pd.DataFrame(
    {
        "site": ["north", None, "south", "north"],
        "count": pd.array([1, None, 3, 8], "Int64"),
        "wet": pd.array([True, False, None, True], "boolean"),
        "zone": pd.Categorical([1, 2, None, 2]),
        "mass": ["1.5", "n/a", " 2", "-999"],
    }
).iloc[[0, 1, 2, 3] * 3]
MIXED["visit"] = np.repeat([0.5, 1.5, 2.5], 4)  # so that no row is a duplicate


@estimator_checks.parametrize_with_checks([TableEncoder(s) for s in ("min-max", "standard", None)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_names_and_output(check):
    check("TableEncoder", TableEncoder())


def test_mixed_columns():
    encoder = TableEncoder(None, missing=[-999]).set_output(transform="pandas")
    assert encoder.fit_transform(MIXED)[:4].to_dict("list") == {
        "count": [1, 3, 3, 8],
        "count_(missing)": [0, 1, 0, 0],
        "wet": [1, 0, 1, 1],
        "wet_(missing)": [0, 0, 1, 0],
        "mass": [1.5, 1.75, 2, 1.75],
        "mass_(missing)": [0, 1, 0, 1],
        "visit": [0.5] * 4,
        "site_(missing)": [0, 1, 0, 0],
        "site_north": [1, 0, 0, 1],
        "site_south": [0, 0, 1, 0],
        "zone_(missing)": [0, 0, 1, 0],
        "zone_1": [1, 0, 0, 0],
        "zone_2": [0, 1, 0, 1],
    }


def test_columns_are_matched_by_name():
    encoder = TableEncoder().fit(MIXED)
    other = MIXED.iloc[[3, 3], ::-1].assign(zone=2.0, extra=[[1], [2]])
    assert_array_equal(encoder.transform(other), encoder.transform(MIXED)[[3, 3]])
    with pytest.raises(ValueError, match="needs: 'wet'"):
        encoder.transform(MIXED.drop(columns="wet"))
    with pytest.warns(UserWarning, match="'count' is a column of numbers.*'many'"):
        with_words = encoder.transform(MIXED.assign(count="many"))
    assert_array_equal(with_words, encoder.transform(MIXED.assign(count=np.nan)))


def test_what_cannot_be_used_is_left_out():
    table = pd.DataFrame(
        {
            "Unnamed: 0": range(12),
            "unit": "kg",
            "tag": [f"t{k}" for k in range(12)],
            "blank": None,
            "mass": np.arange(12) / 2,
        }
    )
    encoder = TableEncoder().fit(table)
    assert list(encoder.left_out_) == list(table)[:4]
    assert_allclose(encoder.transform(table[["mass"]])[:, 0], np.arange(12) / 12)
    with pytest.raises(ValueError, match="No column of X can be used"):
        encoder.fit(table[["tag"]])
    assert list(encoder.get_feature_names_out()) == ["mass"]  # the failed fit changed nothing


def test_rare_categories_are_pooled():
    table = pd.DataFrame({"town": [f"t{k:02}" for k in range(70) for _ in range(k + 1)]})
    one_hot = OneHotEncoder(max_categories=50, sparse_output=False)
    encoder = TableEncoder().fit(table)
    assert_array_equal(encoder.transform(table), one_hot.fit_transform(table))
    unseen = encoder.transform(pd.DataFrame({"town": ["new"]}))[0]
    assert list(encoder.get_feature_names_out()[unseen == 1]) == ["town_(other)"]


def test_saving():
    encoder = TableEncoder("standard").fit(MIXED)
    data = skops.io.dumps(encoder)
    loaded = skops.io.loads(data, trusted=["aecoc_nb.tables.TableEncoder"])
    for copy in (loaded, pickle.loads(pickle.dumps(encoder))):
        assert_array_equal(copy.transform(MIXED), encoder.transform(MIXED))
        assert vars(copy).keys() == vars(encoder).keys()
    state = encoder.__getstate__()
    del state["missing"]
    earlier = TableEncoder.__new__(TableEncoder)
    earlier.__setstate__(state)
    assert earlier.get_params() == encoder.get_params()
    with pytest.raises(ValueError, match="later release"):
        earlier.__setstate__(state | {"_format": 99})


def test_read_table_changes_no_value(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(
        ",code,serial,n,mass,zone,region,seen,spare\n"
        "5,007,9007199254740993,3,1.5,1,NA,19 Mar 2024,x\n"
        "9,010,9007199254740995,4,-999,2,,20 Mar 2024,y\n"
    )
    table = read_table(path, drop="spare", categorical=["zone"], missing=[-999])
    assert list(table.index) == [5, 9]
    assert table.iloc[0].tolist() == ["007", "9007199254740993", 3, 1.5, "1", "NA", "19 Mar 2024"]
    assert list(table.columns[table.iloc[1].isna()]) == ["mass", "region"]
    assert [str(table[name].dtype) for name in ("n", "mass", "zone")] == [
        "int64",
        "float64",
        "category",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"holds '2,5'.*Use decimal=',' \(for 2.5\)\.$"),
        ({"header": 0}, "True, False or None"),
        ({"format": "xml"}, "format must be"),
        ({"thousands": "."}, "different marks"),
        ({"drop": ["z"]}, "no column is named 'z'"),
    ],
)
def test_read_table_names_the_fix(tmp_path, options, message):
    (tmp_path / "t.csv").write_text('x,y\n1,a\n3,b\n"2,5",a\n4,b\n')
    with pytest.raises(ValueError, match=message):
        read_table(str(tmp_path / "t.csv"), **options)
