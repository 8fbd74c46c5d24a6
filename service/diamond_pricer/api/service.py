"""One worker's shared state: its models, its file scorer, its metrics and its log."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from diamond_pricer.api.settings import Settings
from diamond_pricer.api.telemetry.logs import Log
from diamond_pricer.api.telemetry.metrics import Metrics
from diamond_pricer.background import BackgroundProcess
from diamond_pricer.errors import DamagedModel
from diamond_pricer.pricing.pricer import Pricer
from diamond_pricer.pricing.served import ServedModel
from diamond_pricer.registry.model import Model

_REFRESH_SECONDS = 0.5


class Service:
    def __init__(self, settings: Settings, pricer: Pricer, metrics_folder: Path, log: Log) -> None:
        self.settings, self.pricer, self.log = settings, pricer, log
        self.metrics = Metrics(metrics_folder)
        self.ready = True
        self.in_progress = self.files_in_progress = 0
        self.scorer = BackgroundProcess()
        # Called with the live models at the start, and whenever they change.
        self.on_live: Callable[[dict[str, Model]], None] = lambda live: None
        self._failures: dict[str, str] = {}
        self._live: dict[str, ServedModel] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self.refresh()
        refreshing = asyncio.create_task(self._keep_refreshing())
        try:
            yield
        finally:
            refreshing.cancel()
            self.scorer.stop()

    async def load(self, reference: str | None) -> None:
        if reference and reference not in self.pricer.loaded:
            try:
                await asyncio.to_thread(self.pricer.open, reference)
            except DamagedModel as error:
                self._count_failure(reference.partition(":")[0], str(error))
                raise

    async def refresh(self) -> None:
        failures = {name: str(error) for name, error in (await asyncio.to_thread(self.pricer.refresh)).items()}
        for name, message in failures.items() - self._failures.items():
            self._count_failure(name, message)
        live = self.pricer.live()
        if live != self._live:
            self.on_live({name: served.model for name, served in live.items()})
        for name, served in live.items() - self._live.items():
            self.log.write("info", "model_live", {"name": name, "model": served.label})
            # Started at zero, so that Prometheus sees the first failure as a rise.
            self.metrics.count("model_load_failures", name, amount=0)
        self._failures, self._live = failures, live
        self.flush_metrics()

    async def _keep_refreshing(self) -> None:
        while True:
            await asyncio.sleep(_REFRESH_SECONDS)
            try:
                await self.refresh()
            except Exception as error:  # a passing fault, such as a full disk, must not end the loop
                self.log.failure(error)

    def flush_metrics(self) -> None:
        self.metrics.flush(self._live, self._failures, self.in_progress, self.log.dropped)

    def _count_failure(self, name: str, message: str) -> None:
        self.metrics.count("model_load_failures", name)
        self.log.write("error", "model_load_failed", {"name": name, "message": message})
