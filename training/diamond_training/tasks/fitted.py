"""What fitting either task yields."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from diamond_pricer.errors import TrainingError
from diamond_pricer.registry.manifest import Support
from diamond_pricer.stones.fields import Rows
from diamond_training.estimators.estimator import Estimator
from diamond_training.graph.features import Inputs

# Told what is about to be done, once for each model fitted.
Progress = Callable[[str], None]


@dataclass(frozen=True)
class Fitted:
    graph: bytes
    outputs: list[str]
    support: list[Support]
    parameters: dict[str, Any]
    metrics: dict[str, Any]
    # The exported graph's answer for every row of the file, from a fold that never saw that stone.
    held_out: Rows


def check_export(estimator: Estimator, inputs: Inputs, rows: Rows) -> None:
    graph, tensor = inputs.start()
    sample = np.ascontiguousarray(rows[:: len(rows) // 2000 + 1])
    gaps = np.abs(graph.runtime(estimator.add_to(graph, tensor))(sample) - estimator.predict(sample)).max(axis=1)
    # Rounding may settle a tie between neighbours the other way, so a rare stone is allowed to differ.
    differing = 1 - np.mean(gaps < 1e-3)
    if differing > 0.02:
        raise TrainingError(f"The exported model disagrees with the fitted one on {differing:.1%} of stones.")
