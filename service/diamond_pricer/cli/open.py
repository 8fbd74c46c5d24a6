from typing import Annotated

from typer import Option

from diamond_pricer.cli import options


def open_dashboard(
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="By default, any free port.")] = 0,
    browser: Annotated[bool, Option(help="Open the address in your browser.")] = True,
    models: options.Models = None,
) -> None:
    """Open the dashboard for yourself: price stones and files, and train on your own prices."""
    from diamond_pricer.local.server import run

    run(models, port, open_browser=browser)
