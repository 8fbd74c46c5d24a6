"""A real `diamond-pricer open`, with a temporary folder of its own in which to look for what it leaves."""

import os
import subprocess

import httpx

from tests.commands import COMMAND
from tests.servers import eventually


class LocalServer:
    def __init__(self, models, options=("--no-browser",), **variables):
        self.models, self.temporary = models, models.with_name("temporary")
        self.temporary.mkdir(exist_ok=True)
        self.process = subprocess.Popen(
            [COMMAND, "open", "--models", models, *options],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"TMPDIR": str(self.temporary), **variables},
        )

    def __enter__(self):
        self.address = self.process.stdout.readline().strip()
        self.url, _, self.token = self.address.partition("/#token=")
        headers = {"authorization": f"Bearer {self.token}"}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)
        self.client.get("/health/ready").raise_for_status()
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.terminate()
        self.process.communicate(timeout=90)

    def live(self):
        return "{name}:{version}".format(**self.client.get("/models").json()["defaults"]["price"])

    def wait_until_live(self, label):
        eventually(lambda: self.live() == label)
