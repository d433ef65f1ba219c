"""One horizon's night: select features, train the champion, and issue its forecast."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd

from solar_pipeline.errors import DataError
from solar_pipeline.forecasting.engine import Fitted, Recipe, chosen, fit, issue, select, training_rows
from solar_pipeline.forecasting.horizons import task_of, within
from solar_pipeline.forecasting.task import Task
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.lake.cache import cached
from solar_pipeline.lake.fingerprints import LEARNERS, content_digest
from solar_pipeline.lake.stage import FORECASTING, stage
from solar_pipeline.operations import archive
from solar_pipeline.operations.champions import champion, settings_of
from solar_pipeline.operations.history import HISTORY, read_history
from solar_pipeline.sites import Site

log = logging.getLogger(__name__)
T = TypeVar("T")
LEADING = ["issued_at", "valid_at", "valid_until", "target", "horizon", "model", "basis", "total"]


@dataclass(frozen=True)
class Issue:
    """One horizon of one site at one issue time. `model` stands in for the champion.

    A `replay` leaves the stored features and recipes alone, since they describe the site's current forecast.
    """

    lake: Lake
    site: Site
    horizon: str
    at: pd.Timestamp
    model: str | None = None
    replay: bool = False

    @property
    def task(self) -> Task:
        return task_of(self.horizon)

    def refreshed(self, table: str, inputs: str, build: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """The horizon's rows of `table`, built anew unless they come from these `inputs`."""
        if self.replay:
            return _shared(self, ("replay", table, self.horizon), inputs, build)
        part = Part(table, self.site.name, self.horizon)
        self.lake.refresh([part], inputs, build)
        return self.lake.read(part)


@stage(by="horizon", version=1, inputs=HISTORY, settings=FORECASTING, libraries=LEARNERS, writes_itself=True)
def selected_features(lake: Lake, site: Site, horizon: str, issued_at: pd.Timestamp, replay: bool = False) -> None:
    """The features kept for the night's model: by recursive elimination for an outlook."""
    _selection(Issue(lake, site, horizon, issued_at, None, replay))


@stage(
    by="horizon",
    version=1,
    inputs=(*HISTORY, "selected_features", "champions"),
    settings=FORECASTING,
    libraries=LEARNERS,
    writes_itself=True,
)
def trained_models(
    lake: Lake, site: Site, horizon: str, issued_at: pd.Timestamp, model: str | None = None, replay: bool = False
) -> None:
    """The champion's recipe (name, settings, features, cut-off and seed) and its feature importances."""
    _recipes(Issue(lake, site, horizon, issued_at, model, replay))


@stage(
    by="horizon",
    version=1,
    inputs=(*HISTORY, "selected_features", "trained_models", "champions"),
    settings=FORECASTING,
    libraries=LEARNERS,
    writes_itself=True,
)
def forecasts(
    lake: Lake, site: Site, horizon: str, issued_at: pd.Timestamp, model: str | None = None, replay: bool = False
) -> None:
    """The archive of issued forecasts. Nothing in it is ever rewritten, and a backfill adds nothing to it."""
    _issue(Issue(lake, site, horizon, issued_at, model, replay))


def _selection(night: Issue) -> pd.DataFrame:
    """For each target, which features the task selects from what was known at the issue time."""

    def build() -> pd.DataFrame:
        return _stack({target: select(night.task, table, night.at) for target, table in _tables(night).items()})

    inputs = _inputs(night)
    return night.refreshed(
        "selected_features", inputs, lambda: _shared(night, ("selection",), inputs, build).assign(horizon=night.horizon)
    )


def _recipes(night: Issue) -> pd.DataFrame:
    """For each target, the champion's recipe and what it learned of importance."""
    selection = _selection(night)
    model = night.model or champion(night.lake, night.site, night.horizon, night.at).model
    settings = settings_of(night.site, night.task, model)

    def train(target: str) -> pd.DataFrame:
        features = chosen(selection[selection.target == target])
        fitted = _fitted(night, target, Recipe(model, night.at, features, settings))
        recipe, importances = fitted.recipe, fitted.model.importances().to_dict()
        texts = {"settings": recipe.settings, "features": recipe.features, "importances": importances}
        row = {"horizon": night.horizon, "model": recipe.model, "cutoff": recipe.cutoff, "seed": recipe.seed}
        return pd.DataFrame([row | {name: json.dumps(value) for name, value in texts.items()}])

    return night.refreshed(
        "trained_models",
        _inputs(night, trained_models.version, model),
        lambda: _stack({target: train(target) for target in _tables(night)}),
    )


def _issue(night: Issue) -> None:
    """Issue each trained model's forecast into the archive. A site without data for the horizon issues none."""
    recipes = {row.target: _recipe(row) for row in _recipes(night).itertuples()}
    if not recipes:
        return

    def build() -> pd.DataFrame:
        return _stack({target: _forecast(night, target, recipe) for target, recipe in recipes.items()})

    models = tuple(recipe.model for recipe in recipes.values())
    rows = within(
        _shared(night, ("forecast", models), _inputs(night, trained_models.version, forecasts.version, recipes), build),
        night.horizon,
    )
    archive.add(night.lake, night.site.name, rows[[*LEADING, *rows.columns.drop(LEADING)]])


def _forecast(night: Issue, target: str, recipe: Recipe) -> pd.DataFrame:
    fitted = _fitted(night, target, recipe)
    return issue(night.task, _tables(night)[target], fitted, pd.DatetimeIndex([night.at]), night.site.levels)


def _fitted(night: Issue, target: str, recipe: Recipe) -> Fitted:
    """The recipe's model, or the default where it cannot be fitted: a forecast is always issued."""
    table = _tables(night)[target]
    inputs = trained_models.fingerprint_of(
        night.site, recipe, content_digest(training_rows(table, recipe.cutoff).reset_index())
    )
    try:
        return _shared(night, ("model", target, recipe.model), inputs, lambda: fit(night.task, table, recipe))
    except DataError as error:
        if recipe.model == night.task.default_model:
            raise
        log.warning("%s: %s stands in for %s: %s", night.site.name, night.task.default_model, recipe.model, error)
        return _fitted(night, target, replace(recipe, model=night.task.default_model, settings={}))


def _recipe(row: Any) -> Recipe:
    return Recipe(row.model, row.cutoff, tuple(json.loads(row.features)), json.loads(row.settings), row.seed)


def _inputs(night: Issue, *more: Any) -> str:
    return selected_features.fingerprint(night.lake, night.site, night.horizon, night.at, *more)


def _shared(night: Issue, slot: tuple[Any, ...], inputs: str, build: Callable[[], T]) -> T:
    """Work that a task's horizons have in common is done once, also when each runs in its own process."""
    return cached((night.lake.store.location(), night.site.name, night.task.name, *slot), inputs, build)


def _tables(night: Issue) -> dict[str, pd.DataFrame]:
    """The task's table for each target."""

    def build() -> dict[str, pd.DataFrame]:
        history, issues = read_history(night.lake, night.site), pd.DatetimeIndex([night.at])
        return {target: night.task.table(history, target, issues) for target in night.task.targets(history)}

    return _shared(night, ("tables",), _inputs(night), build)


def _stack(by_target: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return stack(rows.assign(target=target) for target, rows in by_target.items())
