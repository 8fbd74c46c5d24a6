"""Puts the service together."""

import mimetypes
from collections.abc import Sequence
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from diamond_pricer.api.problems import MethodNotAllowed, RequestError, invalid_request
from diamond_pricer.api.routes import files, status
from diamond_pricer.api.routes.gateway import Gateway
from diamond_pricer.api.routes.openapi import describe
from diamond_pricer.api.routes.stones import StoneRoutes
from diamond_pricer.api.service import Service
from diamond_pricer.pricing.pricer import Pricer

_WEB = Path(__file__).parents[1] / "web"
# Python asks the Windows registry, which often calls scripts plain text. A browser then won't run them.
_WEB_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}


def create_app(service: Service, routers: Sequence[APIRouter] = ()) -> ASGIApp:
    for suffix, media_type in _WEB_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    api = FastAPI(
        title="diamond-pricer",
        version=version("diamond-pricer"),
        summary="Prices a diamond and grades its cut.",
        lifespan=lambda api: service.running(),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError, Exception), _leave_to_gateway),
    )
    api.state.service = service
    api.openapi = cache(partial(describe, api, Pricer(service.pricer.registry)))  # type: ignore[method-assign]
    for router in (files.router, status.router, *routers):
        api.include_router(router)
    api.add_route("/", partial(_page, "index.html"), include_in_schema=False)
    api.add_route("/docs", partial(_page, "docs.html"), include_in_schema=False)
    api.mount("/static", StaticFiles(directory=_WEB))
    app: ASGIApp = Gateway(service, api, StoneRoutes(service).routes)
    if not service.settings.cors_origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=[origin.rstrip("/") for origin in service.settings.cors_origins],
        allow_methods=("GET", "HEAD", "POST"),
        allow_headers=("authorization", "x-api-key", "x-request-id"),
        expose_headers=("x-request-id", "retry-after"),
    )


async def _page(name: str, request: Request) -> Response:
    return FileResponse(_WEB / name)


async def _leave_to_gateway(request: Request, error: Exception) -> Response:
    """Raises in place of answering, since the gateway answers every error."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        name = str(first["loc"][1])
        raise invalid_request(name, "unreadable", f"{name}: {first['msg']}.", first.get("ctx", {}).get("expected"))
    if isinstance(error, HTTPException) and error.status_code == 405:
        raise MethodNotAllowed((error.headers or {}).get("Allow", "GET").split(", "))
    raise RequestError("not_found", f"{error.detail}.") if isinstance(error, HTTPException) else error
