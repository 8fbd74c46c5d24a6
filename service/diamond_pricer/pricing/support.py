"""Puts into words the flags that a model raises: why it refuses a stone, or is less sure of one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from diamond_pricer.registry.manifest import Flag, Manifest, Support
from diamond_pricer.registry.outputs import raised
from diamond_pricer.stones.fields import COLUMN, RANKS
from diamond_pricer.stones.messages import Message

_TRAIN = "Train a model on stock that has such stones."
_TRAIN_OR_ASK = "Train on five such stones, or ask for bundled-market."
GENERAL_MARKET = Message(
    "ok", "general_market", None, "A general market price. For your own market, train on five or more of your prices."
)


class Markets:
    """Finds the entry of a manifest's `support` that answers for a stone."""

    def __init__(self, supports: Sequence[Support]) -> None:
        def nearest(origin: str, fancy: bool) -> int:
            fit = [(origin in market.origins, market.fancy == fancy) for market in supports]
            return fit.index(max(fit))

        # By origin, and then white or fancy.
        self.places = np.array([[nearest(origin, fancy) for fancy in (False, True)] for origin in RANKS["origin"]])

    def of(self, rows: np.ndarray) -> Any:
        """For one row or for many."""
        return self.by_grades(rows[..., COLUMN["origin"]], rows[..., COLUMN["color"]])

    def by_grades(self, origin: Any, color: Any) -> Any:
        """The grades are ranks: one of each, or a column of each."""
        return self.places[np.intp(origin), np.intp(color < 0)]


def messages_for(manifest: Manifest, market: int, words: Sequence[float]) -> tuple[Message, ...]:
    """The reasons to refuse a stone that raised these flags, or else its warnings."""
    flags = raised(manifest.onnx.flags, words)
    # An off-scale grade is also below every grade seen, which would only confuse.
    off_scale = {flag.field for flag in flags if flag.code in ("treated", "fancy_color")}
    # So would asking a white stone for its hue.
    has_only_fancy = any(flag.code == "only_fancy_colors" for flag in flags)
    messages = [
        Message(
            "unsupported" if flag.refuses else "ok",
            flag.code,
            flag.field if flag.refuses else None,
            *_wording(flag, manifest, manifest.support[market]),
        )
        for flag in flags
        if not (flag.code == "grade_below_data" and flag.field in off_scale)
        and not (flag.code == "no_hue" and has_only_fancy)
    ]
    refusals = [message for message in messages if message.status != "ok"]
    return tuple(refusals or ([GENERAL_MARKET, *messages] if manifest.general else messages))


def _wording(flag: Flag, manifest: Manifest, support: Support) -> tuple[str, str | None]:
    """What was found, and what the model accepts instead."""
    field = flag.field or ""
    priced = support.priced(field)
    if field == "origin":
        priced = list(dict.fromkeys(origin for market in manifest.support for origin in market.origins))
    basis = "by assumption" if manifest.general else "from the general market, at your level"
    # A model that starts from the general one needs few stones of a market to add it.
    other_market = flag.code in ("unseen_origin", "fancy_color", "only_fancy_colors")
    advice = _TRAIN_OR_ASK if other_market and manifest.starts_from else _TRAIN
    match flag.code:
        case "treated":
            return "Treated stones are not priced: they sell far below untreated ones.", "an untreated stone"
        case "fancy_color":
            return f"The model has no fancy colours of this origin. {advice}", "a colour from D to Z"
        case "only_fancy_colors":
            return f"The model has only fancy colours of this origin. {advice}", "a fancy colour"
        case "no_hue":
            return "A fancy colour is priced by its hue. Give fancy_color.", "a hue, such as Yellow"
        case "unseen_shape" | "unseen_origin" | "unseen_hue":
            what = flag.code.removeprefix("unseen_")
            known = ", ".join(support.priced("hue") if what == "hue" else priced)
            return f"The model has not seen this {what}, only {known}. {advice}", known
        case "grade_below_data":
            return f"The worst {field} that the model has seen is {priced[0]}. {advice}", f"{priced[0]} or better"
        case "weight_outside_data":
            weights = "{:g} to {:g} ct".format(*support.carat)
            return f"The model answers for {weights} only. {advice}", weights
        case "grade_above_data":
            return f"Priced as {field} {priced[-1]}, the best that the model has seen.", None
        case "grade_beyond_seen":
            return f"The model has seen no stone of this {field}, and prices it {basis}.", None
        case "shape_beyond_seen":
            return f"The model has seen no stone of this shape, and prices it {basis}.", None
        case "weight_beyond_seen" if manifest.general or manifest.starts_from:
            return f"The model has seen no stone of this shape near this weight, and prices it {basis}.", None
        case "weight_beyond_seen":
            return "The model has seen {:g} to {:g} ct only.".format(*support.carat_seen), None
        case "rare_hue":
            return "The model has seen few stones of this hue, or none.", None
        case "price_beyond_seen":
            return "The price is near or above the dearest that the model has seen.", None
        case "unseen_lab":
            return "The model has not seen this lab, and prices the stone as if none were given.", None
        case "unusual_proportions":
            least, most = support.proportions[field]
            return f"The {field} is unusual: nearly all lie from {least:g} to {most:g}%.", None
        case _:
            return f"The model flags this stone as {flag.code}.", None
