"""The `diamond-pricer` command. Each command imports what it needs when it runs, so that the rest start fast."""

import gc
import os
import signal
import sys

import typer

from diamond_pricer.cli import evaluate, merge, models, price, score, serve, study, train
from diamond_pricer.cli.open import open_dashboard
from diamond_pricer.errors import PricerError

app = typer.Typer(
    help="Price diamonds and grade their cut.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command(context_settings=price.OWN_PARSER)(price.price)
app.command("open")(open_dashboard)
app.command()(serve.serve)
app.command()(score.score)
app.command()(merge.merge)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.add_typer(models.app, name="models")
app.command()(study.study)


class _Stopped(BaseException):
    """Unwinds the stack, so that no half-written file stays behind."""


def _stop(number: int, frame: object) -> None:
    raise _Stopped(number)


def main() -> None:
    # Imports make many objects and little garbage. So does reading a workbook.
    gc.set_threshold(200_000)
    # No matrix here is large enough to share out, and the idle threads would spin as numpy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Windows has no SIGHUP, and nohup ignores it on purpose.
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        app()
    except _Stopped as stop:
        print("Stopped. Nothing was left half-written.", file=sys.stderr)
        sys.exit(128 + stop.args[0])
    except PricerError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        # Python would try again at exit to flush what couldn't be written.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {place}{error.strerror or error}.")
    finally:
        # Spares the interpreter a last search of everything for garbage.
        gc.freeze()
