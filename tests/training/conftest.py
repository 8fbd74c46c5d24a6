import io
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest

from diamond_pricer import Pricer, PricerError
from diamond_pricer.cli import app


@dataclass
class Told:
    stdout: str
    stderr: str


@pytest.fixture
def train(tmp_path):
    """Runs `train` in this process, which spares each test the imports. Frames become files."""

    def command(stock, *options, fails=False):
        paths = []
        for number, each in enumerate(stock if isinstance(stock, list) else [stock]):
            paths.append(each if isinstance(each, Path) else tmp_path / f"stock{number or ''}.csv")
            if paths[-1] is not each:
                each.write_csv(paths[-1])
        arguments = ["train", *paths, "--models", tmp_path / "models", *options]
        error = ""
        with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
            try:
                app(list(map(str, arguments)), standalone_mode=False)
            except PricerError as refusal:
                error = str(refusal)
        assert bool(error) == fails, error
        return Told(stdout.getvalue(), stderr.getvalue() + error)

    return command


@pytest.fixture
def live(tmp_path):
    return lambda: Pricer.load(tmp_path / "models")
