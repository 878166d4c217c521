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
from benchmarks.common import load_whole_table, time_best_run
from benchmarks.peers import list_text_columns


def make_onnx_inputs(
    session: onnxruntime.InferenceSession, model: AutoAECOCClassifier, X: pd.DataFrame | np.ndarray
) -> dict[str, np.ndarray]:
    """Convert a table's columns to the named, typed arrays that a model's ONNX graph takes."""
    table, inputs = pd.DataFrame(X).set_axis(model.columns_.index, axis=1), {}
    for graph_input in session.get_inputs():
        column, kind = table[graph_input.name], model.columns_.loc[graph_input.name, "kind"]
        if graph_input.type == "tensor(string)":
            inputs[graph_input.name] = (
                column.astype(object).fillna("").astype(str).to_numpy(object)[:, None]
            )
            continue
        if kind.endswith("dates"):
            timestamps = pd.to_datetime(column, utc=True, dayfirst=kind.startswith("day"))
            column = timestamps - pd.Timestamp(0, tz="UTC")
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        if kind == "flags" and column.dtype.kind == "O":
            column = column.astype(object).str[0].str.lower().map({"y": 1, "t": 1, "n": 0, "f": 0})
        inputs[graph_input.name] = column.to_numpy(float)[:, None]
    return inputs


def time_per_call(predict: Callable[[object], object], rows: Sequence[object]) -> float:
    """Return the mean microseconds that a predict function takes on each of some inputs."""
    return 1e6 * time_best_run(lambda: [predict(row) for row in rows], budget=1) / len(rows)


def run() -> pd.DataFrame:
    """Measure the latency, throughput and size of the compact model and of CatBoost."""
    from catboost import CatBoostClassifier

    table, y = load_whole_table("telco-churn")
    frames = [table[k : k + 1] for k in range(200)]
    ours = AutoAECOCClassifier().fit(table, y).compact()
    graph = to_onnx(ours).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)
    peer = CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
    peer.fit(table, y, cat_features=list_text_columns(table))
    with TemporaryDirectory() as folder:
        save_model(ours, Path(folder, "ours"))
        peer.save_model(f"{folder}/peer")
        sizes = {name: Path(folder, name).stat().st_size for name in ("ours", "peer")}

    def predict_onnx(inputs: dict[str, np.ndarray]) -> object:
        return session.run(None, inputs)

    def predict_catboost(rows: object) -> object:
        return peer.predict_proba(rows, thread_count=1)

    onnx_rows = [make_onnx_inputs(session, ours, frame) for frame in frames]
    cases = {
        "Python, a dict": (
            ours.predict_proba,
            table[:200].to_dict("records"),
            table,
            sizes["ours"],
        ),
        "Python, a DataFrame": (ours.predict_proba, frames, table, sizes["ours"]),
        "onnxruntime": (
            predict_onnx,
            onnx_rows,
            make_onnx_inputs(session, ours, table),
            len(graph),
        ),
        "CatBoost, a DataFrame": (predict_catboost, frames, table, sizes["peer"]),
        "CatBoost, a list": (
            predict_catboost,
            table[:200].to_numpy().tolist(),
            table.to_numpy().tolist(),
            sizes["peer"],
        ),
    }
    return pd.DataFrame(
        {
            "case": case,
            "microseconds": time_per_call(predict, rows),
            "rows_a_second": 1e6 * len(table) / time_per_call(predict, [whole]),
            "kilobytes": size / 1000,
        }
        for case, (predict, rows, whole, size) in cases.items()
    )
