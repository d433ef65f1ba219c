"""The intraday table: a row for each quarter-hour from an issue to the end of its reach.

Its features of the group DAY_AHEAD depend on a fitted day-ahead model, so they are NaN until `with_base` fills them.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from solar_pipeline.core import specification
from solar_pipeline.core.as_of import Measurements, measured_times
from solar_pipeline.core.grid import TimeGrid
from solar_pipeline.core.specification import Specification
from solar_pipeline.core.sun import DAY, DAYLIGHT_ZENITH, HOUR
from solar_pipeline.forecasting.engine import Base
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.intraday import columns
from solar_pipeline.forecasting.intraday.condition import Condition
from solar_pipeline.forecasting.intraday.day_ahead import DayAhead, recipe_at
from solar_pipeline.forecasting.intraday.features import against_day_ahead, sun_features, weather_features
from solar_pipeline.forecasting.intraday.latest import PAST_DAYS, Daylight, Latest
from solar_pipeline.forecasting.intraday.pairs import pairs
from solar_pipeline.forecasting.intraday.quarter_hours import (
    ClockHours,
    latest_known,
    measured_quarters,
    measured_until,
)
from solar_pipeline.forecasting.plant import plant_terms, with_recognised_mount
from solar_pipeline.forecasting.power.envelope import physical_model
from solar_pipeline.forecasting.power.table import targets
from solar_pipeline.forecasting.rows import MEASURED, SUN_PATH
from solar_pipeline.forecasting.table import Feature, Group, Table, declared
from solar_pipeline.forecasting.task import Stacking, Task

TRAINING_SPAN = 365 * DAY


@dataclass(frozen=True)
class IntradayTable(Table):
    """`rows` also hold the number of each one's `issue` in `latest`, and its `position` in the time grid."""

    latest: Latest = field(kw_only=True)
    day_ahead: DayAhead = field(kw_only=True)


def build(
    kind: Specification, history: History, target: str, asked: pd.DatetimeIndex, memory: pd.DataFrame | None
) -> Table:
    """See `Task.table`. `scale` is the day-ahead forecast's, along the sun's path. `memory` is by midnight."""
    site, kind, is_power = history.site, kind.for_site(history.site), target == "ac_power"
    nights = site.utc(site.dates(asked).unique()) if memory is None else pd.DatetimeIndex(memory.index)
    history = with_recognised_mount(history, pd.DatetimeIndex([recipe_at(site, nights[0]).cutoff]), None)
    since = nights[0] - DAY
    if memory is None and len(measured := measured_times(history.hourly, target)):
        since = min(since, max(measured[0] - DAY, since - TRAINING_SPAN))
    hours = ClockHours(TimeGrid.spanning(site, since - (PAST_DAYS + 1) * DAY, asked[-1] + kind.reach, kind.step))
    grid = hours.grid
    potential = _at_potential(history, grid.starts[0], asked[-1])
    day_ahead = DayAhead.of(potential, target, hours, since, memory)

    path = physical_model(history.site, grid.sky, target)
    daylight = Daylight(grid, day_ahead.scale(path), day_ahead.of_quarter("size"), path)
    metered, minutes = measured_quarters(history, target, hours, path)
    outcomes, _ = measured_quarters(potential, target, hours, path)
    is_learnable = ~np.isnan(outcomes.observed) & (daylight.scale > 0) & (memory is None)
    is_learnable &= (grid.starts >= since) & (grid.starts < nights[-1])
    rows, issues = pairs(kind, grid, asked, is_learnable, day_ahead.issued_at)
    issue, position, own = (rows[name].to_numpy() for name in ("issue", "position", "own"))

    condition = Condition.of(history, hours, metered, minutes, daylight.scale, daylight.size) if is_power else None
    light, _ = measured_quarters(history, "ghi", hours, grid.sky.ghi.to_numpy())
    latest = Latest(daylight, issues, condition.potential if condition else metered, light, outcomes)
    reading = latest_known(metered, issues, path > 0)  # unlike `latest.last`, also of a plant that is down
    step_minutes = np.where(reading >= 0, minutes[reading], 60)[issue]
    is_corrected = latest.unmeasured_hours[issue] < columns.STALE_HOURS

    rows = pd.concat([rows, outcomes.to_frame().iloc[own].set_axis(rows.index)], axis=1).assign(
        size=daylight.size[position],
        scale=daylight.scale[position],
        limit=day_ahead.of_quarter("limit")[position],
        persistence=latest.persistence(issue, position),
        metered=np.where(np.isnat(metered.withdrawn_at), metered.observed, np.nan)[own],
        scored=grid.sky.zenith.to_numpy()[own] < DAYLIGHT_ZENITH,
        measured_until=measured_until(history, target, issues)[issue],
        within_hour=np.where((step_minutes <= 15) & is_corrected, MEASURED, SUN_PATH),
    )
    rows["basis"] = _basis(day_ahead, rows, is_corrected)
    if condition:
        of_today = np.where(reading // grid.per_day == grid.ended_by(issues) // grid.per_day, reading, -1)[issue]
        hours_on = (own - of_today) * (grid.step / HOUR)
        rows = rows.join(condition.updated(plant_terms(history, rows, asked), of_today, hours_on))
    return IntradayTable.of(
        rows.drop(columns="own"),
        _features(history.weather, latest, day_ahead, rows, step_minutes),
        memory=day_ahead.memory_at(nights) if memory is None else memory,
        plant=site if is_power else None,
        latest=latest,
        day_ahead=day_ahead,
    )


def _features(
    weather: pd.DataFrame, latest: Latest, day_ahead: DayAhead, rows: pd.DataFrame, step_minutes: np.ndarray
) -> dict[Feature, np.ndarray]:
    """`step_minutes` (rows) is the time between the meter's latest readings."""
    issue, position = rows.issue.to_numpy(), rows.position.to_numpy()
    of_the_meter = {
        columns.HOURS_ON: latest.hours_on(issue, position),
        columns.UNMEASURED_HOURS: latest.unmeasured_hours[issue],
        "latest:step": np.log(step_minutes),
    }
    features = (
        declared(Group.SUN, sun_features(latest.daylight, position))
        | declared(Group.RECENT, of_the_meter | latest.features(issue, position))
        | declared(Group.VIEW, weather_features(weather, latest, day_ahead.issued_at, issue, position))
        | declared(Group.DAY_AHEAD, dict.fromkeys(columns.OF_DAY_AHEAD, np.full(len(rows), np.nan)))
    )
    return {feature: values.astype(np.float32) for feature, values in features.items()}


def _at_potential(history: History, first: pd.Timestamp, last_issue: pd.Timestamp) -> History:
    """`History.at_potential` for the hours before `last_issue`, and the quarter-hours from `first` up to it."""
    hourly, quarter_hours = history.hourly, history.quarter_hours
    needed = {
        "hourly": hourly.loc[:last_issue] if len(hourly) else hourly,
        "quarter_hours": quarter_hours.loc[first:last_issue] if len(quarter_hours) else quarter_hours,
    }
    return replace(history, daily=pd.DataFrame(), **needed).at_potential()


def _basis(day_ahead: DayAhead, rows: pd.DataFrame, is_corrected: np.ndarray) -> np.ndarray:
    """The day-ahead forecast's basis, with what the row adds to it or lacks."""
    of_quarter, bases = pd.factorize(np.r_[day_ahead.of_quarter("basis"), ["climatology"]], use_na_sentinel=False)
    phrases = [
        f"{measurements}{basis}{derived}"
        for basis in bases
        for measurements in ("", "latest measurements and ")
        for derived in ("", ", derived along the sun's path")
    ]
    basis = of_quarter[np.where(rows.position == rows.own, rows.own, -1)]
    return np.array(phrases, object)[4 * basis + 2 * is_corrected + (rows.within_hour == SUN_PATH).to_numpy()]


def as_of_midnight(rows: pd.DataFrame, memory: pd.DataFrame) -> pd.DataFrame:
    """A model learns from the year up to its night, as known then. So it is the same at whatever hour it is fitted."""
    night = memory.index[0]
    is_known = Measurements.of(rows).is_known(night) & (rows.valid_at >= night - TRAINING_SPAN)
    return rows.assign(trains=rows.trains & is_known, withdrawn_at=rows.withdrawn_at.mask(is_known))


def fit_base(table: Table, night: pd.Timestamp, until: pd.Timestamp) -> Base:
    """See `Stacking.fit`."""
    assert isinstance(table, IntradayTable)
    return table.day_ahead.fit(night, until)


def with_base(table: Table, rows: pd.DataFrame, base: Base) -> pd.DataFrame:
    """See `Stacking.apply`."""
    assert isinstance(table, IntradayTable)
    if rows.empty:
        return rows
    quantiles = table.day_ahead.quantiles(base, rows.issued_at.max(), table.latest.daylight.path)
    features = against_day_ahead(table.latest, quantiles, rows)
    return rows.assign(**{name: values.astype(np.float32) for name, values in features.items()})


def _refit_every(days_of_history: int) -> int:
    """From 3 to 61 days. What changes from day to day is in the latest measurements, so a fit lasts."""
    return int(np.clip((days_of_history / 52) ** 2, 3, 61))


INTRADAY = Task(
    specification.INTRADAY,
    "nowcast",
    targets,
    build,
    _refit_every,
    in_hindsight=as_of_midnight,
    stacking=Stacking("day_ahead", fit_base, with_base),
)
