"""The routes that describe the service: its models, its metrics and its health."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from typing_extensions import TypedDict

from diamond_pricer.api.problems import RequestError
from diamond_pricer.api.routes.openapi import problems
from diamond_pricer.api.service import Service
from diamond_pricer.api.telemetry.exposition import exposition
from diamond_pricer.pricing.answers import ModelName
from diamond_pricer.registry.catalogue import Entry, catalogue, entry
from diamond_pricer.registry.manifest import Manifest
from diamond_pricer.registry.store import DEFAULT_NAMES, parse_reference
from diamond_pricer.stones.form import FormField, form_fields


class Models(TypedDict):
    """`defaults` says what `price` and `cut` stand for now."""

    defaults: dict[str, ModelName]
    models: list[Entry]


class Health(TypedDict):
    status: str


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


router = APIRouter()
ThisService = Annotated[Service, Depends(_service)]
Name = Annotated[str, Path(examples=["bundled-price"])]
_MODEL_PROBLEMS = problems("unknown_model", "damaged_model", "invalid_request")


@router.get("/fields", tags=["Stones"], summary="A stone's fields, for a form", responses=problems())
async def list_fields() -> list[FormField]:
    return form_fields()


@router.get("/models", tags=["Models"], summary="List the models", responses=problems())
def list_models(service: ThisService) -> Models:
    manifests = {name: service.pricer.loaded[name].manifest for name in DEFAULT_NAMES}
    return Models(
        defaults={name: ModelName(name=m.name, version=m.version) for name, m in manifests.items()},
        models=catalogue(service.pricer.registry),
    )


@router.get("/models/{name}", tags=["Models"], summary="One name's versions", responses=_MODEL_PROBLEMS)
def show_model(name: Name, service: ThisService) -> Entry:
    registry, (name, _) = service.pricer.registry, parse_reference(name)
    return entry(registry, name if registry.versions(name) else registry.resolve(name).name)


@router.get("/models/{name}/{version}", tags=["Models"], summary="A manifest", responses=_MODEL_PROBLEMS)
def show_manifest(name: Name, version: Annotated[int, Path(examples=[1])], service: ThisService) -> Manifest:
    registry = service.pricer.registry
    return registry.manifest(registry.resolve(f"{name}:{version}"))


@router.get(
    "/metrics",
    tags=["Operations"],
    summary="Metrics for Prometheus",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"example": "diamond_pricer_workers 1.0"}}}, **problems()},
)
async def metrics(service: ThisService) -> Response:
    service.flush_metrics()
    return Response(await asyncio.to_thread(exposition, service.metrics.folder), media_type=CONTENT_TYPE_PLAIN_0_0_4)


_probe = partial(router.get, tags=["Operations"], openapi_extra={"security": []})


@_probe("/health/live", summary="Whether the process answers")
async def live() -> Health:
    return Health(status="live")


@_probe("/health/ready", summary="Whether to send it traffic", responses=problems("not_ready", guarded=False))
async def ready(service: ThisService) -> Health:
    if not service.ready:
        raise RequestError("not_ready", "The service is shutting down.")
    return Health(status="ready")
