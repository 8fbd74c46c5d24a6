"""The monitoring setup against a real Prometheus."""

import json
import re
import shutil
import subprocess

import httpx
import pytest
import yaml

from tests.commands import ROOT
from tests.markets import made_up_stock
from tests.servers import Server, eventually, free_port

PROMETHEUS = ROOT / "deploy" / "prometheus"
pytestmark = pytest.mark.skipif(not shutil.which("promtool"), reason="needs prometheus and promtool on PATH")


def promtool(*arguments, **options):
    done = subprocess.run(["promtool", *arguments], cwd=PROMETHEUS, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_configuration_and_rules_pass_promtool():
    promtool("check", "config", "prometheus.yml")
    promtool("test", "rules", "alerts.test.yml")


def as_kubernetes_discovers(port):
    """The target that Prometheus would find for a pod of the shipped deployment."""
    pod = yaml.safe_load((ROOT / "deploy/kubernetes/deployment.yaml").read_text())["spec"]["template"]
    found = {f"label_{name}": value for name, value in pod["metadata"]["labels"].items()}
    found |= {"name": "pod-1", "container_port_name": pod["spec"]["containers"][0]["ports"][0]["name"]}
    return {"targets": [f"127.0.0.1:{port}"], "labels": {f"__meta_kubernetes_pod_{k}": v for k, v in found.items()}}


@pytest.fixture
def watched(dealer_models, tmp_path):
    """The shipped Kubernetes job, and the rules without their waiting times, evaluated five times a second."""
    (tmp_path / "alerts.yml").write_text(re.sub(r" +for: .*\n", "", (PROMETHEUS / "alerts.yml").read_text()))
    (tmp_path / "key").write_text("second")
    with Server("--models", dealer_models, "--api-keys", "first,second", workers=2) as server:
        server.client.headers["x-api-key"] = "first"
        config = yaml.safe_load((PROMETHEUS / "kubernetes.yml").read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "200ms"}
        (job,) = config["scrape_configs"]
        del job["kubernetes_sd_configs"]
        job["static_configs"] = [as_kubernetes_discovers(server.port)]
        job["authorization"]["credentials_file"] = "key"
        (tmp_path / "prometheus.yml").write_text(yaml.dump(config))
        address = f"127.0.0.1:{free_port()}"
        command = [
            "prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={address}",
        ]

        def query(expression):
            try:
                response = httpx.get(f"http://{address}/api/v1/query", params={"query": expression}, trust_env=False)
            except httpx.ConnectError:
                return []
            found = response.json()["data"]["result"] if response.is_success else []
            return [series for series in found if series["value"][1] != "NaN"]

        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as prometheus:
            try:
                eventually(lambda: query("up == 1"), 60)
                yield server, query
            finally:
                prometheus.terminate()


def send(server, stock):
    names = {
        "Stock #": "id",
        "Length": "x",
        "Width": "y",
        "Height": "z",
        "Lab Grown": "origin",
        "Total Price": "asking_price",
    }
    stones = stock.rename(lambda name: names.get(name, name.lower())).to_dicts()
    stones = [stone | {"origin": {"N": "natural", "Y": "lab-grown"}[stone["origin"]]} for stone in stones]
    for start in range(0, len(stones), 100):
        server.client.post("/price/batch", json={"stones": stones[start : start + 100]}).raise_for_status()
    server.client.post("/price", json=stones[0]).raise_for_status()
    server.client.post("/price", json={})


def test_prometheus_fills_the_dashboard_and_only_shifted_traffic_alerts(watched):
    server, query = watched
    for seed in (1, 2):
        send(server, made_up_stock(500, seed=seed, lab_grown=0.3))
        eventually(lambda seed=seed: query(f'sum(diamond_pricer_stones_total{{outcome="ok"}}) > {490 * seed}'))
    promtool("check", "metrics", input=server.client.get("/metrics").text)
    dashboard = json.loads((ROOT / "deploy/grafana/dashboards/diamond-pricer.json").read_text())
    for target in (target for panel in dashboard["panels"] for target in panel["targets"]):
        assert eventually(lambda target=target: query(target["expr"].replace("$__rate_interval", "1m")))
    assert not query("max_over_time(diamond_pricer_input_drift[5m]) > 0.1")
    assert not query("ALERTS")

    shifted = made_up_stock(20_000, seed=3, lab_grown=0.3, factor=1.3)
    send(server, shifted.filter(shifted["Carat"] > 1.7)[:2000])
    (drift,) = eventually(lambda: query('ALERTS{alertname="PricerInputDrift",alertstate="firing"}'))
    assert drift["metric"]["input"] == "carat"
    assert eventually(lambda: query('ALERTS{alertname="PricerMarketMoved"}'))

    server.process.terminate()
    assert eventually(lambda: query('ALERTS{alertname="PricerDown",instance="pod-1"}'))
