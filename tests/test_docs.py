"""The docs' examples run, and their lists are whole."""

import json
import os
import re
import subprocess

import pytest

from diamond_pricer.api.problems import KINDS
from diamond_pricer.api.settings import Settings
from diamond_pricer.stock.layout.headers import HEADERS
from diamond_pricer.stones.fields import GRADES
from diamond_training.graph.rules import REFUSALS, WARNINGS
from tests.commands import COMMAND, ROOT
from tests.markets import made_up_stock

PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(language):
    found = [
        (name, code) for name, text in PAGES.items() for code in re.findall(f"```{language}\n(.*?)```", text, re.S)
    ]
    return [pytest.param(code, id=name) for name, code in found]


@pytest.mark.parametrize("example", blocks("console"))
def test_a_console_example_prints_what_it_shows(example, server, tmp_path):
    made_up_stock(100).write_excel(tmp_path / "stock.xlsx")
    variables = os.environ | {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}", "DIAMOND_PRICER_MODELS": str(tmp_path)}
    for step in re.split(r"^\$ ", example.replace("localhost:8000", server.url), flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        if shown.startswith("{"):
            # The last digit may differ from one processor to another.
            near = json.loads(shown, parse_float=lambda text: pytest.approx(float(text), rel=1e-3, abs=2e-4))
            assert json.loads(done.stdout) == near
        else:
            assert shown in done.stdout


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs(code, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(code, {})


def test_every_code_is_listed():
    assert [
        code for code in (*KINDS, *REFUSALS, *WARNINGS, "general_market") if f"`{code}`" not in PAGES["api.md"]
    ] == []


def table_rows(page):
    """Each row's second cell, by its first."""
    cells = [line.split(" | ") for line in PAGES[page].splitlines() if line.startswith("| ")]
    return [(first.strip("|` "), second.strip("| ")) for first, second, *_ in cells]


def test_every_header_is_listed_under_its_field():
    rows = table_rows("columns.md")
    written = {field: names.replace(",", ", ").replace("|", "; ") for field, names in HEADERS.items()}
    assert [row for row in written.items() if row not in rows] == []


def test_every_spelling_is_listed_beside_its_grade():
    listed = {entry for _, cell in table_rows("columns.md") for entry in cell.split("; ")}
    spellings = [item for grade in GRADES.values() for item in grade.scale.spellings.items()]
    entries = [f"**{grade}** {others.replace(',', ', ')}" for grade, others in spellings if others]
    assert [entry for entry in entries if entry not in listed] == []


def test_every_option_metric_and_alert_is_explained(client):
    options = [f"--{name.replace('_', '-')}" for name in Settings.__annotations__]
    metrics = re.findall(r"# TYPE diamond_pricer_(\w+)", client.get("/metrics").text)
    alerts = re.findall(r"alert: (\w+)", (ROOT / "deploy/prometheus/alerts.yml").read_text())
    assert [name for name in (*options, *metrics, *alerts) if name not in PAGES["operations.md"]] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    folder = ROOT if name == "README.md" else ROOT / "docs"
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[name]):
        path = folder / (target or name)
        assert path.exists(), target
        assert not anchor or re.search(f"(?im)^#+ {anchor.replace('-', '.')}$", path.read_text("utf-8")), anchor
