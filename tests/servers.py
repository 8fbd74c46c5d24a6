"""A real server process on a free loopback port."""

import json
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.commands import COMMAND


def eventually(condition, seconds=30):
    """The condition's first true value. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(self, *options, command=(COMMAND,), workers=1, **popen):
        self._folder = tempfile.TemporaryDirectory()
        self.log_path, self.workers = Path(self._folder.name, "log"), workers
        arguments = [*command, "serve", "--port", 0, "--workers", workers, "--drain-seconds", 0, *options]
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(list(map(str, arguments)), stderr=log, **popen)

    def __enter__(self):
        eventually(lambda: self.process.poll() is not None or len(self.log("model_live")) >= 2 * self.workers)
        assert self.process.poll() is None, self.log_path.read_text()
        self.url = self.log("listening")[0]["url"]
        self.port = int(self.url.rpartition(":")[2])
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.client.get("/health/ready").raise_for_status()
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.terminate()
        self.process.wait(90)
        self._folder.cleanup()

    def log(self, event=None):
        with self.log_path.open() as log:
            lines = (json.loads(line) for line in log if line.endswith("}\n") and (event or "") in line)
            return [line for line in lines if event in (None, line["event"])]

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=30)

    def processes(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def kill_workers(self):
        """Returns once their replacements answer."""
        started = len(self.log("worker_started"))
        self.client.close()
        killed = [psutil.Process(line["pid"]) for line in self.log("worker_started")[-self.workers :]]
        for worker in killed:
            worker.kill()
        eventually(lambda: len(self.log("worker_started")) == started + self.workers)
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        eventually(lambda: self.metric("workers") == self.workers)

    def metric(self, metric, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        wanted = f"diamond_pricer_{metric}"
        return sum(s.value for s in samples if s.name == wanted and labels.items() <= s.labels.items())
