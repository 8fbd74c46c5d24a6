"""The routes that only `open` has: training, and the choice of which model is live."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Literal

from fastapi import APIRouter, Body, FastAPI, Request, Response
from typing_extensions import TypedDict

from diamond_pricer.api.problems import KINDS, RequestError
from diamond_pricer.api.routes.exchange import allow_upload_time, read_body
from diamond_pricer.api.routes.files import MEDIA_TYPES
from diamond_pricer.api.service import Service
from diamond_pricer.api.settings import MB
from diamond_pricer.errors import PricerError
from diamond_pricer.local.training import Training, TrainingStatus, audit_file, not_finished
from diamond_pricer.local.upload import TypedStone, TypedStones, read_typed, read_upload
from diamond_pricer.pricing.answers import ModelName
from diamond_pricer.registry.store import parse_reference


class TypedResults(TypedDict):
    results: list[TypedStone]


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.training = None
    try:
        yield
    finally:
        await _replace_training(app, None)


router = APIRouter(tags=["My prices"], lifespan=_lifespan)


@router.get("/static/mode.js", include_in_schema=False)
async def mode() -> Response:
    return Response("export const CAN_CHANGE_MODELS = true;\n", media_type="text/javascript")


@router.post("/training/stones", summary="Read typed prices")
async def read_stones(stones: Annotated[TypedStones, Body(embed=True)]) -> TypedResults:
    return TypedResults(results=[read_typed(stone) for stone in stones])


@router.post("/training", summary="Start a training, in place of any other", status_code=202)
async def start_training(request: Request) -> TrainingStatus:
    """The body is a line of JSON, `{files: [{name, size, options}], stones, currency, price_date}`, then the files."""
    service: Service = request.app.state.service
    allow_upload_time(request)
    # The files stay in memory, so that a server which is killed leaves none of them on disk.
    body = await read_body(request.scope, request.receive, service.settings.max_file_mb * MB)
    await _replace_training(request.app, Training(service, read_upload(body)))
    return await show_training(request)


@router.get("/training", summary="The training's progress or result")
async def show_training(request: Request) -> TrainingStatus:
    training: Training | None = request.app.state.training
    return training.status() if training else TrainingStatus(state="none")


@router.delete("/training", summary="Cancel the training, or forget its result")
async def discard_training(request: Request) -> TrainingStatus:
    await _replace_training(request.app, None)
    return await show_training(request)


@router.get("/training/audit", summary="Every stone with its held-out quote", response_class=Response)
async def download_audit(request: Request, format: Literal["csv", "xlsx"] = "csv") -> Response:
    content = await audit_file(_training(request).trained(), format)
    return Response(content, media_type=MEDIA_TYPES[format])


@router.post("/training/promote", summary="Store the trained model, and make it live")
async def use_trained(request: Request) -> ModelName:
    async with _changing_models(request):
        ref = await _training(request).save()
    return await promote(ref.name, ref.version, request)


@router.post("/models/{name}/{version}/promote", summary="Make a version live")
async def promote(name: str, version: int, request: Request) -> ModelName:
    async with _changing_models(request) as service:
        registry = service.pricer.registry
        ref = registry.resolve(f"{name}:{version}")
        await asyncio.to_thread(registry.promote, ref)
    return ModelName(name=ref.name, version=ref.version)


@router.post("/models/{name}/rollback", summary="Go back to the version that was live before")
async def rollback(name: str, request: Request) -> ModelName:
    async with _changing_models(request) as service:
        ref = await asyncio.to_thread(service.pricer.registry.rollback, parse_reference(name)[0])
    return ModelName(name=ref.name, version=ref.version)


@asynccontextmanager
async def _changing_models(request: Request) -> AsyncIterator[Service]:
    """The registry's refusals reach the user, and the very next quote follows the change."""
    service: Service = request.app.state.service
    try:
        yield service
    except PricerError as error:
        if error.code in KINDS:
            raise
        raise RequestError("conflict", str(error)) from None
    except OSError as error:
        raise RequestError("conflict", f"The models folder can't be written to: {error.strerror}.") from None
    await service.refresh()


def _training(request: Request) -> Training:
    training: Training | None = request.app.state.training
    if training is None:
        raise not_finished()
    return training


async def _replace_training(app: FastAPI, training: Training | None) -> None:
    replaced, app.state.training = app.state.training, training
    if replaced:
        await replaced.cancel()
