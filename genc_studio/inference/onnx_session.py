"""Loading a network into onnxruntime."""

import os
from pathlib import Path
from typing import Any


def onnx_session(graph: bytes | str, weights: Path | None = None) -> Any:
    """`weights` is the folder that a graph given as bytes takes its external data from."""
    # It would store an id for this machine, and report its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(8, os.cpu_count() or 1)
    # Its errors are raised too, and its idle threads would take time from the chat model.
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if weights:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(weights))
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
