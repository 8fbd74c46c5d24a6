"""What every algorithm is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Floats, Task
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.features import Inputs

SEED = 0


@dataclass(frozen=True)
class TrainingSet:
    rows: Rows
    # Log price per carat, or the cut's place among the grades seen.
    target: Floats
    seed: int = SEED
    classes: int = 0
    price_cap: float | None = None

    @property
    def task(self) -> Task:
        return "cut" if self.classes else "price"


class Estimator(Protocol):
    """Answers with one column of log price per carat, or a column of log odds for each cut grade."""

    @property
    def inputs(self) -> Inputs: ...

    @property
    def parameters(self) -> dict[str, Any]: ...

    def predict(self, rows: Rows) -> Rows:
        """The answer from the fitted model itself, against which the export is checked."""

    def add_to(self, graph: Graph, inputs: Tensor) -> Tensor: ...


Fit = Callable[[TrainingSet], Estimator]
