"""What every peer shares: a stone, checked by pydantic, and a small network that gives one number."""

import os
from typing import Literal

from pydantic import BaseModel, Field

MODELS = os.environ["PEER_MODELS"]
GRADES = {
    "cut": ["Fair", "Good", "Very Good", "Premium", "Ideal"],
    "color": list("JIHGFED"),
    "clarity": ["I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"],
}
RANKS = {name: {grade: rank for rank, grade in enumerate(grades)} for name, grades in GRADES.items()}
CUT, COLOR, CLARITY = RANKS.values()


class Stone(BaseModel):
    carat: float = Field(gt=0, le=10)
    cut: Literal["Fair", "Good", "Very Good", "Premium", "Ideal"]
    color: Literal["D", "E", "F", "G", "H", "I", "J"]
    clarity: Literal["I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"]
    depth: float = Field(ge=40, le=80)
    table: float = Field(ge=40, le=100)
    x: float = Field(ge=0, le=60)
    y: float = Field(ge=0, le=60)
    z: float = Field(ge=0, le=40)


class Stones(BaseModel):
    stones: list[Stone]


def load_network():
    import numpy as np
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(f"{MODELS}/price.onnx", options)

    def prices(stones):
        rows = [
            (s.carat, CUT[s.cut], COLOR[s.color], CLARITY[s.clarity], s.depth, s.table, s.x, s.y, s.z) for s in stones
        ]
        return np.exp(session.run(None, {"X": np.array(rows, np.float32)})[0]).ravel().tolist()

    return prices
