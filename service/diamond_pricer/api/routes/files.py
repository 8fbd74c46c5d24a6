"""The routes that take a stock file."""

import asyncio
import pickle
from collections.abc import AsyncIterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from diamond_pricer.api.problems import RequestError
from diamond_pricer.api.routes.exchange import check_length, read_query, save_body, while_connected
from diamond_pricer.api.routes.file_job import Outcome, score_upload
from diamond_pricer.api.routes.openapi import MODEL_ABOUT, problems
from diamond_pricer.api.service import Service
from diamond_pricer.api.settings import MB
from diamond_pricer.errors import StockFileError
from diamond_pricer.files import temporary_folder
from diamond_pricer.stock.layout.headers import FIELD_LABELS
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.summary import Summary

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "tsv": "text/tab-separated-values; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
_FILE_BODY = {
    "requestBody": {
        "required": True,
        "description": "The file itself: CSV, TSV, xlsx, xls, Parquet, JSON or XML.",
        "content": {
            "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
            "text/csv": {"schema": {"type": "string"}, "example": "Stock #,Carat,Color,Clarity\nA-7,0.9,G,VS2\n"},
        },
    }
}


class FileQuery(BaseModel):
    model: str | None = Field(None, description=MODEL_ABOUT)
    format: Literal["csv", "tsv", "xlsx", "parquet"] | None = Field(None, description="By default, that of the body.")
    price_basis: Literal["total", "per-carat"] | None = Field(None, description="What a column headed Price holds.")
    currency: str | None = Field(None, description="The currency of prices that name none.")
    origin: Literal["natural", "lab-grown"] | None = Field(None, description="The origin of stones that state none.")
    column: list[str] = Field([], description="`FIELD=HEADER`. May be repeated.")
    sheet: str | None = Field(None, description="A workbook's sheet, by name or number.")
    encoding: str | None = Field(None, description="A text file's encoding, such as cp1252.")


async def _score(request: Request, query: FileQuery, folder: Path, target: Path | None) -> Outcome:
    service: Service = request.app.state.service
    source, options = folder / "stock", ReadingOptions.parse(**query.model_dump(exclude={"model", "format"}))
    await service.load(query.model)
    price, cut = service.pricer.both_models(query.model)
    await save_body(request, source, service.settings.max_file_mb * MB)
    models = pickle.dumps((price.model, cut.model))
    job = partial(score_upload, source, target, query.format, options, models, service.settings)
    outcome = await while_connected(request, service.scorer.run(job))
    if target is not None:
        service.metrics.answered(price, outcome.summary["counts"]["ok"], outcome.sample)
        service.metrics.asking_ratios(price, outcome.ratios)
        for reason in outcome.summary["reasons"]:
            if reason["status"] != "ok":
                service.metrics.refused(price, reason["status"], reason["code"], reason["rows"])
    return outcome


async def _workspace(request: Request) -> AsyncIterator[Path]:
    """A folder for the request's files, which lasts until its reply has been sent."""
    service: Service = request.app.state.service
    check_length(request.scope, service.settings.max_file_mb * MB)
    read_query(request.scope, FileQuery.model_fields, repeatable=("column",))
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise StockFileError("Send the file itself as the body, not a form: curl --data-binary @FILE.")
    if service.files_in_progress >= service.settings.max_files:
        raise RequestError("busy", "Too many files are in progress. Try again shortly.")
    cleanup = ExitStack()
    service.files_in_progress += 1
    try:
        yield cleanup.enter_context(temporary_folder())
    finally:
        service.files_in_progress -= 1
        # Deleting a large file takes too long for the event loop.
        await asyncio.to_thread(cleanup.close)


router = APIRouter(tags=["Stock files"])
Workspace = Annotated[Path, Depends(_workspace)]
_PROBLEMS = problems("unreadable_file", "invalid_request", "unknown_model", "too_large", "too_slow")
_SCORED = {"description": "The scored file.", "content": {kind.partition(";")[0]: {} for kind in MEDIA_TYPES.values()}}
_post = partial(router.post, responses=_PROBLEMS, openapi_extra=_FILE_BODY)


@_post("/score", summary="Score a stock file", response_class=Response, responses={200: _SCORED, **_PROBLEMS})
async def score(request: Request, query: Annotated[FileQuery, Query()], folder: Workspace) -> Response:
    """Every row and column comes back, followed by the `quote_` columns."""
    outcome = await _score(request, query, folder, folder / "priced")
    return FileResponse(folder / "priced", media_type=MEDIA_TYPES[outcome.format], filename=f"priced.{outcome.format}")


@_post("/score/summary", summary="Summarise a stock file")
async def summarise(request: Request, query: Annotated[FileQuery, Query()], folder: Workspace) -> Summary:
    """How each column was read, the counts, and the stones furthest from fair."""
    return (await _score(request, query, folder, None)).summary


@router.get("/score/fields", summary="What a file's column can be read as", responses=problems())
async def list_column_fields() -> list[dict[str, str]]:
    return [{"name": name, "label": label} for name, label in FIELD_LABELS.items()]
