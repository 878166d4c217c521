"""The ONNX graph of a fitted AutoAECOCClassifier."""

# The graph is built from the model's fitted state, so nothing else in the package knows of ONNX. Each
# function here is the twin of a prediction step in `_tables` or `_auto`, and must change with it. The
# graph works in float64, so that it agrees with Python.
