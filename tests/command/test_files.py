"""Files as people save them give the clean file's table, or a message with the fix."""

import codecs
import errno
import gzip
import os
import re
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file

from aecoc_nb._command.labelled import read_labelled
from aecoc_nb._persist.writing import write_files
from aecoc_nb._tables import cells
from aecoc_nb._tables.cells import ReadOptions
from aecoc_nb._tables.errors import TableError, format_as_flag
from aecoc_nb._tables.files import read_cells

FRAME = pd.DataFrame(
    {
        "petal length": np.arange(12) / 4 + 0.1,
        "mass": [1200.5, 980.25, np.nan, 1410.0] * 3,
        "site": ["north", "south side"] * 6,
        "kind": ["café", "red, tall", "Лилия"] * 4,
    }
)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)


def saved(**options):
    return FRAME.to_csv(index=False, lineterminator="\n", **options)


def read_as_the_command(path, **options):
    try:
        return read_labelled([path], ReadOptions(**options))
    except TableError as error:
        raise error.use_formatter(format_as_flag) from None


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_as_the_command(path, **options)

    return read


def assert_is_the_frame(table):
    assert table.features.shape == (12, 3)
    assert_allclose(table.features.iloc[:, :2], FRAME.iloc[:, :2])
    assert list(table.features.iloc[:, 2]) == list(FRAME["site"])
    assert [table.classes[k] for k in table.labels] == list(FRAME["kind"])


SAME = {
    "clean": CLEAN,
    "semicolons": saved(sep=";"),
    "tabs": saved(sep="\t"),
    "bars": saved(sep="|"),
    "spaces": saved(sep=" ", na_rep="?"),
    "byte-order mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n") + "  \n",
    "spaces round cells": saved(sep=";").replace(";", " ; "),
    "question marks": saved(na_rep="?"),
    "NA": saved(na_rep="NA"),
    "all quoted": saved(quoting=1),
    "trailing separators": CLEAN.replace("\n", ",\n") + ",,,,\n",
    "trailing separators in the body": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "a stated separator": "sep=;\n" + saved(sep=";"),
    "the header again": CLEAN.replace("\n1.6,", f"\n{HEADER}\n1.6,") + f"\ufeff{HEADER}\n",
    "dashes for units": HEADER + "\n-,-,-,-\n" + BODY,
    "dashes and blanks for units": HEADER + "\n[-],,–,\n" + BODY,
    "exponents": saved(float_format="%.8e"),
    "one accent stored apart": CLEAN.replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_untidy_files_give_the_clean_table(read, content):
    table = read(content)
    assert_is_the_frame(table)
    assert [*table.features, table.target] == list(FRAME)


THOUSANDS = saved(sep=";", decimal=",").replace("1200", "1.200")
AMBIGUOUS = {
    "no header": (BODY, "--no-header", {"header": False}),
    "title": ("Spring survey\n\n" + CLEAN, "--skip-rows 2", {"skip_rows": 2}),
    "padded title": ("Spring survey,,,\n" + CLEAN, "--skip-rows 1", {"skip_rows": 1}),
    "details": ("By,us,today\nRows,12\n" + CLEAN, "--skip-rows 2", {"skip_rows": 2}),
    "group names": ("size,size,place,label\n" + CLEAN, "--skip-rows 1", {"skip_rows": 1}),
    "units": (HEADER + "\ncm,cm,,\n" + BODY, "--header-rows 2", {"header_rows": 2}),
    "one unit": (HEADER + "\ncm,-,-,-\n" + BODY, "--header-rows 2", {"header_rows": 2}),
    "Orange": (HEADER + "\nc,c,d,d\n,,,class\n" + BODY, "--header-rows 3", {"header_rows": 3}),
    "numbers as names": ("400,450,site,kind\n" + BODY, "--header", {"header": True}),
    "decimal commas": (saved(sep=";", decimal=","), "--decimal ,", {"decimal": ","}),
    "thousands": (CLEAN.replace("1200.5", '"1,200.5"'), "--thousands ,", {"thousands": ","}),
    "both marks": (THOUSANDS, "--decimal ,", {"decimal": ",", "thousands": "."}),
    "UTF-16": (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
}


@pytest.mark.parametrize(("content", "flag", "fix"), AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_ambiguous_files_name_a_flag_that_fixes_them(read, content, flag, fix):
    with pytest.raises(ValueError, match=re.escape(flag)):
        read(content)
    assert_is_the_frame(read(content, **fix))


WITH_WORDS = {
    "a word for missing": (saved(na_rep="lost"), "Read as numbers with words: 'mass' (2 features)"),
    "infinity": (saved(na_rep="inf"), "Read as numbers with words: 'mass' (2 features)"),
    "a unit": (
        CLEAN.replace("1410.0", "1410 g").replace("980.25", "980.25g"),
        "with words: 'mass'",
    ),
    "a stray word": (CLEAN.replace(",,", ",ca. 9,", 1), "'ca. 9', in row 4, are read as missing"),
    "a mistyped number": (CLEAN.replace(",,", ",12O4,", 1), "Use --missing 12O4 if"),
}


@pytest.mark.parametrize(("content", "note"), WITH_WORDS.values(), ids=WITH_WORDS)
def test_words_among_numbers_are_read_with_a_note(read, content, note):
    table = read(content)
    assert note in " ".join(table.notes + table.warnings)
    values = table.make_encoder().fit(table.features)._encoding.read(table.features)
    assert_allclose(values["mass"].numbers, FRAME["mass"])


@pytest.mark.parametrize("spelling", ["north.", "ｎｏｒｔｈ", "North."])
def test_a_category_in_another_spelling_is_named(read, spelling):
    warnings = read(CLEAN.replace("north", spelling, 1)).warnings
    assert f"'site' has both '{spelling}' and 'north'" in " ".join(warnings)
    assert "has both" not in " ".join(read(CLEAN.replace("north", "North", 1)).warnings)


def test_tiny_decimals_and_nul(read):
    table = read("p,note,y\n" + "".join(f"0.{'0' * 19}123{k},ab,{k % 2}\n" for k in range(4)))
    assert list(table.features["p"]) == [1.23e-20, 1.231e-20, 1.232e-20, 1.233e-20]
    with pytest.raises(ValueError, match="NULL byte"):
        read(CLEAN.replace("north", "no\0rth"))


REFUSED = {
    "empty": ("", {}, "no rows"),
    "header only": (HEADER, {}, "no rows"),
    "one column": ("a~b\n1~x\n2~y\n", {}, "--sep"),
    "a point under --decimal ,": (THOUSANDS, {"decimal": ","}, "--thousands ."),
    "only thousands in a column": (
        "x;z;y\n" + "9,93;2.741;a\n1,5;3.100;b\n" * 2,
        {"decimal": ","},
        ", --thousands .",
    ),
    "marks that differ by column": (
        "x;z;y\n" + "9,93;2.7;a\n1,5;3.1;b\n" * 2,
        {"decimal": ","},
        "the same marks",
    ),
    "a row with no group": (CLEAN.replace("north", "", 1), {"groups": "site"}, "Row 2 of 'site'"),
    "groups as the target": (
        CLEAN,
        {"groups": "kind", "target": "kind"},
        "--drop, --groups or --time",
    ),
    "two readings": (
        "x;y\n1,200;a\n3,400;b\n5,600;a\n7,800;b",
        {},
        "--thousands , (for 1200) or --decimal , (for 1.2)",
    ),
    "an unquoted comma": (CLEAN.replace('"', "", 2), {}, "Row 3 has more values"),
    "the same, with no header": (BODY.replace('"', "", 2), {"header": False}, "Row 2 has more"),
    "a late long row": (CLEAN + BODY * 5 + "1,2,3,4,5\n", {}, "Row 74 has more values"),
    "an open quote": (CLEAN + '1,2,"north,x\n', {}, "quotes"),
    "two likely targets": ("x,class,label\n1,a,b\n2,c,d\n", {}, "--target"),
    "a continuous target": (CLEAN, {"target": "petal length"}, "looks continuous"),
    "whole measurements": ("x,y\n" + "".join(f"1,{k // 2}\n" for k in range(60)), {}, "continuous"),
    "names as the target": ("x,y\n1,a\n2,b\n3,c\n", {}, "occur once"),
    "one class": ("x,y\n1,a\n2,a\n", {}, "has 1 class"),
    "an unknown target": (CLEAN, {"target": "kinds"}, "Did you mean 'kind'"),
    "a dropped target": (CLEAN, {"target": "kind", "drop": ["4"]}, "both --target and --drop"),
    "nothing left": (CLEAN, {"drop": ["1,2,3"]}, "at least one feature"),
    "nothing varies": ("x,y\n1,a\n1,a\n1,b\n1,b\n", {}, "No feature is left"),
    "LIBSVM as text": ("1 1:0.5 2:1\n2 1:0.2\n", {}, "--format libsvm"),
}


@pytest.mark.parametrize(("content", "options", "message"), REFUSED.values(), ids=REFUSED)
def test_bad_tables_are_refused_with_the_cause(read, content, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        read(content, **options)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.arff", "t.svm", "t.csv.gz", "t.zip"])
def test_damaged_files_are_refused(read, name):
    with pytest.raises(ValueError, match=f"Cannot read {name}"):
        read("not what the name says", name)


def test_limits(read, monkeypatch):
    rng = np.random.default_rng(0)
    sites = {f"site {k}": [f"s{row % 50}" for row in rng.permutation(150)] for k in range(40)}
    wide = pd.DataFrame(sites).assign(
        mass=np.arange(150) / 2, y=["a", "b"] * 75
    )  # 40 × 50 + 1 once encoded
    with pytest.raises(ValueError, match="2,001 features"):
        read(wide.to_csv(index=False))
    with pytest.raises(ValueError, match="20,000,000 cells"):
        read("1 1:1\n2 900000000:1\n", "wide.svm")
    monkeypatch.setattr(cells, "MAX_CELLS", 40)
    with pytest.raises(ValueError, match="more than 40 cells"):
        read(CLEAN)


@pytest.mark.parametrize(("n_columns", "options"), [(7_000, {}), (50_000, {"sep": ","})])
def test_a_wide_table_is_refused_at_once(read, n_columns, options):
    header = ",".join(f"x{k}" for k in range(n_columns)) + ",y\n"
    rows = "".join("0.12345678901234567," * n_columns + f"{label}\n" for label in "ab" * 10)
    started = time.process_time()
    with pytest.raises(ValueError, match=f"{n_columns:,} features.*takes 2,000"):
        read(header + rows, **options)
    assert time.process_time() - started < 10


@pytest.mark.parametrize("sep", "\t;|,")
@pytest.mark.parametrize("later_row", ['3,2",x,b', '3,x,2",b', '3",x,x,b'])
def test_stray_quotes_never_fuse_rows(read, sep, later_row):
    content = f'n,size,note,y\n1,"wide,x,a\n2,low,x,a\n\n{later_row}\n4,low,x,b\n'
    with pytest.raises(ValueError, match=r"[Rr]ow 2 .*(quotes|give --sep)"):
        read(content.replace(",", sep))


def test_a_value_may_run_over_lines(read):
    for value, options in [("so, so\nwell, yes", {}), ("1,2\n3,4", {"sep": ","})]:
        table = read("note,y\n" + f'"{value}",a\nplain,b\n' * 2, **options)
        assert list(table.features["note"]) == [value.replace("\n", " "), "plain"] * 2


LETTERS = {
    "e-mails": "Hello,\n\n{0}, {1}.\nThanks,\nAl",
    "a greeting": "Hi,\n{0} {1}",
    "longer than the sample": '{0} "and" {1}; so\n' * 70,
    "pasted tables": "{0}\tx\ty\n{1}|1|2\nthe end",
    "an address": "{0}, {1}\nLondon",
}


@pytest.mark.parametrize("sep", ",;\t")
@pytest.mark.parametrize("letter", LETTERS.values(), ids=LETTERS)
def test_quoted_line_breaks_are_read(tmp_path, letter, sep):
    rng = np.random.default_rng(0)
    words = ["please", "send", "my", "refund", "it", "broke", "again"]
    phrases = [" ".join(rng.choice(words, rng.integers(2, 9))) for _ in range(80)]
    texts = [letter.format(*phrases[k : k + 2]) for k in range(0, 80, 2)]
    texts[7] = "1,2\n3,4"
    frame = pd.DataFrame({"the body": texts, "y": ["a", "b"] * 20})
    frame.to_csv(tmp_path / "t.csv", index=False, sep=sep)
    found = read_cells(tmp_path / "t.csv", ReadOptions())
    assert found.to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize("header", ["x,x,x.1,y", "x, x ,x,y", "x,y,y,z", "column 2,,z,y"])
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_repeated_headings_are_numbered(tmp_path, header, name):
    frame = FRAME.set_axis(header.split(","), axis=1)
    (frame.to_csv if name == "t.csv" else frame.to_excel)(tmp_path / name, index=False)
    table = read_as_the_command(tmp_path / name)
    assert_is_the_frame(table)
    assert "Repeated headings are numbered: column" in " ".join(table.warnings)
    second = table.columns[1]
    assert second not in read_as_the_command(tmp_path / name, drop=[second]).features


@pytest.mark.parametrize("tried", ["utf-8-sig", "cp1252", "ascii"])
@pytest.mark.parametrize(
    ("word", "encoding"),
    [("ťava", "cp1250"), ("、東京", "cp932"), ("façade", "mac-roman"), ("老", "utf-16")],
)
def test_every_suggested_encoding_can_read_the_file(read, word, encoding, tried):
    content = ("x,y\n" + f"1,{word}\n2,b\n" * 2).encode(encoding)
    with pytest.raises(ValueError, match=f"--encoding {encoding}") as caught:
        read(content, encoding=tried)
    for suggested in re.findall(r"--encoding (\S+)", str(caught.value)):
        assert len(read(content, encoding=suggested).labels) == 4


def test_a_row_of_data_may_equal_names_that_are_numbers(read):
    assert len(read("0,1\n0,1\n0,1\n5,2\n6,2\n", header=True).labels) == 4


def test_compressed_text(read):
    assert_is_the_frame(read(gzip.compress(saved(sep="\t").encode()), "table.TSV.gz"))


@pytest.mark.parametrize(
    "extension", ["gz", "BZ2", "xz", "zip", "tar", "tar.gz", "tar.bz2", "tar.xz"]
)
def test_every_compression_that_pandas_writes_is_read(tmp_path, extension):
    path = tmp_path / f"table.csv.{extension}"
    FRAME.to_csv(path, index=False, encoding="utf-16-le", lineterminator="\r")
    assert_is_the_frame(read_as_the_command(path, encoding="utf-16-le"))


@pytest.mark.parametrize("names", [[], ["a.csv", "b.csv"]])
def test_an_archive_must_hold_one_file(tmp_path, names):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    with pytest.raises(ValueError, match=r"Cannot read t\.zip .* exactly one file"):
        read_as_the_command(tmp_path / "t.zip")


def test_excel(tmp_path):
    path = tmp_path / "table.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["see the next sheet"]}).to_excel(book, index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=1, startcol=1)
    with pytest.raises(ValueError, match="--sheet"):
        read_as_the_command(path)
    assert_is_the_frame(read_labelled([path], ReadOptions(sheet="Data")))
    assert_is_the_frame(read_labelled([path], ReadOptions(sheet="Data", decimal=",")))


def test_parquet_keeps_its_types(read):
    assert_is_the_frame(read(FRAME.to_parquet(), "table.parquet"))
    typed = FRAME.assign(
        count=pd.array([1, None, 3] * 4, "Int64"),
        wet=pd.array([True, False, None] * 4, "boolean"),
        plot=pd.Categorical(["1", "2", None] * 4),
        day=pd.date_range("2024-01-01", periods=12),
    )
    table = read(typed.to_parquet(), "table.parquet", target="kind")
    assert_array_equal(table.features["count"][:3], [1, np.nan, 3])
    assert_array_equal(table.features["wet"][:3], [1, 0, np.nan])
    assert list(table.features["plot"][:3]) == ["1", "2", ""]
    assert list(table.features["day"]) == list(typed["day"])


def test_arff_with_quotes_and_accents(read):
    head = """% A comment
@relation flowers
@attribute 'petal length' numeric
@attribute mass real
@attribute site {north,'south side'}
@attribute kind {café,'red, tall',Лилия}
@DATA
"""
    body = BODY.replace('"', "'").replace("south side", "'south side'").replace(",,", ",?,")
    assert_is_the_frame(read(head + body, "table.arff"))


ARFF = r"""@relation test
@attribute "a 1" integer
@attribute	date date
@attribute seen date "dd MMM yyyy"
@attribute remark string
@attribute band {'\'(-inf-5]\'', 'o\'k'}
@attribute class {p , q}
@data
1.5, 2024-03-19T10:00:00, '19 Mar 2024', 'so, so', '\'(-inf-5]\'', p
?, 2024-03-20T10:00:00, '20 Mar 2024', fine, 'o\'k', q
{1 2024-03-21T10:00:00, 2 '21 Mar 2024', 3 fine}
{0 4, 1 ?, 2 ?, 3 fine, 4 'o\'k', 5 q}
"""


@pytest.mark.parametrize("name", ["t.arff", "t.arff.gz"])
def test_arff_with_escapes_dates_strings_and_sparse_rows(read, name):
    table = read(gzip.compress(ARFF.encode()) if name.endswith("gz") else ARFF, name)
    assert list(table.features) == ["a 1", "date", "seen", "remark", "band"]
    assert_array_equal(table.features["a 1"], [1.5, np.nan, 0, 4])
    assert list(table.features["remark"]) == ["so, so", "fine", "fine", "fine"]
    assert list(table.features["band"]) == ["'(-inf-5]'", "o'k"] * 2
    assert (table.classes, list(table.labels)) == (["p", "q"], [0, 1, 0, 1])
    assert list(table.features["seen"].dt.day[:3]) == [19, 20, 21]


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("1,?,?,'5%',?,p,q", "does not have one value for each"),
        ("1,?,?,x,p", "does not have one value for each"),
        ("1,?,?,x,?,r", "has a value that its attribute does not list"),
        ("one,?,?,x,?,p", "has a word in place of a number"),
    ],
)
def test_a_bad_row_of_arff_is_refused_with_its_line(read, row, fault):
    with pytest.raises(ValueError, match=f"line 13 {fault}"):
        read(ARFF + row + "\n", "t.arff")


def test_arff_with_tabs_comments_and_weights(read):
    table = read(
        "@relation\tt % its name\n@attribute\tx\tnumeric % in cm\n@attribute y {'5 %',\tb}\n@data\n"
        "1\t'5 %'\n2,\tb % checked\n3, '5 %', {5}\n{0\t4, 1 b}, {0.5} % both\n",
        "t.arff",
    )
    assert list(table.features["x"]) == [1, 2, 3, 4]
    assert [table.classes[k] for k in table.labels] == ["5 %", "b"] * 2
    assert "The file's row weights are not used." in table.warnings


def test_keel(read):
    head = (
        "@relation k\n@attribute x real [0.0, 9.5]\n@attribute n integer[1,3]\n@attribute y{a, b}\n"
    )
    content = head + "@inputs x, n\n@outputs y\n@data\n" + "0.5, 1, a\n9.5, 3, b\n" * 2
    with pytest.raises(ValueError, match="--format arff"):
        read(content, "t.dat")
    assert_array_equal(read(content, "t.dat", format="arff").features[:2], [[0.5, 1], [9.5, 3]])


def test_a_folder_of_parquet_files(tmp_path):
    FRAME[:5].to_parquet(tmp_path / "part-0.parquet")
    FRAME[5:].to_parquet(tmp_path / "part-1.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert_is_the_frame(read_labelled([tmp_path], ReadOptions()))
    FRAME.to_parquet(tmp_path / "by kind", partition_cols=["kind"])
    table = read_labelled([tmp_path / "by kind"], ReadOptions())
    found = table.features.assign(kind=np.array(table.classes)[table.labels])
    assert list(found.sort_values("petal length")["kind"]) == list(FRAME["kind"])


def test_a_parquet_index_is_a_column_once(read):
    assert_is_the_frame(read(FRAME.set_index("site", drop=False).to_parquet(), "t.parquet"))
    assert_is_the_frame(read(FRAME.set_index("petal length").to_parquet(), "t.parquet"))


def test_libsvm(tmp_path):
    X, y = np.array([[0, 1.5], [2, 0], [3, 1], [0, 4]]), [-1, 1, -1, 1]
    dump_svmlight_file(X, y, str(tmp_path / "table"), zero_based=False)
    table = read_labelled([tmp_path / "table"], ReadOptions(format="libsvm"))
    assert_array_equal(table.features, X)
    assert (table.classes, list(table.labels)) == (["-1", "1"], [0, 1, 0, 1])


def test_a_missing_reader_is_named(read, monkeypatch):
    content = FRAME.to_parquet()
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ValueError, match="pip install pyarrow"):
        read(content, "table.parquet")
    monkeypatch.setitem(sys.modules, "zstandard", None)
    with pytest.raises(ValueError, match="pip install zstandard"):
        read(CLEAN, "table.csv.zst")


INDEXES = {
    "pandas": range(12),
    "R": range(1, 13),
    "shuffled and filtered": [40, 3, 17, 8, 99, 0, 21, 5, 64, 12, 30, 7],
    "two tables joined": [*range(6), *range(6)],
    "text": [f"plant {k}" for k in range(12)],
}


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_an_unnamed_index_is_left_out(read, index):
    table = read(FRAME.set_axis(index).to_csv())
    assert_is_the_frame(table)
    assert table.notes[-1].startswith("Left out 'column 1'")
    assert list(table.ids) == ["column 1"]


def test_a_first_column_of_measurements_stays(read):
    ages = FRAME.set_axis(INDEXES["shuffled and filtered"])
    assert "column 1" in read(ages.to_csv(header=False), header=False).features
    assert "column 1" in read(FRAME.set_index("petal length").rename_axis(None).to_csv()).features


@pytest.mark.parametrize(
    ("ids", "advice"),
    [
        (np.arange(12) // 3, "--groups id"),
        (list("pqr") * 4, "--groups id"),
    ],
)
def test_a_subjects_id_stays_with_a_warning(read, ids, advice):
    table = read(FRAME.assign(id=ids).to_csv(index=False), target="kind")
    assert "id" in table.features
    assert advice in table.warnings[-1]


TICKETS = ["113803", "PC 17599", "373450", "A/5 21171", "330877", "17463"]
DAYS = pd.date_range("2024-03-19", periods=3).repeat(4)
NOT_NUMBERS = {
    "levels": (["30 s", "15 min", "30 min"] * 4, "Read as categories"),
    "codes that repeat": (TICKETS * 2, "Read as categories"),
    "codes": ([f"{code}{k}" for k in (1, 2) for code in TICKETS], "Left out 'x': it looks like"),
    "age bands": (["10-19", "20-29", "30-39"] * 4, "'x' (3 features)"),
    "months": (["March", "May"] * 6, "'x' (2 features)"),
    **{
        style: (DAYS.strftime(style), "dates: 'x'")
        for style in [
            "%d %b %Y",
            "%B %d, %Y",
            "%d-%b-%y",
            "%d.%m.%Y",
            "%m/%d/%y",
            "%Y-%m-%dT%H:%MZ",
        ]
    },
}


@pytest.mark.parametrize(("cells", "note"), NOT_NUMBERS.values(), ids=NOT_NUMBERS)
def test_digits_that_are_not_numbers(read, cells, note):
    table = read(FRAME.assign(x=cells).to_csv(index=False), target="kind")
    assert note in " ".join(table.notes)
    if note.startswith("dates"):
        assert list(table.features["x"].dt.tz_localize(None)) == list(DAYS)
    elif not note.startswith("Left out"):
        assert list(table.features["x"]) == list(cells)


def test_rows_left_out_are_reported(read):
    table = read(CLEAN + "1,2,north,\n1,2,north,?\n3,4,north,lonely\n")
    assert_is_the_frame(table)
    assert "Left out 2 rows with no label: 14, 15." in table.notes
    assert "Left out classes with a single row: 'lonely'." in table.notes


def test_labels_keep_their_spelling(read):
    labels = ["=1+1", "$x$", "_other", "NA", "None", "007", "7", "a", "A"]
    table = read("x,y\n" + "".join(f"{k / 2},{label}\n" for k, label in enumerate(labels * 2)))
    assert [table.classes[k] for k in table.labels] == labels * 2
    assert "both 'a' and 'A'" in table.warnings[0]
    assert "--missing NA" in table.warnings[1]


def test_numbers_as_categories_and_as_missing_values(read):
    content = "zone,depth,grade\n1,-999,0.5\n2,3,0.5\n1,4,1.5\n2,-999.0,1.5\n1,5,1.5\n"
    table = read(content, categorical=["zone", "GRADE"], missing=["-999"])
    assert list(table.features["zone"]) == ["1", "2", "1", "2", "1"]
    assert_array_equal(table.features["depth"], [np.nan, 3, 4, np.nan, 5])
    assert table.classes == ["0.5", "1.5"]


@pytest.mark.skipif("AECOC_DATA_DIR" not in os.environ, reason="needs the public data sets")
@pytest.mark.parametrize(
    ("name", "shape", "n_classes", "n_missing"),
    [
        ("iris.data", (150, 4), 3, 0),
        ("ecoli.data", (336, 7), 8, 0),
        ("dermatology.data", (366, 34), 6, 8),
        ("glass.arff", (214, 9), 6, 0),
        ("wine.scale", (178, 13), 3, 0),
    ],
)
def test_publishers_own_files(name, shape, n_classes, n_missing):
    path = Path(os.environ["AECOC_DATA_DIR"], "raw", name)
    if not path.exists():
        pytest.skip("needs the raw files")
    table = read_labelled([path], ReadOptions(header=False if name.endswith(".data") else None))
    assert (table.features.shape, len(table.classes)) == (shape, n_classes)
    assert table.features.isna().to_numpy().sum() == n_missing


@pytest.mark.skipif("AECOC_DATA_DIR" not in os.environ, reason="needs the public data sets")
@pytest.mark.parametrize(
    ("name", "flag", "options", "shape", "n_classes"),
    [
        ("cleveland.dat", "--format arff", {"format": "arff"}, (297, 13), 5),
        ("zoo.tab", "--header-rows 3", {"header_rows": 3}, (101, 16), 7),
        ("exercise.csv", None, {"groups": "id"}, (90, 3), 3),
        ("sparseDataSet-test.arff", None, {}, (61, None), 2),
    ],
)
def test_other_programs_files(name, flag, options, shape, n_classes):
    path = Path(os.environ["AECOC_DATA_DIR"], "more_raw", name)
    if not path.exists():
        pytest.skip("needs the raw files")
    if flag:
        with pytest.raises(ValueError, match=flag):
            read_as_the_command(path)
    table = read_labelled([path], ReadOptions(**options))
    assert (len(table.labels), len(table.classes)) == (shape[0], n_classes)
    assert shape[1] in (None, table.features.shape[1])


def test_a_full_disk_names_the_users_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def unreadable():
        yield b"part"
        raise OSError(errno.EIO, "Input/output error", "input.csv")

    with pytest.raises(OSError, match=r"input\.csv"):
        write_files({tmp_path / "p.csv": unreadable()})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*p\.csv") as caught:
        write_files({tmp_path / "p.csv": [b"part"]})
    assert caught.value.filename == str(tmp_path / "p.csv")
    assert list(tmp_path.iterdir()) == []
