"""`forecast` and `backtest` on DataFrames. They run the stages of `run`, and the experiment of the command."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import date, timedelta, tzinfo
from typing import Any, Literal, TypeAlias, Unpack

import pandas as pd
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from solar_pipeline.api.site import SiteKeys, Weather, block, ingested, remarks, site_file_keys
from solar_pipeline.api.wording import reworded, warn
from solar_pipeline.core.errors import DataError, PipelineError, SiteError
from solar_pipeline.core.settings import suggestion
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS, checked_horizons
from solar_pipeline.evaluation import verification
from solar_pipeline.experiments import Experiment, after_midnight, replay
from solar_pipeline.forecasting.point import as_forecaster
from solar_pipeline.forecasting.registry import lent, make_model
from solar_pipeline.forecasting.tasks import TASKS
from solar_pipeline.operations import archive, timing
from solar_pipeline.operations.occasion import NOW, Occasion
from solar_pipeline.reports.attention import weak_forecasts
from solar_pipeline.stages.features import all_features
from solar_pipeline.stages.forecasts import forecasts

Model: TypeAlias = str | BaseEstimator
Time = str | date  # a datetime and a pandas Timestamp are dates too


def forecast(
    measured: pd.DataFrame | None,
    *,
    latitude: float,
    longitude: float,
    timezone: str | tzinfo,
    weather: Weather | None = None,
    as_of: Time | None = None,
    horizon: Literal["intraday", "day_ahead", "7d", "14d", "21d", "28d"] = "day_ahead",
    model: Model | None = None,
    extra: Sequence[str] = (),
    **site_keys: Unpack[SiteKeys],
) -> pd.DataFrame:
    """Check the data, fit a model on what was known at `as_of`, and forecast: as `solar-pipeline run` would.

    Parameters
    ----------
    measured
        Columns such as `ac_power` (kW), `ghi` (W/m²) and `temp_air` (°C), indexed by the start of each interval, with a
        time zone. None for a new plant, which then needs `capacity_kw`.
    latitude, longitude, timezone
        Degrees north and east, and the clock that the site's days follow, such as "Europe/Berlin".
    weather
        Weather forecasts in the same columns, with `issued_at`, the time at which each row was published. A dict
        holds several sources by name. One that has `ac_power` is a rival forecast.
    as_of
        Nothing from after it is used. It is on the site's clock unless it has a zone. By default it is now or, where
        the data ended over 30 days ago, their end.
    horizon
        Quarter-hours of the next hours, hours to the end of tomorrow, or days.
    model
        A model's name, or any scikit-learn regressor, of which a copy is fitted. By default the task's own.
    extra
        Columns to keep although they are none of the lake's, such as a weather model's further variables.
    **site_keys
        `capacity_kw`, `tilt`, `azimuth`, `mount` and `export_limit_kw`; and the site file's other keys, such as
        `quantiles=[0.025, 0.975]` or `day_ahead={"step_minutes": 15, "days": 3}`.

    Returns
    -------
    A row for each `target` and interval, from `valid_at` to `valid_until` in UTC, with its `mean` and the quantiles
    `q05` to `q95`. Rows with `total` are sums: each day's `energy` (kWh) or `insolation` (kWh/m²), or an outlook's.

    Raises
    ------
    PipelineError
        Where a frame or a setting is wrong. Faults that the checks work around are DataWarnings.
    """
    (name,) = checked_horizons([str(horizon)])
    task = HORIZONS[name].task
    place = {"latitude": latitude, "longitude": longitude, "timezone": timezone}
    with _call(task, model, {**place, **site_keys}) as keys:
        given = NOW if as_of is None else _as_text(as_of)
        lake, site = ingested(measured, weather, extra, keys, until=None if given == NOW else given)
        issued_at = Occasion(lake, site, given).issue_time(name)
        all_features(lake, site)
        forecasts(lake, site, name, issued_at, True)
    if (rows := archive.latest(lake, site.name, name)).empty:
        raise DataError(
            f"There is nothing to make the {HORIZONS[name].title} of. `measured` needs usable `ac_power` or `ghi`"
            f"{'' if HORIZONS[name].is_daily else ', hourly or finer'}; a new plant needs `capacity_kw`."
        )
    if (asked := getattr(site, task).model) and set(rows.model) != {asked}:
        raise DataError(f"{asked} could not be fitted, for the reason that was logged. Try the default model.")
    weak = weak_forecasts({name: rows}, {name: rows.model.iloc[0]}, has_weather=weather is not None)
    warn([*remarks(lake, site), *(problem.message for problem in weak)])
    return rows.drop(columns=["revision", "written_at"])


def backtest(
    measured: pd.DataFrame,
    *,
    latitude: float,
    longitude: float,
    timezone: str | tzinfo,
    start: Time,
    end: Time,
    weather: Weather | None = None,
    task: Literal["intraday", "day_ahead", "outlook", "estimate"] = "day_ahead",
    model: Model | None = None,
    target: Literal["ac_power", "ghi", "energy", "insolation"] | None = None,
    baselines: bool = False,
    refit_every: int | None = None,
    issue_times: Sequence[str] = (),
    delay: timedelta = timedelta(0),
    extra: Sequence[str] = (),
    **site_keys: Unpack[SiteKeys],
) -> pd.DataFrame:
    """Replay history with a rolling origin, in which no forecast sees its future: as `solar-pipeline backtest` would.

    Parameters
    ----------
    start, end
        The first and last day to forecast, on the site's calendar.
    target
        Where the data allow several. By default the plant's output.
    baselines
        Also return the rows of persistence, climatology and any rival, against which `leaderboard` measures skill.
    refit_every
        Days between fits. By default it grows with the history; 1 equals `forecast` at each issue time.
    issue_times, delay
        Intraday only: times of the site's clock such as ["08:00", "11:00"], and how late measurements arrive.

    The other parameters are those of `forecast`. The day-ahead issue time is `day_ahead={"issue_time": "12:00"}`; by
    default 06:00 or, where tomorrow's weather arrives later, the time by which it has.

    Returns
    -------
    The rows of `forecast` without the totals, beside what was `observed`. `scored` marks those that count: in
    daylight and, day ahead, from tomorrow on.
    """
    if task not in TASKS:
        raise SiteError(f"There is no task {task!r}; {suggestion(str(task), TASKS)}")
    if task != "intraday" and (issue_times or delay):
        raise SiteError("`issue_times` and `delay` go with task='intraday'.")
    if refit_every is not None and not (isinstance(refit_every, int) and refit_every >= 1):
        raise SiteError(f"`refit_every` is a number of days, at least 1, not {refit_every!r}.")
    if not isinstance(delay, timedelta) or delay < timedelta(0):
        raise SiteError(f"`delay` is a timedelta of zero or more, such as timedelta(minutes=30), not {delay!r}.")
    times, place = _issue_times(issue_times), {"latitude": latitude, "longitude": longitude, "timezone": timezone}
    with _call(task, model, {**place, **site_keys}) as keys:
        lake, site = ingested(measured, weather, extra, keys, until=_as_text(end))
        first, last = _day(site, start), _day(site, end)
        experiment = Experiment(
            task, first, last, target=target, refit_every=refit_every, issue_times=times, delay=delay
        )
        rows, chosen = replay(lake, site, experiment)
    warn(remarks(lake, site))
    return rows[~rows.total & (baselines | (rows.model == chosen))].drop(columns="total").reset_index(drop=True)


def leaderboard(rows: pd.DataFrame) -> pd.DataFrame:
    """Every metric for each model in the rows of `backtest`, best first. Several backtests may be concatenated.

    `skill_pct`, with its 95% interval, is the pinball loss saved against the best mix of climatology and persistence.
    It needs the rows of `baselines=True`.
    """
    if not isinstance(rows, pd.DataFrame) or not {"model", "observed", "scored"} <= set(rows):
        raise DataError("`leaderboard` takes the rows that `backtest` returns.")
    if rows.target.nunique() > 1:
        raise DataError(f"The rows are of {' and '.join(rows.target.unique())}. Score one target at a time.")
    once = rows.drop_duplicates(["model", "issued_at", "valid_at"], ignore_index=True)
    return verification.leaderboard(once.assign(total=False))


@contextmanager
def _call(task: str, model: Model | None, given: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The keys of a site file that names `model` for the task. Within the block, an error speaks of no site file.

    Linear algebra gets one thread meanwhile, as in a command: on tables this small, more only spin.
    """
    keys = site_file_keys(given)
    name, loan = _named(model)
    keys[task] = block(keys, task) | ({"model": name} if name else {})
    try:
        with loan, threadpool_limits(1, "blas"):
            if name:
                make_model(name, task, {})  # a mistyped name is refused before any work
            yield keys
    except PipelineError as error:
        error.args = (reworded(str(error)),)
        raise


def _named(model: Model | None) -> tuple[str | None, AbstractContextManager[None]]:
    """The name that the model goes by, and the block within which it does. An estimator has that of its class."""
    if model is None or isinstance(model, str):
        return model, nullcontext()
    try:
        return type(model).__name__, lent(type(model).__name__, as_forecaster(model))
    except TypeError as error:
        raise SiteError(f"`model` is a model's name or a regressor, but {error}.") from None


def _as_text(time: Time) -> str:
    return time.isoformat() if isinstance(time, date) else str(time)


def _day(site: Site, day: Time) -> pd.Timestamp:
    return site.dates([timing.parse_time(_as_text(day), site)])[0]


def _issue_times(given: Sequence[str]) -> tuple[timedelta, ...]:
    spans = [after_midnight(time) for time in given] if isinstance(given, Iterable) else [None]
    if None in spans:
        raise SiteError(f"`issue_times` lists quarter-hours, such as ['08:00', '11:15'], not {given!r}.")
    return tuple(span for span in spans if span is not None)
