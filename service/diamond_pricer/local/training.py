"""One training at a time. Its model stays in memory until the user chooses to use it."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from diamond_pricer.api.problems import RequestError
from diamond_pricer.api.service import Service
from diamond_pricer.background import run_in_new_process
from diamond_pricer.errors import PricerError, StockFileError
from diamond_pricer.files import temporary_folder
from diamond_pricer.local.report import Report, Trained
from diamond_pricer.local.upload import Upload
from diamond_pricer.registry.store import Ref


class TrainingStatus(TypedDict):
    """`progress` runs from 0 to 1, and is null while the files are read. `saved_as` is set once the model is used."""

    state: Literal["none", "running", "failed", "finished"]
    progress: NotRequired[float | None]
    failure: NotRequired[str]
    report: NotRequired[Report]
    saved_as: NotRequired[str | None]


class Training:
    def __init__(self, service: Service, upload: Upload) -> None:
        self._service = service
        self._progress_file: Path | None = None
        self._saved_as: Ref | None = None
        self._saving = asyncio.Lock()
        self._task = asyncio.create_task(self._run(upload))

    def status(self) -> TrainingStatus:
        if not self._task.done():
            return TrainingStatus(state="running", progress=self._progress())
        outcome = self._task.result()
        if isinstance(outcome, str):
            return TrainingStatus(state="failed", failure=outcome)
        saved_as = str(self._saved_as) if self._saved_as else None
        return TrainingStatus(state="finished", report=outcome.report, saved_as=saved_as)

    def trained(self) -> Trained:
        outcome = self._task.result() if self._task.done() else None
        if not isinstance(outcome, Trained):
            raise not_finished()
        return outcome

    async def save(self) -> Ref:
        """However often it is asked, the model becomes one version."""
        trained, registry = self.trained(), self._service.pricer.registry
        async with self._saving:
            self._saved_as = self._saved_as or await asyncio.to_thread(registry.add, trained.manifest, trained.files)
            return self._saved_as

    async def cancel(self) -> None:
        """Returns once the process has gone, and its files with it."""
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(self, upload: Upload) -> Trained | str:
        """The model, or why there is none."""
        try:
            with temporary_folder() as folder:
                self._progress_file = folder / "progress"
                job = partial(_train, upload, self._service.pricer.registry.folder, self._progress_file)
                return await run_in_new_process(job)
        except StockFileError as error:
            return error.cause
        except PricerError as error:
            return str(error)
        except ModuleNotFoundError as error:
            return f'Training needs the train extra ({error.name} is missing). Install it: pip install ".[train]"'
        except Exception as error:
            self._service.log.failure(error)
            return "The training failed. The window in which diamond-pricer runs has the cause."

    def _progress(self) -> float | None:
        try:
            return float(self._progress_file.read_text()) if self._progress_file else None
        except FileNotFoundError:
            return None


def not_finished() -> RequestError:
    return RequestError("conflict", "No training has finished.")


async def audit_file(trained: Trained, kind: str) -> bytes:
    return await run_in_new_process(partial(_write_audit, trained.audit, kind))


# These two run in a child process. They import there, so that the server loads no file or training library.


def _train(upload: Upload, models: Path, progress_file: Path) -> Trained:
    from diamond_pricer.local.jobs import train

    return train(upload, models, progress_file)


def _write_audit(audit: bytes, kind: str) -> bytes:
    from diamond_pricer.local.jobs import write_audit

    return write_audit(audit, kind)
