from argparse import SUPPRESS, ArgumentParser
from typing import TYPE_CHECKING

from typer import Context

from diamond_pricer.cli.display import aligned, say

if TYPE_CHECKING:
    from diamond_pricer.pricing.answers import Quote

# Its options come from the declaration of a stone's fields, which loads numpy. Typer would need them at the start of
# every command, so it passes this one's arguments on untouched.
OWN_PARSER = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def _parser() -> ArgumentParser:
    from diamond_pricer.stones.fields import INPUTS

    usage = "diamond-pricer price --carat 1.01 --color G --clarity VS2 [OPTIONS]"
    parser = ArgumentParser("diamond-pricer price", usage, price.__doc__, allow_abbrev=False)
    for name, field in INPUTS.items():
        spellings = dict.fromkeys((f"--{name.replace('_', '-')}", f"--{name}"))
        parser.add_argument(*spellings, metavar="VALUE", default=SUPPRESS, help=field.about.replace("%", "%%"))
    parser.add_argument("--model", metavar="NAME[:VERSION]", help="Use this model, not the live one.")
    parser.add_argument("--models", metavar="DIR", help="The models folder.")
    parser.add_argument("--json", action="store_true", help="Print the quote as /price gives it.")
    return parser


def price(context: Context) -> None:
    """Price one stone."""
    import orjson

    from diamond_pricer.pricing.pricer import Pricer
    from diamond_pricer.registry.store import Registry

    stone = vars(_parser().parse_args(context.args))
    model, models, as_json = (stone.pop(name) for name in ("model", "models", "json"))
    quote = Pricer(Registry.open(models)).price(stone, model)
    if as_json:
        print(orjson.dumps(quote).decode())
        return
    print(aligned(_lines(quote), indent=""))
    for warning in quote["warnings"]:
        say(warning["message"])


def _lines(quote: "Quote") -> list[tuple[str, str]]:
    def money(amount: float) -> str:
        return f"{amount:,.{2 if amount < 100 else 0}f}"

    currency, model = f" {quote['currency']}" if quote["currency"] else "", quote["model"]
    lines = [
        ("Fair price", f"{money(quote['price'])}{currency} ({money(quote['price_per_carat'])} a carat)"),
        ("90% range", f"{money(quote['low'])} to {money(quote['high'])}"),
        ("Confidence", f"{quote['confidence']}; similar stones: {quote['similar_stones']:,}"),
    ]
    if quote["asking_ratio"] is not None:
        verdict = f": {quote['verdict']}" if quote["verdict"] else ""
        lines.append(("Asking price", f"{quote['asking_ratio']:.2f} times the fair price{verdict}"))
    return [*lines, ("Model", f"{model['name']}:{model['version']}, with prices from {quote['price_date']}")]
