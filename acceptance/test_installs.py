"""Each way of installing, outside the checkout."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.commands import ROOT
from tests.markets import made_up_stock
from tests.servers import Server
from tests.strategies import STONE
from tests.test_packaging import build_wheel, install


def train_and_serve(command, folder):
    made_up_stock(100).write_excel(folder / "stock.xlsx")
    for options in (["--promote"], ["--algorithm", "linear"], ["--algorithm", "xgboost"], ["--task", "cut"]):
        subprocess.run([command, "train", "stock.xlsx", "--models", "models", *options], cwd=folder, check=True)
    with Server("--models", "models", command=[command], cwd=folder) as server:
        for model in ("price", "price:2", "price:3", "bundled-price"):
            assert server.client.post("/price", json=STONE, params={"model": model}).json()["price"] > 0
        assert server.client.post("/score", content=(folder / "stock.xlsx").read_bytes()).content.startswith(b"PK")
        assert server.metric("workers") == 1


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_train_and_serve(tmp_path, source):
    address = f"git+{ROOT.as_uri()}" if source == "git" else build_wheel(tmp_path).as_uri()
    train_and_serve(install(tmp_path, f"diamond-pricer[train] @ {address}"), tmp_path)


def test_the_lowest_versions_that_the_project_allows(tmp_path):
    """Run it with the oldest Python: old libraries have no wheels for a new one."""
    train_and_serve(install(tmp_path, f"{ROOT}[train]", ("--resolution", "lowest-direct")), tmp_path)


def test_the_images_steps_without_docker(tmp_path):
    """Follows the Dockerfile's COPY and install lines, then runs its command and its health check."""
    recipe = (ROOT / "Dockerfile").read_text().replace("/opt/venv", str(tmp_path / "venv"))
    for sources in re.findall(r"^COPY (?!--)(.*) \S+$", recipe, re.M):
        for name in sources.split():
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    subprocess.run(
        sys.executable + re.search(r"^RUN python(.*)", recipe, re.M)[1], shell=True, cwd=tmp_path, check=True
    )
    assert not list(tmp_path.glob("venv/lib/*/site-packages/sklearn"))
    check = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", recipe, re.M)[1])
    variables = {"PATH": str(tmp_path / "venv/bin"), "DIAMOND_PRICER_MODELS": str(tmp_path / "empty")}
    (tmp_path / "empty").mkdir()
    with Server(command=["diamond-pricer"], env=variables, cwd="/") as server:
        variables["DIAMOND_PRICER_PORT"] = str(server.port)
        assert subprocess.run(check, env=variables).returncode == 0
    assert subprocess.run(check, env=variables, capture_output=True).returncode == 1
