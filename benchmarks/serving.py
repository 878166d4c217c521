"""What it takes to serve the compact model of telco-churn, in Python and in onnxruntime.

The peer is one CatBoost at its defaults, told which columns are categories. Both are fitted to all
the rows, and everything runs on one thread. A time for one row is the best mean over 200 rows.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import pandas as pd

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb.export import to_onnx
from aecoc_nb.tables import save_model
from benchmarks.common import load_whole, seconds
from benchmarks.peers import text_columns


def onnx_inputs(
    session: onnxruntime.InferenceSession, model: AutoAECOCClassifier, X: pd.DataFrame | np.ndarray
) -> dict[str, np.ndarray]:
    """A table's columns, in the types that the graph takes."""
    table, inputs = pd.DataFrame(X).set_axis(model.columns_.index, axis=1), {}
    for wanted in session.get_inputs():
        column, kind = table[wanted.name], model.columns_.loc[wanted.name, "kind"]
        if wanted.type == "tensor(string)":
            inputs[wanted.name] = (
                column.astype(object).fillna("").astype(str).to_numpy(object)[:, None]
            )
            continue
        if kind.endswith("dates"):
            moments = pd.to_datetime(column, utc=True, dayfirst=kind.startswith("day"))
            column = moments - pd.Timestamp(0, tz="UTC")
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        if kind == "flags" and column.dtype.kind == "O":
            column = column.astype(object).str[0].str.lower().map({"y": 1, "t": 1, "n": 0, "f": 0})
        inputs[wanted.name] = column.to_numpy(float)[:, None]
    return inputs


def microseconds_each(predict: Callable[[object], object], rows: Sequence[object]) -> float:
    return 1e6 * seconds(lambda: [predict(row) for row in rows], budget=1) / len(rows)


def run() -> pd.DataFrame:
    from catboost import CatBoostClassifier

    table, y = load_whole("telco-churn")
    frames = [table[k : k + 1] for k in range(200)]
    ours = AutoAECOCClassifier().fit(table, y).compact()
    graph = to_onnx(ours).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)
    peer = CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
    peer.fit(table, y, cat_features=text_columns(table))
    with TemporaryDirectory() as folder:
        save_model(ours, Path(folder, "ours"))
        peer.save_model(f"{folder}/peer")
        sizes = {name: Path(folder, name).stat().st_size for name in ("ours", "peer")}

    def in_onnx(inputs: dict[str, np.ndarray]) -> object:
        return session.run(None, inputs)

    def in_catboost(rows: object) -> object:
        return peer.predict_proba(rows, thread_count=1)

    as_inputs = [onnx_inputs(session, ours, frame) for frame in frames]
    cases = {
        "Python, a dict": (
            ours.predict_proba,
            table[:200].to_dict("records"),
            table,
            sizes["ours"],
        ),
        "Python, a DataFrame": (ours.predict_proba, frames, table, sizes["ours"]),
        "onnxruntime": (in_onnx, as_inputs, onnx_inputs(session, ours, table), len(graph)),
        "CatBoost, a DataFrame": (in_catboost, frames, table, sizes["peer"]),
        "CatBoost, a list": (
            in_catboost,
            table[:200].to_numpy().tolist(),
            table.to_numpy().tolist(),
            sizes["peer"],
        ),
    }
    return pd.DataFrame(
        {
            "case": case,
            "microseconds": microseconds_each(predict, rows),
            "rows_a_second": 1e6 * len(table) / microseconds_each(predict, [whole]),
            "kilobytes": size / 1000,
        }
        for case, (predict, rows, whole, size) in cases.items()
    )
