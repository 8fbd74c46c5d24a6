"""Starts the server, and says where it is."""

import secrets
import threading
import webbrowser
from pathlib import Path

from diamond_pricer.api.server.supervisor import listen
from diamond_pricer.api.server.worker import run_worker
from diamond_pricer.api.settings import Settings
from diamond_pricer.local.guard import LoopbackGuard
from diamond_pricer.local.routes import router
from diamond_pricer.registry.store import Registry


def run(models: Path | None, port: int, *, open_browser: bool) -> None:
    folder = Registry.open(models, must_exist=False).folder
    folder.mkdir(parents=True, exist_ok=True)
    token = secrets.token_urlsafe(24)
    settings = Settings("127.0.0.1", port, models=folder, api_keys=(token,), drain_seconds=0, quiet=True)
    with listen(settings) as listener:
        # A browser keeps the part after # to itself, so the token is in no request line and no log.
        address = f"http://{settings.host}:{listener.getsockname()[1]}/#token={token}"
        print(address, "Keep this window open while you work. Ctrl+C stops the dashboard.", sep="\n", flush=True)
        if open_browser:
            # Some browsers don't return until they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        run_worker(settings, listener, routers=[router], guard=LoopbackGuard)
