"""A backtest over any days, on request. It changes no forecast."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from solar_pipeline.core.errors import DataError
from solar_pipeline.core.settings import ClockTime, suggestion
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import LONGEST
from solar_pipeline.core.sun import DAY
from solar_pipeline.evaluation.backtest import backtest, folds
from solar_pipeline.evaluation.rivals import with_rivals
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.issued import with_target
from solar_pipeline.forecasting.names import BASELINES
from solar_pipeline.forecasting.registry import make_model, models_for
from solar_pipeline.forecasting.task import Task
from solar_pipeline.forecasting.tasks import TASKS
from solar_pipeline.lake import Lake
from solar_pipeline.operations.champions import settings_of
from solar_pipeline.operations.history import read_history
from solar_pipeline.stages.features import all_features


@dataclass(frozen=True)
class Experiment:
    """`first` and `last` are local days. `model` is a name or `all`; None is the site file's, or else the default.

    `issue_times` are spans of the site's clock after midnight, in place of the task's own. `delay` is how late the
    measurements are taken to arrive.
    """

    task: str
    first: pd.Timestamp
    last: pd.Timestamp
    model: str | None = None
    target: str | None = None
    refit_every: int | None = None
    quantiles: tuple[float, ...] = ()
    issue_times: tuple[timedelta, ...] = ()
    delay: timedelta = timedelta(0)


def after_midnight(issue_time: object) -> timedelta | None:
    """A time of the clock, such as `08:15`, as one of an experiment's `issue_times`. None if it is no quarter-hour."""
    try:
        time = TypeAdapter(ClockTime).validate_python(issue_time)
    except ValidationError:
        return None
    return None if time.minute % 15 else timedelta(hours=time.hour, minutes=time.minute)


def replay(lake: Lake, site: Site, experiment: Experiment) -> tuple[pd.DataFrame, str]:
    """`replay_history` on all that the lake holds of the site."""
    _models(site, experiment)  # a mistyped name is refused before any work
    all_features(lake, site)
    return replay_history(read_history(lake, site), experiment)


def replay_history(history: History, experiment: Experiment) -> tuple[pd.DataFrame, str]:
    """The forecasts of the model, the baselines and any rivals beside what happened, and the model's name."""
    site, task = history.site, TASKS[experiment.task]
    chosen, models = _models(site, experiment)
    targets = task.targets(history)
    if not targets or history.daily.empty:
        raise DataError(f"{site.name} has no data for the {task.name} task. See `solar-pipeline quality {site.name}`.")
    target = experiment.target or targets[0]
    if target not in targets:
        raise DataError(f"The {task.name} task cannot predict {target!r} here; {suggestion(target, targets)}")
    _check_period(experiment, history.daily.date)

    issues = _issues(task, site, experiment)
    table = task.table(history.reported_late(experiment.delay) if experiment.delay else history, target, issues)
    levels = sorted({*site.levels, *experiment.quantiles})
    rows = backtest(task, table, folds(task, table, issues, experiment.refit_every), models, levels, chosen)
    rows = with_rivals(site, history.weather, with_target(rows, target))
    return rows.assign(horizon=LONGEST.get(task.name, task.name)), chosen


def _models(site: Site, experiment: Experiment) -> tuple[str, dict[str, dict[str, Any]]]:
    """The model that is tried, and the settings of it and of those that it is compared with."""
    task = TASKS[experiment.task]
    usual = getattr(site, task.name).model or task.default_model
    chosen = usual if experiment.model in (None, "all") else str(experiment.model)
    names = [chosen, *(models_for(task.name) if experiment.model == "all" else BASELINES)]
    models = {name: settings_of(site, task, name) for name in names}
    make_model(chosen, task.name, models[chosen])
    return chosen, models


def _issues(task: Task, site: Site, experiment: Experiment) -> pd.DatetimeIndex:
    """A time that the clock skips is taken as the next that it shows, and one that it repeats as the first."""
    if not experiment.issue_times:
        return task.specification.backtest_issues(site, experiment.first, experiment.last)
    days = pd.date_range(experiment.first, experiment.last)
    return site.utc([day + time for day in days for time in experiment.issue_times]).unique().sort_values()


def _check_period(experiment: Experiment, dates: pd.Series) -> None:
    first, last = experiment.first, experiment.last
    if last < first:
        raise DataError(f"--end {last:%Y-%m-%d} is before --start {first:%Y-%m-%d}.")
    if not dates.between(first, last).any() or first < dates.min() - 366 * DAY or last > dates.max() + 366 * DAY:
        raise DataError(f"Choose --start and --end within the data, {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}.")
