"""Runs the installed command, as a user does."""

import csv
import io
import subprocess
import sys
from pathlib import Path

COMMAND = Path(sys.executable).with_name("diamond-pricer")
ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests" / "samples"


def run(*arguments, fails=False, **options):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert (done.returncode != 0) == fails, done.stderr
    assert "Traceback" not in done.stderr
    return done


def refusal(*arguments, **options):
    """The one message that a failing command ends with."""
    return run(*arguments, fails=True, **options).stderr.splitlines()[-1]


def records(text, separator=","):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline=""), delimiter=separator))
