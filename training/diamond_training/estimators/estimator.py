"""What every algorithm is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from diamond_pricer.stones.fields import Rows
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.features import Floats, Inputs


@dataclass(frozen=True)
class Lesson:
    rows: Rows
    # Log price per carat, or the cut's place among the grades seen.
    target: Floats
    inputs: Inputs
    seed: int
    classes: int = 0
    price_cap: float | None = None


class Estimator(Protocol):
    """Answers with one column of log price per carat, or a column of log odds for each cut grade."""

    @property
    def parameters(self) -> dict[str, Any]: ...

    def predict(self, rows: Rows) -> Rows:
        """The answer from the fitted model itself, against which the export is checked."""

    def add_to(self, graph: Graph, inputs: Tensor) -> Tensor: ...


Fit = Callable[[Lesson], Estimator]
