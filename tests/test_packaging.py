"""The wheel, installed outside the checkout without the train extra."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import ROOT, SAMPLES
from tests.servers import Server
from tests.strategies import STONE

UV = Path(sys.executable).with_name("uv")


def install(folder, requirement, versions=("--constraint", ROOT / "constraints.txt")):
    """INSTALL_PYTHON names another Python than the one that runs the tests."""
    python = os.environ.get("INSTALL_PYTHON", sys.executable)
    subprocess.run([UV, "venv", "-q", "--python", python, folder / "env"], check=True)
    subprocess.run([UV, "pip", "install", "-q", "--python", folder / "env", *versions, requirement], check=True)
    return folder / "env" / "bin" / "diamond-pricer"


def build_wheel(folder):
    subprocess.run([UV, "build", "-q", "--wheel", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    return install(folder, build_wheel(folder))


def test_it_serves_and_scores_with_no_training_library(installed, tmp_path, pricer):
    assert not list(installed.parents[1].glob("lib/*/site-packages/sklearn"))
    with Server(command=[installed], cwd=tmp_path) as server:
        assert server.client.post("/price", json=STONE).json() == pricer.price(STONE)
        assert server.client.get("/static/vendor/swagger-ui/swagger-ui-bundle.js").status_code == 200
        book = (SAMPLES / "totals-above-header.xlsx").read_bytes()
        assert server.client.post("/score", content=book).content.startswith(b"PK")


@pytest.mark.parametrize("command", ["train", "study"])
def test_training_says_how_to_get_the_extra(installed, tmp_path, command):
    done = subprocess.run([installed, command], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert 'pip install ".[train]"' in done.stderr


def test_a_worker_loads_no_file_library_until_it_is_sent_a_file():
    code = "import sys, diamond_pricer.cli, diamond_pricer.api.server.worker; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"polars", "pandas", "sklearn", "xgboost", "onnx", "diamond_training"} & set(loaded)
