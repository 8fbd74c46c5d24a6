"""One worker's shared state: its models, its metrics and its log."""

import asyncio
from collections.abc import Sized
from pathlib import Path

from diamond_pricer.api.settings import Settings
from diamond_pricer.api.telemetry.logs import Log
from diamond_pricer.api.telemetry.metrics import Metrics
from diamond_pricer.errors import DamagedModel, PricerError
from diamond_pricer.files import remove_abandoned_folders
from diamond_pricer.pricing.pricer import Pricer
from diamond_pricer.pricing.served import ServedModel
from diamond_pricer.registry.store import DEFAULT_NAMES, Registry
from diamond_pricer.stones.kinds import Task

_LOOK_EVERY = 0.5


class Service:
    def __init__(self, settings: Settings, scratch: Path, log: Log) -> None:
        """`scratch` is a folder that all workers share, and that lasts as long as they do."""
        remove_abandoned_folders()
        self.settings, self.scratch, self.log = settings, scratch, log
        self.metrics = Metrics(scratch)
        self.pricer = Pricer(Registry.open(settings.models))
        self.ready = True
        self.in_progress = 0
        # The server's: one for each request that it has read, whether or not that has started.
        self.tasks: Sized = ()
        self._failures: dict[str, str] = {}
        self._live: dict[str, str] = {}
        for name in DEFAULT_NAMES:
            self._open_live_or_earlier(name)
        self._note(self.pricer.refresh())

    async def model(self, task: Task, reference: str | None) -> ServedModel:
        await self.load(reference)
        return self.pricer.model(task, reference)

    async def load(self, reference: str | None) -> None:
        if reference and reference not in self.pricer.loaded:
            try:
                await asyncio.to_thread(self._open_live_or_earlier, reference)
            except DamagedModel as error:
                self._count_failure(reference.partition(":")[0], str(error))
                raise

    async def follow_registry(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            try:
                self._note(await asyncio.to_thread(self.pricer.refresh))
            except Exception as error:  # a folder that is away for a moment must not end the watch
                self.log.failure(error)

    def flush_metrics(self) -> None:
        dropped, self.log.dropped = self.log.dropped, 0
        self.metrics.count("dropped", amount=dropped)
        self.metrics.flush(self.pricer.live(), self._failures, self.in_progress)

    def _open_live_or_earlier(self, reference: str) -> None:
        """While a name's live version is damaged, a new worker serves the one that its siblings kept."""
        try:
            self.pricer.open(reference)
        except DamagedModel:
            for ref in [] if ":" in reference else self.pricer.registry.earlier(reference):
                try:
                    self.pricer.open(reference, ref)
                except DamagedModel:
                    continue
                return
            raise

    def _note(self, failures: dict[str, PricerError]) -> None:
        for name, error in failures.items():
            if self._failures.get(name) != str(error):
                self._count_failure(name, str(error))
        self._failures = {name: str(error) for name, error in failures.items()}
        live = {name: model.label for name, model in self.pricer.live().items()}
        for name, label in sorted(live.items() - self._live.items()):
            self.log.write("info", "model_live", {"name": name, "model": label})
            # Started at zero, so that Prometheus sees the first failure as a rise.
            self.metrics.count("load_failures", name, amount=0)
        self._live = live
        self.flush_metrics()

    def _count_failure(self, name: str, message: str) -> None:
        self.metrics.count("load_failures", name)
        self.log.write("error", "model_load_failed", {"name": name, "message": message})
