"""The ONNX graph of a fitted AutoAECOCClassifier."""
