"""One self-contained HTML page, with the results and the plots beside it."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from diamond_pricer.files import whole_file
from diamond_training.study.conclusions import conclusions
from diamond_training.study.entrants import LEAKY, TITLES
from diamond_training.study.papers import SIDE_STUDIES
from diamond_training.study.plots import draw_plots
from diamond_training.study.run import Findings
from diamond_training.study.scores import HEADLINE, Scores

Results = dict[str, Any]

_MEASURES = {
    "r2": "R² %",
    "rmse": "RMSE",
    "mae": "MAE",
    "mean_error_percent": "Mean error %",
    "rmse_with_outliers": "RMSE with outliers",
    "accuracy": "Accuracy %",
    "precision": "Precision %",
    "recall": "Recall %",
    "f1": "F1 %",
    "kappa": "Kappa %",
    "auc": "AUC",
    "folds": "Across folds",
    "train_seconds": "Training, s",
    "score_seconds": "Scoring, s",
    "settings": "Settings chosen",
    "rating": "Rating %",
    "rows": "Rows",
    "mean_price": "Mean price",
    "mean_carat": "Mean carat",
}
_TASKS = {"price": "Price", "cut": "Cut"}
_PROTOCOLS = {
    "ours": "Our protocol",
    "thesis": "The thesis's protocol",
    "paper": "The paper's protocol",
    "searched": "The thesis's protocol, with settings searched",
}
_STAGES = {
    "true_cut": "One stage, given the true cut",
    "no_cut": "One stage, given no cut",
    "predicted_cut": "Two stages: the predicted cut, then the price",
    "mean_of_predicted_cut": "The mean price of the predicted cut, as the paper proposes",
}


def write_report(findings: Findings, folder: Path) -> Path:
    results, plots = findings.results, list(draw_plots(findings))
    page = Template((files(__package__) / "report.html").read_text("utf-8")).substitute(
        about=escape(_about(results)),
        conclusions="".join(f"<li>{escape(sentence)}</li>" for sentence in conclusions(results)),
        published="".join(_published(results)),
        plots="".join(
            f'<figure><figcaption>{caption}</figcaption><img alt="{caption}" '
            f'src="data:image/png;base64,{base64.b64encode(picture).decode()}"></figure>'
            for _, caption, picture in plots
        ),
        leaks="".join(_leaks(results)),
        tables="".join(_tables(results)),
        **{f"{protocol}_folds": count for protocol, count in results["data"]["folds"].items()},
        svm_rows=f"{results['data']['svm_rows']:,}",
    )
    outputs = {f"{name}.png": picture for name, _, picture in plots}
    outputs |= {"results.json": json.dumps(results, indent=1).encode(), "report.html": page.encode()}
    for name, content in outputs.items():
        with whole_file(folder / name) as file:
            file.write(content)
    return folder / "report.html"


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"{_shown(float(np.mean(value)))} ± {np.std(value, ddof=1):.1f}"
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={setting}" for name, setting in value.items())
    if isinstance(value, float):
        return f"{value:,.{0 if abs(value) > 100 else 1 if abs(value) >= 10 else 2}f}"
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _table(caption: str, headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th>{"".join(f"<td>{escape(_shown(c))}</td>" for c in cells)}</tr>'
        for name, *cells in rows
    )
    return f'<div class="scroll"><table><caption>{escape(caption)}</caption><tr>{head}</tr>{body}</table></div>'


def _scores_table(
    caption: str, scores: Mapping[str, Scores], names: Mapping[str, str] = TITLES, first: str = "Algorithm"
) -> str:
    measures = [measure for measure in _MEASURES if measure in next(iter(scores.values()))]
    rows = ([names.get(name, name), *(own[measure] for measure in measures)] for name, own in scores.items())
    return _table(caption, [first, *(_MEASURES[measure] for measure in measures)], rows)


def _best_first(task: str, scores: Mapping[str, Scores]) -> dict[str, Scores]:
    return dict(sorted(scores.items(), key=lambda item: item[1][HEADLINE[task]], reverse=task == "cut"))


def _about(results: Results) -> str:
    data = results["data"]
    sample = f"A sample of {data['rows']:,} of the " if data["rows"] < data["usable_rows"] else "All "
    return (
        f"{sample}{data['usable_rows']:,} usable rows of {data['source']}, which has {data['file_rows']:,}. "
        f"Fields: {', '.join(data['fields'])}. Money is in {data['currency'] or 'the currency of the file'}. "
        f"The study took {results['seconds']:,} seconds."
    )


def _published(results: Results) -> Iterator[str]:
    if "published" not in results:
        return
    yield "<h2>Published against reproduced</h2>"
    if results["data"]["rows"] < results["data"]["usable_rows"]:
        yield "<p><strong>This run used a sample, so its figures are worse than a full run's.</strong></p>"
    for protocol, task in dict.fromkeys((row["protocol"], row["task"]) for row in results["published"]):
        rows = [
            [
                TITLES[row["algorithm"]],
                row["published"],
                row["reproduced"],
                results["ours"][task][row["algorithm"]][HEADLINE[task]],
                row["outcome"],
            ]
            for row in results["published"]
            if (row["protocol"], row["task"]) == (protocol, task)
        ]
        caption = f"{_PROTOCOLS[protocol]}: {task}, {_MEASURES[HEADLINE[task]]}"
        yield _table(caption, ["Algorithm", "Published", "Reproduced", "Under our protocol", "Outcome"], rows)
    lda = results["lda_without_slips"]
    yield (
        f"<p>Discriminant analysis depends on where a few mistyped rows fall. Without the {lda['rows_dropped']} "
        f"training rows whose measurements are impossible, it gets {lda['accuracy']:.1f}% on the same test rows.</p>"
    )
    forest = results["paper"]["price"]["random-forest"]
    yield (
        f"<p>The paper's outlier rule drops {forest['test_rows_dropped_percent']}% of the test rows, the dearest "
        f"among them. With those rows put back, the same forest's RMSE is {forest['rmse_with_outliers']:,.0f}.</p>"
    )


def _leaks(results: Results) -> Iterator[str]:
    twins = results["twins"]
    yield (
        f"<h3>Twin listings</h3><p>The {twins['rows']:,} rows describe {twins['stones']:,} distinguishable stones. "
        f"Under a random split, {twins['leaked_percent']:.0f}% of test rows have a twin among the training rows.</p>"
    )
    rows = (
        [f"{_TASKS[task]}, {_MEASURES[HEADLINE[task]]}", *found.values()] for task, found in results["helped"].items()
    )
    yield _table(TITLES[LEAKY], ["Measure", "Random split, as listed", "Split by stone", "And in report order"], rows)
    if "swap_percent" in results["ours"]["price"]["linear"]:
        yield "<h3>Diameter order</h3><p>On a real stone the order means nothing. In a list it can name the seller.</p>"
        shares = [[cut, row["longer_first_percent"]] for cut, row in results["by_cut"].items()]
        if shares:
            yield _table("Listings with the longer side first", ["Cut", "% of rows"], shares)
        for task, scores in results["ours"].items():
            effect = "Mean change in price %" if task == "price" else "Grades changed %"
            rows = (
                [TITLES[n], s["as_listed"], s[HEADLINE[task]], s.get("swap_percent")]
                for n, s in _best_first(task, scores).items()
            )
            caption = f"{_TASKS[task]}: {_MEASURES[HEADLINE[task]]} by order, and the effect of a swap"
            yield _table(caption, ["Algorithm", "As listed", "Report order", effect], rows)
    if "auc" in results:
        yield "<h3>The AUC of 1.00</h3><p>The paper's classifier takes the cut as input, and predicts the cut.</p>"
        names = {"given_the_cut": "The cut itself", "without": "Everything but the cut"}
        yield _scores_table("A random forest, on a random split", results["auc"], names, "Input")


def _tables(results: Results) -> Iterator[str]:
    for protocol, title in _PROTOCOLS.items():
        for task, scores in results.get(protocol, {}).items():
            yield _scores_table(f"{title}: {task}", _best_first(task, scores))
    cheaper = {name: s["cheaper_percent"] for name, s in _best_first("price", results["ours"]["price"]).items()}
    changes = {"carat": "3% heavier", "color": "Better colour", "clarity": "Better clarity", "cut": "Better cut"}
    headings = ["Algorithm", *(changes[field] for field in cheaper["linear"])]
    yield _table("Stones that come out cheaper, %", headings, ([TITLES[n], *s.values()] for n, s in cheaper.items()))
    lead = dict(sorted(results["lead_table"].items(), key=lambda item: -item[1]["rating"]))
    yield _scores_table("The lead table: places under the thesis's protocol, and the share of measures led", lead)
    families = {
        "xgboost": "Boosting: XGBoost",
        "boosted-trees": "Boosting: trees",
        "random-forest": "Bagging: random forest",
    }
    cases = [(protocol, task) for protocol in ("thesis", "ours") for task in results[protocol]]
    rows = ([title, *(results[p][t][name][HEADLINE[t]] for p, t in cases)] for name, title in families.items())
    yield _table("Boosting against bagging", ["Ensemble", *(f"{_MEASURES[HEADLINE[t]]}, {p}" for p, t in cases)], rows)
    if results["by_cut"]:
        yield _scores_table("Mean price by cut, which says more of weight than of cut", results["by_cut"], {}, "Cut")
    if "two_stages" in results:
        yield _scores_table("Two stages against one, with XGBoost", results["two_stages"], _STAGES, "Way")
    if "side_studies" in results:
        yield from _side_studies(results)


def _side_studies(results: Results) -> Iterator[str]:
    for (data, task), published in SIDE_STUDIES.items():
        measure, scores = "r2" if task == "price" else "accuracy", results["side_studies"][data][task]
        rows = ([TITLES[name], published.get(name), own[measure]] for name, own in scores.items())
        yield _table(f"Side study, {data}: {_MEASURES[measure]}", ["Algorithm", "Published", "Reproduced"], rows)
