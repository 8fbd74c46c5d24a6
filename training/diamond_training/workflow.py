"""A whole training, for the command line, the dashboard and Python alike."""

from dataclasses import dataclass

from diamond_pricer.errors import PricerError, TrainingError
from diamond_pricer.pricing.pricer import Pricer
from diamond_pricer.registry.store import Ref, Registry
from diamond_pricer.stock.merging import MergedStock
from diamond_training import promotion
from diamond_training.data.bundled import is_bundled
from diamond_training.data.listings import Listings, read_listings
from diamond_training.promotion import Comparison
from diamond_training.recipe import Recipe
from diamond_training.suppliers import SupplierLevel, disagreements, supplier_levels
from diamond_training.tasks.fitted import Progress
from diamond_training.train import Trained, train


@dataclass(frozen=True)
class Candidate:
    """A model that is not yet stored, and what is known of it."""

    listings: Listings
    trained: Trained
    suppliers: list[SupplierLevel]
    comparison: Comparison
    # Why it should not go live unless someone has looked. Each is a clause, such as "its error is 40%".
    objections: list[str]

    def store(self, registry: Registry) -> Ref:
        return registry.add(self.trained.manifest, self.trained.files)


def prepare(registry: Registry, stock: MergedStock, recipe: Recipe) -> Listings:
    """Raises whatever can be known to be wrong before any time is spent."""
    registry.check_name(recipe.name, recipe.task)
    if recipe.holds_rows and not recipe.keep_listings and not is_bundled(stock):
        raise TrainingError(f"A {recipe.algorithm} model holds rows of your file. Allow that with --keep-listings.")
    return read_listings(stock, recipe)


def train_candidate(
    registry: Registry, listings: Listings, recipe: Recipe, progress: Progress = lambda done, needed: None
) -> Candidate:
    """Trains a model and sets it against the live one. It writes nothing."""
    trained, stones = train(listings, recipe, progress), listings.listed[listings.kept]
    suppliers = supplier_levels(listings, trained.held_out) if recipe.task == "price" else []
    objections = [*promotion.weaknesses(trained.manifest), *disagreements(suppliers)]
    try:
        has_own = registry.history(recipe.name).live is not None
        live = Pricer(registry).model(recipe.task, recipe.name if has_own else None)
    except PricerError as error:
        # A damaged model is no reason to keep a sound one from taking its place.
        failed = Comparison(recipe.name, 0, 0, None, f"fails: {error}")
        return Candidate(listings, trained, suppliers, failed, objections)
    if has_own:
        objections += promotion.departures(trained.model, live, stones.rows)
    return Candidate(listings, trained, suppliers, promotion.compare(live, stones, listings.stock.currency), objections)
