import os
from typing import Annotated, Any

from typer import Option

from diamond_pricer.api.settings import Settings
from diamond_pricer.cli import options
from diamond_pricer.errors import PricerError


def _option(name: str, metavar: str, text: str, **bounds: Any) -> Any:
    return Option(envvar=f"DIAMOND_PRICER_{name.upper()}", metavar=metavar, help=text, **bounds)


def _listed(text: str | None) -> tuple[str, ...]:
    return tuple((text or "").replace(",", " ").split())


def serve(
    host: Annotated[str, _option("host", "ADDRESS", "The address to listen on.")] = Settings.host,
    port: Annotated[int, _option("port", "N", "0 takes any free port.", min=0, max=65535)] = Settings.port,
    workers: Annotated[int, _option("workers", "N", "Server processes.", min=1, max=256)] = Settings.workers,
    models: options.Models = None,
    api_keys: Annotated[
        str | None, _option("api_keys", "KEY,...", "Require one of these keys. Prefer the variable.")
    ] = None,
    cors_origins: Annotated[
        str | None, _option("cors_origins", "ORIGIN,...", "Sites whose pages may call the service.")
    ] = None,
    max_batch: Annotated[int, _option("max_batch", "N", "Stones in a batch.", min=1)] = Settings.max_batch,
    max_body_mb: Annotated[int, _option("max_body_mb", "MB", "A batch's body.", min=1)] = Settings.max_body_mb,
    max_file_mb: Annotated[int, _option("max_file_mb", "MB", "A stock file.", min=1)] = Settings.max_file_mb,
    max_unpacked_mb: Annotated[
        int, _option("max_unpacked_mb", "MB", "A workbook, unpacked.", min=1)
    ] = Settings.max_unpacked_mb,
    max_rows: Annotated[int, _option("max_rows", "N", "Stones in a stock file.", min=1)] = Settings.max_rows,
    max_requests: Annotated[
        int, _option("max_requests", "N", "Requests in progress, per worker.", min=1)
    ] = Settings.max_requests,
    max_files: Annotated[int, _option("max_files", "N", "Files in progress, per worker.", min=1)] = Settings.max_files,
    request_seconds: Annotated[
        float, _option("request_seconds", "S", "Time to receive a request; ten times this for a file.", min=0.1)
    ] = Settings.request_seconds,
    drain_seconds: Annotated[
        float, _option("drain_seconds", "S", "Time to go on listening after SIGTERM.", min=0)
    ] = Settings.drain_seconds,
    access_log: Annotated[
        bool, Option(envvar="DIAMOND_PRICER_ACCESS_LOG", help="Log successful requests too.")
    ] = Settings.access_log,
    quiet: Annotated[
        bool, Option("--quiet", envvar="DIAMOND_PRICER_QUIET", help="Log only warnings and errors.")
    ] = Settings.quiet,
) -> None:
    """Run the HTTP service and its dashboard."""
    from diamond_pricer.api.server.supervisor import run

    keys, origins = _listed(api_keys), _listed(cors_origins)
    # An empty variable arrives as None, just as an absent one does.
    if not keys and (api_keys is not None or "DIAMOND_PRICER_API_KEYS" in os.environ):
        raise PricerError(
            "DIAMOND_PRICER_API_KEYS or --api-keys is set, but holds no key. Give a key, or unset it to serve openly."
        )
    if "*" in origins:
        raise PricerError("--cors-origins takes named origins, such as https://shop.example, and not *.")
    settings = Settings(
        host=host,
        port=port,
        workers=workers,
        models=models,
        api_keys=keys,
        cors_origins=origins,
        max_batch=max_batch,
        max_body_mb=max_body_mb,
        max_file_mb=max_file_mb,
        max_unpacked_mb=max_unpacked_mb,
        max_rows=max_rows,
        max_requests=max_requests,
        max_files=max_files,
        request_seconds=request_seconds,
        drain_seconds=drain_seconds,
        access_log=access_log,
        quiet=quiet,
    )
    run(settings)
