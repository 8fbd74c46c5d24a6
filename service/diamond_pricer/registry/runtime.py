"""Runs a graph in ONNX Runtime."""

import os

import numpy as np

from diamond_pricer.stones.fields import Rows

# The runtime reads this as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

INPUT, OUTPUT = "stones", "answers"
# Rows in one call: few enough to stay in the processor's cache. A search for neighbours holds a distance to
# every training stone for each row, so it takes far fewer.
_CHUNK, _SEARCH_CHUNK = 1024, 64


class Runtime:
    def __init__(self, graph: bytes, searches_neighbours: bool = False, is_served: bool = False) -> None:
        self._arguments = graph, searches_neighbours, is_served
        options = onnxruntime.SessionOptions()
        # The default pool is sized by the host's cores and spins, whatever a container's quota.
        options.intra_op_num_threads = 1
        self._chunk = _SEARCH_CHUNK if searches_neighbours else _CHUNK
        # The arena saves time, but keeps its peak for good. That is too much for a search, or for training.
        options.enable_cpu_mem_arena = is_served and not searches_neighbours
        options.log_severity_level = 4
        self._run = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"]).run

    def __reduce__(self) -> tuple[type["Runtime"], tuple[bytes, bool, bool]]:
        """So that a loaded model can be sent to another process."""
        return Runtime, self._arguments

    def __call__(self, rows: Rows) -> Rows:
        if not len(rows):
            # Some operators refuse an empty input.
            return self(np.ones((1, rows.shape[1]), np.float32))[:0]
        if len(rows) <= self._chunk:
            answers: Rows = self._run((OUTPUT,), {INPUT: rows})[0]
            return answers
        return np.concatenate([self(rows[start : start + self._chunk]) for start in range(0, len(rows), self._chunk)])
