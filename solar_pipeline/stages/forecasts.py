"""One horizon's night: select features, train the champion, and issue its forecast. Each reads what the last wrote.

A replay leaves the stored features and models alone, since they describe the site's current forecast.
"""

import pandas as pd

from solar_pipeline.core.errors import DataError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS, LONGEST, SHORTEST
from solar_pipeline.forecasting.day_figures import agreeing
from solar_pipeline.forecasting.engine import chosen, issue
from solar_pipeline.forecasting.history import LOOK_BACK
from solar_pipeline.forecasting.issued import with_target
from solar_pipeline.forecasting.tasks import task_of
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.lake.cache import cached
from solar_pipeline.lake.fingerprints import LEARNERS, content_digest
from solar_pipeline.lake.stage import FORECASTING, stage
from solar_pipeline.operations import archive, stored_models
from solar_pipeline.operations.champions import champion
from solar_pipeline.operations.history import HISTORY, read_history
from solar_pipeline.operations.training import Training, targets_of

LEADING = ["issued_at", "valid_at", "valid_until", "target", "horizon", "model", "basis", "total"]
SELECTION = ["target", "model", "feature", "selected"]
CHOICE = ("champions", "chosen_models")  # the tables that say which model is used
BY_HORIZON = {"by": "horizon", "settings": FORECASTING, "libraries": LEARNERS, "writes_itself": True}


@stage(version=8, inputs=(*HISTORY, *CHOICE), **BY_HORIZON)
def selected_features(lake: Lake, site: Site, horizon: str, issued_at: pd.Timestamp, replay: bool = False) -> None:
    """The features that the night's model is given: for an outlook, the lags that recursive elimination keeps."""
    if replay:
        return
    training, name = _training(lake, site, horizon, issued_at), champion(lake, site, horizon, issued_at).model

    def build() -> pd.DataFrame:
        by_target = (training.selection(target, name).assign(target=target) for target in training.tables)
        return stack(by_target).assign(horizon=horizon, model=name)

    inputs = selected_features.fingerprint_of(site, training.evidence, training.cutoff, name)
    lake.refresh([Part("selected_features", site.name, horizon)], inputs, build)


@stage(version=10, inputs=(*HISTORY, "selected_features", *CHOICE), also_writes=("model_arrays",), **BY_HORIZON)
def trained_models(lake: Lake, site: Site, horizon: str, issued_at: pd.Timestamp, replay: bool = False) -> None:
    """The champion, fitted on the selected features: its recipe, its feature importances and its arrays."""
    if replay:
        return
    training, name = _training(lake, site, horizon, issued_at), champion(lake, site, horizon, issued_at).model

    def train() -> stored_models.Trained:
        rows = lake.read(Part("selected_features", site.name, horizon)).reindex(columns=SELECTION)
        selected = {target: chosen(own) for target, own in rows[rows.model == name].groupby("target")}
        if training.tables.keys() - selected.keys():
            raise DataError(f"{site.name} has no features selected for {name}. Materialize selected_features first.")
        return {target: training.trained(target, name, selected[target]) for target in training.tables}

    selection = lake.digests("selected_features", site.name, horizon)
    inputs = trained_models.fingerprint_of(site, training.evidence, selection, training.cutoff, name)
    stored_models.save(lake, site, horizon, inputs, train)


@stage(version=10, inputs=(*HISTORY, "trained_models", "model_arrays", "selected_features", *CHOICE), **BY_HORIZON)
def forecasts(lake: Lake, site: Site, horizon: str, issued_at: pd.Timestamp, replay: bool = False) -> None:
    """The archive of issued forecasts. It gains the current forecast if that is missing or has changed, and
    nothing in it is ever rewritten.

    It issues from the stored models, and reads only the last weeks of history. A replay must not use a model that saw
    its future, so it fits one of its own and stores nothing of it. A site without data for the horizon issues none.
    """
    task, models = task_of(horizon), {} if replay else stored_models.load(lake, site, horizon)
    name = champion(lake, site, horizon, issued_at).model
    trained_for = lake.read(Part("selected_features", site.name, horizon), ["model"]).get("model", [])
    is_for_another = bool(models) and any(trained != name for trained in trained_for)
    if replay or is_for_another or any(recipe.cutoff > issued_at for recipe, _ in models.values()):
        training = _training(lake, site, horizon, issued_at)
        models = {target: training.trained(target, name) for target in training.tables}
    if not models:
        if targets_of(lake, site, task):
            raise DataError(f"{site.name} has no trained {horizon} model yet. Materialize trained_models first.")
        return

    rows = HORIZONS[horizon].cut(_issued(lake, site, horizon, models, issued_at)).assign(horizon=horizon)
    if HORIZONS[horizon].is_daily:
        rows = agreeing(rows, *_finer_issues(lake, site, issued_at))
    archive.add(lake, site.name, rows[[*LEADING, *rows.columns.drop(LEADING)]])
    if HORIZONS[horizon].is_rolling:
        archive.compact(lake, site.name, horizon)


def _issued(
    lake: Lake, site: Site, horizon: str, models: stored_models.Trained, issued_at: pd.Timestamp
) -> pd.DataFrame:
    """The task's whole forecast. Horizons that are cut from it, and have the same models, make it once."""
    task, issues = task_of(horizon), pd.DatetimeIndex([issued_at])

    def build() -> pd.DataFrame:
        history = read_history(lake, site, since=min(recipe.cutoff for recipe, _ in models.values()) - LOOK_BACK)
        issued = []
        for target, (recipe, fitted) in models.items():
            table = task.table(history, target, issues, fitted.memory)
            issued.append(with_target(issue(task, table, recipe, fitted, issues, site.levels), target))
        return stack(issued)

    if SHORTEST[task.name] == LONGEST[task.name]:
        return build()
    fits = [(recipe, content_digest(fitted.record.rows)) for recipe, fitted in models.values()]
    inputs = forecasts.fingerprint_of(site, [lake.digests(table, site.name) for table in HISTORY], fits, issued_at)
    return cached((lake.store.location(), site.name, task.name, "issued"), inputs, build)


def _training(lake: Lake, site: Site, horizon: str, issued_at: pd.Timestamp) -> Training:
    return Training(lake, site, task_of(horizon), HORIZONS[horizon].last_fit(site, issued_at))


def _finer_issues(lake: Lake, site: Site, issued_at: pd.Timestamp) -> list[pd.DataFrame]:
    """The archived forecasts of hours with this very issue time, whose days' totals an outlook takes over."""
    latest = (archive.latest(lake, site.name, name, issued_at) for name, kind in HORIZONS.items() if not kind.is_daily)
    return [rows for rows in latest if len(rows) and rows.issued_at.iloc[0] == issued_at]
