"""The routes that take a stock file."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse

from diamond_pricer.api.problems import RequestError
from diamond_pricer.api.routes.exchange import check_length, read_query, save_body, while_connected
from diamond_pricer.api.routes.file_job import Job, Outcome
from diamond_pricer.api.routes.openapi import FILE_BODY, MEDIA_TYPES, MODEL_ABOUT, problems
from diamond_pricer.api.service import Service
from diamond_pricer.api.settings import MB
from diamond_pricer.background import BackgroundProcess
from diamond_pricer.errors import StockFileError
from diamond_pricer.files import temporary_folder
from diamond_pricer.stock.layout.headers import FIELD_LABELS
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.summary import Summary


@dataclass(frozen=True)
class FileQuery:
    model: Annotated[str | None, Query(description=MODEL_ABOUT)] = None
    format: Annotated[
        Literal["csv", "tsv", "xlsx", "parquet"] | None, Query(description="By default, that of the body.")
    ] = None
    price_basis: Annotated[
        Literal["total", "per-carat"] | None, Query(description="What a column headed Price holds.")
    ] = None
    currency: Annotated[str | None, Query(description="The currency of prices that name none.")] = None
    origin: Annotated[
        Literal["natural", "lab-grown"] | None, Query(description="The origin of stones that state none.")
    ] = None
    column: Annotated[list[str] | None, Query(description="`FIELD=HEADER`. May be repeated.")] = None
    sheet: Annotated[str | None, Query(description="A workbook's sheet, by name or number.")] = None
    encoding: Annotated[str | None, Query(description="A text file's encoding, such as cp1252.")] = None


class Uploads:
    """Saves uploads to disk, and hands them one at a time to the scoring process."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.in_progress = 0
        self.scorer = BackgroundProcess()

    async def score(self, request: Request, query: FileQuery, folder: Path, target: Path | None) -> Outcome:
        service, source = self._service, folder / "stock"
        options = ReadingOptions.parse(
            query.price_basis, query.currency, query.origin, query.column, query.sheet, query.encoding
        )
        await service.load(query.model)
        price, cut = service.pricer.both_models(query.model)
        await save_body(request, source, service.settings.max_file_mb * MB)
        job = Job(service.settings, source, target, query.format, options, price.model, cut.model)
        outcome = await while_connected(request, self.scorer.run(job))
        if target is not None:
            service.metrics.answered(price, outcome.summary["counts"]["ok"], outcome.sample)
            for reason in outcome.summary["reasons"]:
                if reason["status"] != "ok":
                    service.metrics.refused(price, reason["status"], reason["code"], reason["rows"])
            service.metrics.asking_ratios(price, outcome.ratios)
        return outcome


async def _workspace(request: Request) -> AsyncIterator[Path]:
    """A folder for the request's files, which lasts until its reply has been sent."""
    uploads, settings = request.app.state.uploads, request.app.state.service.settings
    check_length(request.scope, settings.max_file_mb * MB)
    read_query(request.scope, FileQuery.__annotations__, repeatable=("column",))
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise StockFileError("Send the file itself as the body, not a form: curl --data-binary @FILE.")
    if uploads.in_progress >= settings.max_files:
        raise RequestError("busy", "Too many files are in progress. Try again shortly.")
    cleanup = ExitStack()
    uploads.in_progress += 1
    try:
        yield cleanup.enter_context(temporary_folder())
    finally:
        uploads.in_progress -= 1
        # Deleting a large file takes too long for the event loop.
        await asyncio.to_thread(cleanup.close)


router = APIRouter(tags=["Stock files"])
Workspace = Annotated[Path, Depends(_workspace)]
_PROBLEMS = problems("unreadable_file", "invalid_request", "unknown_model", "too_large", "too_slow")
_SCORED = {"description": "The scored file.", "content": {kind.partition(";")[0]: {} for kind in MEDIA_TYPES.values()}}


@router.post(
    "/score",
    summary="Score a stock file",
    response_class=Response,
    responses={200: _SCORED, **_PROBLEMS},
    openapi_extra=FILE_BODY,
)
async def score(request: Request, query: Annotated[FileQuery, Depends()], folder: Workspace) -> Response:
    """Every row and column comes back, followed by the `quote_` columns."""
    outcome = await request.app.state.uploads.score(request, query, folder, folder / "priced")
    return FileResponse(folder / "priced", media_type=MEDIA_TYPES[outcome.format], filename=f"priced.{outcome.format}")


@router.post("/score/summary", summary="Summarise a stock file", responses=_PROBLEMS, openapi_extra=FILE_BODY)
async def summarise(request: Request, query: Annotated[FileQuery, Depends()], folder: Workspace) -> Summary:
    """How each column was read, the counts, and the stones furthest from fair."""
    outcome: Outcome = await request.app.state.uploads.score(request, query, folder, None)
    return outcome.summary


@router.get("/score/fields", summary="What a file's column can be read as", responses=problems())
async def list_column_fields() -> list[dict[str, str]]:
    return [{"name": name, "label": label} for name, label in FIELD_LABELS.items()]
