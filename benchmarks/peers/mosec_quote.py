"""mosec, serving our quote. BATCH is the most requests that it gathers into one call."""

import os

from mosec import Runtime, Server, Worker

BATCH = int(os.environ["BATCH"])


class One(Worker):
    def __init__(self):
        # Imported here, so that only the processes that price load the libraries.
        from our_quote import OurQuote

        self.quotes = OurQuote()

    def deserialize(self, data):
        return data

    def serialize(self, data):
        return data

    def forward(self, data):
        return self.quotes.singles([data])[0] if BATCH == 1 else self.quotes.singles(data)


class Many(One):
    def forward(self, data):
        return self.quotes.batch(data)


if __name__ == "__main__":
    server = Server()
    one = Runtime(One, max_batch_size=BATCH, max_wait_time=1)
    server.register_runtime({"/price": [one], "/price/batch": [Runtime(Many)]})
    server.run()
