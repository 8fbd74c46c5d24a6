"""MLServer with a custom route, which is quicker than its tensor protocol, and inference in the same process."""

import asyncio
import sys

from mlserver import MLModel, MLServer, ModelSettings, Settings
from mlserver.handlers import custom_handler
from stone import Stone, load_network


class Pricer(MLModel):
    async def load(self):
        self.prices = load_network()
        return True

    @custom_handler(rest_path="/price")
    async def price(self, stone: Stone) -> dict[str, float]:
        return {"price": self.prices([stone])[0]}


async def serve(port):
    quiet = {"debug": False, "parallel_workers": 0, "metrics_endpoint": None, "gzip_enabled": False}
    server = MLServer(Settings(host="127.0.0.1", http_port=port, grpc_port=0, **quiet))
    await server.start([ModelSettings(name="pricer", implementation=Pricer)])


if __name__ == "__main__":
    import uvloop

    uvloop.install()
    asyncio.run(serve(int(sys.argv[1])))
