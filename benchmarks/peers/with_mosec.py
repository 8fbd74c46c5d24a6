"""mosec, whose front end is Rust. BATCH is the most requests that it gathers into one call."""

import os

from mosec import Runtime, Server, Worker
from pydantic_core import to_json
from stone import Stone, Stones, load_network

BATCH = int(os.environ["BATCH"])


class One(Worker):
    def __init__(self):
        self.prices = load_network()

    def deserialize(self, data):
        return Stone.model_validate_json(data)

    def serialize(self, data):
        return to_json(data)

    def forward(self, data):
        if BATCH == 1:
            return {"price": self.prices([data])[0]}
        return [{"price": price} for price in self.prices(data)]


class Many(One):
    def deserialize(self, data):
        return Stones.model_validate_json(data)

    def forward(self, data):
        return {"results": self.prices(data.stones)}


if __name__ == "__main__":
    server = Server()
    one = Runtime(One, max_batch_size=BATCH, max_wait_time=1)
    server.register_runtime({"/price": [one], "/price/batch": [Runtime(Many)]})
    server.run()
