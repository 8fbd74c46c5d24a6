"""BentoML with an async route, and no access log or metrics."""

import bentoml
from stone import Stone, load_network


@bentoml.service(workers=1, metrics={"enabled": False}, logging={"access": {"enabled": False}})
class Pricer:
    def __init__(self):
        self.prices = load_network()

    @bentoml.api(route="/price", input_spec=Stone)
    async def price(self, **fields) -> dict[str, float]:
        return {"price": self.prices([Stone.model_construct(**fields)])[0]}
