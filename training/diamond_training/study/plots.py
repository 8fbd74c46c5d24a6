"""The study's pictures."""

import io
from collections.abc import Callable, Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from sklearn.metrics import confusion_matrix, roc_curve

from diamond_pricer.stones.fields import GRADES, RANKS
from diamond_training.estimators.algorithms import DEFAULT
from diamond_training.study.entrants import TITLES
from diamond_training.study.run import Findings

_BLUE, _GREY = "#1f5fcc", "#9aa4b5"
_SHOWN = (DEFAULT, "random-forest", "xgboost")
_STYLE: Any = {
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "legend.frameon": False,
}


def _axes(count: int, height: float = 3.6, across: int | None = None, **shared: Any) -> tuple[Figure, list[Any]]:
    across = min(across or count, count)
    down = -(-count // across)
    figure = Figure((11 if across > 1 else 7, height * down), layout="constrained")
    axes = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def _logarithmic(axes: Any) -> None:
    axes.set(xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        _plain_ticks(axis)


def _plain_ticks(axis: Any) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 3) if high > 30 * low > 0 else (1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def _comparison(findings: Findings) -> Figure:
    scores = findings.results["ours"]["price"]
    names = sorted(scores, key=lambda name: -scores[name]["rmse"])
    cheaper = [max(scores[name]["cheaper_percent"].values()) for name in names]
    figure, (left, right) = _axes(2, sharey=True)
    for axes, values, title, form in (
        (left, [scores[name]["rmse"] for name in names], "RMSE, split by stone", "{:,.0f}"),
        (right, cheaper, "Better stones priced lower, % (worst field)", "{:.1f}"),
    ):
        bars = axes.barh([TITLES[n] for n in names], values, color=[_BLUE if n == DEFAULT else _GREY for n in names])
        axes.bar_label(bars, fmt=form, padding=3)
        axes.set_title(title)
        axes.margins(x=0.12)
    return figure


def _distributions(findings: Findings) -> Figure:
    stock = findings.stocks["price"]
    names = ["price", *stock.varied()]
    figure, all_axes = _axes(len(names), 2.4, across=4)
    for axes, name in zip(all_axes, names, strict=True):
        values = stock.column(name)
        values = values[~np.isnan(values)]
        if name in GRADES:
            ranks, counts = np.unique(values, return_counts=True)
            axes.bar([GRADES[name].scale.name(rank) for rank in ranks], counts, color=_BLUE)
            axes.tick_params("x", labelsize=8, labelrotation=0 if name == "color" else 60)
        else:
            axes.hist(values, 40, range=tuple(np.quantile(values, [0, 0.999])), color=_BLUE)
        axes.set_title(name)
    return figure


def _correlations(findings: Findings) -> Figure:
    stock = findings.stocks["price"]
    names = ["price", *(n for n in stock.varied() if n not in GRADES or GRADES[n].scale.ordered)]
    columns = [np.nan_to_num(stock.column(name), nan=np.nanmedian(stock.column(name))) for name in names]
    matrix = np.atleast_2d(np.corrcoef(columns))
    figure, (axes,) = _axes(1, 5.6)
    axes.imshow(matrix, cmap="RdBu", vmin=-1, vmax=1)
    _label_cells(axes, matrix, names, "{:.2f}")
    return figure


def _label_cells(axes: Any, matrix: np.ndarray, names: list[str], form: str) -> None:
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right")
    axes.set_yticks(range(len(names)), names)
    for (row, column), value in np.ndenumerate(matrix):
        ink = "white" if abs(value) > 0.55 else "black"
        axes.text(column, row, form.format(value), ha="center", va="center", color=ink, fontsize=8)


def _price_by_weight(findings: Findings) -> Figure:
    stock = findings.stocks["price"].sample(15_000, 0)
    stock = stock[np.random.default_rng(0).permutation(len(stock))]
    figure, all_axes = _axes(2, 4.4, sharey=True)
    for axes, name in zip(all_axes, ("clarity", "color"), strict=True):
        seen, places = np.unique(stock.column(name), return_inverse=True)
        shades = matplotlib.colormaps["viridis"].resampled(len(seen))
        size = 4 if len(stock) > 2000 else 12
        dots = axes.scatter(
            stock.column("carat"),
            stock.prices,
            size,
            places,
            cmap=shades,
            vmin=-0.5,
            vmax=len(seen) - 0.5,
            linewidths=0,
        )
        figure.colorbar(dots).set_ticks(range(len(seen)), labels=[RANKS[name][int(rank)] for rank in seen])
        _logarithmic(axes)
        axes.set(xlabel="carat", title=f"By {name.replace('color', 'colour')}")
    all_axes[0].set_ylabel("price")
    return figure


def _predicted_against_actual(findings: Findings) -> Figure:
    actual = findings.stocks["price"].prices
    figure, all_axes = _axes(len(_SHOWN), sharex=True, sharey=True)
    for axes, name in zip(all_axes, _SHOWN, strict=True):
        axes.scatter(actual, findings.held_out["price"][name], 4, _BLUE, alpha=_alpha(actual), linewidths=0)
        axes.plot(*[[actual.min(), actual.max()]] * 2, color="black", linewidth=0.8)
        _logarithmic(axes)
        axes.set(xlabel="actual", title=TITLES[name])
    all_axes[0].set_ylabel("predicted")
    return figure


def _residuals(findings: Findings) -> Figure:
    actual = findings.stocks["price"].prices
    figure, all_axes = _axes(len(_SHOWN), sharex=True, sharey=True)
    for axes, name in zip(all_axes, _SHOWN, strict=True):
        predicted = findings.held_out["price"][name]
        axes.scatter(predicted, 100 * (actual / predicted - 1), 4, _BLUE, alpha=_alpha(actual), linewidths=0)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set(xscale="log", ylim=(-60, 60), xlabel="predicted", title=TITLES[name])
        _plain_ticks(axes.xaxis)
    all_axes[0].set_ylabel("actual over predicted, %")
    return figure


def _alpha(points: np.ndarray) -> float:
    return float(np.clip(4000 / len(points), 0.1, 0.7))


def _importance(findings: Findings) -> Figure:
    scores = findings.results["ours"]["price"]
    fields = sorted(scores[DEFAULT]["importance"], key=scores[DEFAULT]["importance"].get)
    figure, all_axes = _axes(len(_SHOWN), 3.2, sharex=True, sharey=True)
    for axes, name in zip(all_axes, _SHOWN, strict=True):
        bars = axes.barh(fields, [scores[name]["importance"][field] for field in fields], color=_BLUE)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.set(xlabel="rise in RMSE", title=TITLES[name])
        axes.margins(x=0.2)
    return figure


def _confusion(findings: Findings) -> Figure:
    actual = findings.stocks["cut"].column("cut").astype(int)
    seen = np.unique(actual)
    figure, all_axes = _axes(len(_SHOWN), 3.8, sharey=True)
    for axes, name in zip(all_axes, _SHOWN, strict=True):
        matrix = confusion_matrix(actual, findings.held_out["cut"][name].argmax(axis=1), labels=seen, normalize="true")
        axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1)
        _label_cells(axes, matrix, [RANKS["cut"][rank] for rank in seen], "{:.0%}")
        axes.set(xlabel="predicted", title=TITLES[name])
    all_axes[0].set_ylabel("actual")
    return figure


def _roc(findings: Findings) -> Figure:
    actual = findings.stocks["cut"].column("cut").astype(int)
    figure, all_axes = _axes(len(_SHOWN), sharey=True)
    for axes, name in zip(all_axes, _SHOWN, strict=True):
        for rank in np.unique(actual):
            axes.plot(*roc_curve(actual == rank, findings.held_out["cut"][name][:, rank])[:2], label=RANKS["cut"][rank])
        axes.plot([0, 1], [0, 1], color=_GREY, linewidth=0.8)
        axes.set(xlabel="false positive rate", title=TITLES[name])
    all_axes[0].set_ylabel("true positive rate")
    all_axes[0].legend(loc="lower right")
    return figure


# The name of its file, its caption, the task that it needs, and how it is drawn.
_PLOTS: tuple[tuple[str, str, str, Callable[[Findings], Figure]], ...] = (
    ("comparison", "Error, and how often a better stone comes out cheaper", "price", _comparison),
    ("distributions", "Distributions", "price", _distributions),
    ("correlations", "Correlations, with grades ranked from worst to best", "price", _correlations),
    ("price-by-weight", "Price by weight and grade", "price", _price_by_weight),
    ("predicted", "Predicted against actual, held out by stone", "price", _predicted_against_actual),
    ("residuals", "Residuals, held out by stone", "price", _residuals),
    ("importance", "Importance: each field shuffled in turn, the measurements with the weight", "price", _importance),
    ("confusion", "Confusion matrices for cut, as shares of each actual grade", "cut", _confusion),
    ("roc", "ROC curves for cut, each grade against the rest", "cut", _roc),
)


def draw_plots(findings: Findings) -> Iterator[tuple[str, str, bytes]]:
    """Each plot's name, caption and PNG."""
    for name, caption, task, draw in _PLOTS:
        if task in findings.stocks:
            with matplotlib.rc_context(_STYLE):
                picture = io.BytesIO()
                draw(findings).savefig(picture, format="png", dpi=110)
            yield name, caption, picture.getvalue()
