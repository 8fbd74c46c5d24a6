"""The general model's networks, from which a dealer's model starts. They ship beside its graph."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from diamond_pricer.registry.manifest import Support
from diamond_pricer.registry.store import BUNDLED, Registry
from diamond_pricer.stones.fields import Rows
from diamond_training.data.markets import Market
from diamond_training.estimators.estimator import Estimator
from diamond_training.estimators.networks import Network
from diamond_training.estimators.weights import Weights
from diamond_training.graph.features import Inputs, measure
from diamond_training.graph.market_encoding import MarketEncoding, market_encoding

NAME, NETWORKS = "bundled-market", "networks.npz"
# Grades and weight are assumed to move a lab-grown stone's price this much, against a natural one's, until prices say.
_LAB_GROWN_SCALE = 0.35


@dataclass(frozen=True)
class Start:
    """One market's network, with its features by name."""

    market: Market
    support: Support
    fills: dict[str, float]
    features: list[str]
    weights: Weights

    @classmethod
    def of(cls, market: Market, support: Support, network: Estimator) -> "Start":
        assert isinstance(network, Network) and isinstance(network.encoding, MarketEncoding)
        names = [feature.name for feature in network.encoding.features]
        return cls(market, support, network.inputs.fills, names, network.weights)

    def network(self, rows: Rows) -> Network:
        """The same prices, from a network that also takes whatever else these stones give."""
        measures = measure(rows)
        inputs = Inputs(Inputs.fit(measures, "price").fills | self.fills)
        encoding = market_encoding(inputs, measures, is_fancy=self.market.fancy)
        places = {name: place for place, name in enumerate(self.features)}
        # A new feature takes the row of zeros that is added at the end.
        rows_of = [places.get(feature.name, -1) for feature in encoding.features]
        first, linear = (
            np.pad(part, ((0, 1), (0, 0)))[rows_of] for part in (self.weights.layers[0], self.weights.linear)
        )
        return Network(inputs, encoding, Weights([first, *self.weights.layers[1:]], self.weights.biases, linear))

    def for_lab_grown(self) -> "Start":
        layers, scale = self.weights.layers, np.float32(_LAB_GROWN_SCALE)
        weights = Weights([*layers[:-1], scale * layers[-1]], self.weights.biases, scale * self.weights.linear)
        # What a natural hue costs says nothing of a grown one, so no hue is priced until it is seen.
        support = self.support.model_copy(
            update={
                "grades_priced": self.support.grades_priced | {"hue": []},
                "grades": self.support.grades | {"hue": []},
            }
        )
        return Start(self.market._replace(origin="lab-grown"), support, self.fills, self.features, weights)


@dataclass(frozen=True)
class General:
    label: str
    starts: Mapping[Market, Start]

    def start_for(self, market: Market) -> Start:
        return self.starts.get(market) or self.starts[market._replace(origin="natural")].for_lab_grown()


def pack_networks(starts: list[Start]) -> bytes:
    """In the order of the manifest's markets."""
    arrays: dict[str, Any] = {}
    for place, start in enumerate(starts):
        parts = {
            "inputs": [*start.fills],
            "fills": [*start.fills.values()],
            "features": start.features,
            "widths": [len(bias) for bias in start.weights.biases],
            "weights": start.weights.flat(),
        }
        arrays |= {f"{place}/{name}": np.asarray(values) for name, values in parts.items()}
    packed = io.BytesIO()
    np.savez_compressed(packed, allow_pickle=False, **arrays)
    return packed.getvalue()


@cache
def load_general() -> General:
    registry = Registry(BUNDLED)
    ref = registry.resolve(NAME)
    starts = {}
    with np.load(registry.path(ref) / NETWORKS) as arrays:
        for place, support in enumerate(registry.manifest(ref).support):
            names, fills, features, widths, flat = (
                arrays[f"{place}/{name}"] for name in ("inputs", "fills", "features", "widths", "weights")
            )
            # Only the shapes of these random weights are used.
            shape = Weights.random([False] * len(features), widths[:-1], 1, np.random.default_rng(0))
            market = Market.of(support)
            filled = dict(zip(names.tolist(), fills.tolist(), strict=True))
            starts[market] = Start(market, support, filled, features.tolist(), shape.viewing(flat))
    return General(str(ref), starts)
