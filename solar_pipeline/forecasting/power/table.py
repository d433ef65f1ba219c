"""The table of power, or of irradiance at a station: a row for each hour from an issue to the end of its reach."""

from dataclasses import replace

import numpy as np
import pandas as pd

from solar_pipeline.aggregation.daily import TOTAL_PER_MEAN
from solar_pipeline.core import specification
from solar_pipeline.core.as_of import measured_times
from solar_pipeline.core.grid import TimeGrid
from solar_pipeline.core.plant_size import most_possible, size_at
from solar_pipeline.core.schema import SNOW
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import Specification
from solar_pipeline.core.sun import DAY, DAYLIGHT_ZENITH, HOUR, noon_height
from solar_pipeline.forecasting.day_totals import whole_days
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.plant import plant_terms, with_recognised_mount
from solar_pipeline.forecasting.power.carry_over import LAST_QUARTER, last_quarter
from solar_pipeline.forecasting.power.days_ahead import DaysAhead
from solar_pipeline.forecasting.power.envelope import RECENT_DAYS, SHAPE_EVERY, STATION_SIZE, Envelope, physical_model
from solar_pipeline.forecasting.power.parts import subdivide
from solar_pipeline.forecasting.power.recent import Recent
from solar_pipeline.forecasting.power.weather_features import weather_features
from solar_pipeline.forecasting.rows import days_ahead
from solar_pipeline.forecasting.table import (
    CLOCK,
    LAST_LEAD_GROUP,
    LEAD_GROUP,
    NO_WEATHER,
    NOON_HEIGHT,
    Feature,
    Group,
    Table,
    declared,
    free_name,
)
from solar_pipeline.forecasting.task import Task
from solar_pipeline.weather.forecasts import Forecasts, of_leaders

PHYSICS_HOURS = 60  # with fewer daylight hours measured than this, history has little to say
SHAPE_AGE = pd.Timedelta(SHAPE_EVERY)  # the most by which the envelope's shape is older than an issue
MISJUDGED = 2  # a plant's size was taken for this many times too large or too small
SIZES = ["size", "best", "hours_measured"]  # the columns of the table's memory, before the envelope's shape


def targets(history: History) -> list[str]:
    """Power for a plant, even one that has measured nothing yet; otherwise irradiance, if it is measured hourly."""
    measured = [name for name in specification.DAY_AHEAD.targets if len(measured_times(history.hourly, name))]
    return ["ac_power"] if history.site.plant.capacity_kw else measured[:1]


def build(
    kind: Specification, history: History, target: str, asked: pd.DatetimeIndex, memory: pd.DataFrame | None
) -> Table:
    """See `Task.table`. `scale` is the site's fitted clear-sky envelope.

    Models learn and forecast hours. Where the specification's step is shorter, the table's `parts` divide them.
    """
    kind, history = kind.for_site(history.site), with_recognised_mount(history, asked, memory)
    site, is_power, hourly = history.site, target == "ac_power", history.at_potential().hourly
    learned_from = measured_times(hourly, target)
    if memory is not None:
        learned_from = learned_from[learned_from + HOUR > memory.index[0]]
    grid = _grid(kind, site, asked.union(learned_from[:1]).union(learned_from[-1:]))
    rows, position = _rows(kind, grid, asked, grid.starts.isin(learned_from))
    (issue, issues), in_scored_span = pd.factorize(rows.issued_at), rows.pop("in_scored_span")

    envelope = Envelope(grid, physical_model(site, grid.sky, target), grid.measured(hourly, target))
    if memory is None:
        memory = _memory(envelope, hourly, is_power, issues)
    else:
        memory = memory.iloc[[0] * len(issues)].set_axis(issues)
    recent = Recent(envelope, memory, memory.drop(columns=SIZES).to_numpy(np.float32), kind.days + 1, kind.later_days)
    terms = plant_terms(history, rows, asked) if is_power else None
    levels = np.ones(len(issues)) if terms is None else terms.level.groupby(issue).last().to_numpy()
    # Snow counts when a plant's power is delivered, and a station has no use for a forecast of power.
    usable = history.weather.drop(columns=list(SNOW) if is_power else "ac_power", errors="ignore")
    weather, sources = weather_features(usable.rename(columns=free_name), DaysAhead.of(recent, issue, position), levels)
    forecast = of_leaders(list(sources.values()), len(rows))

    size, best, hours_measured = memory[SIZES].to_numpy()[issue].T
    rows = pd.concat([rows, terms, envelope.measured.to_frame().iloc[position].set_axis(rows.index)], axis=1).assign(
        size=size,
        scale=recent.envelope_at(issue, position) * size,
        limit=most_possible(site, best, terms.level.to_numpy()) if terms is not None else np.inf,
        persistence=recent.last_day_index()[issue],
        basis=_basis(forecast, hours_measured),
        metered=history.hourly.reindex(columns=[target])[target].reindex(rows.valid_at).to_numpy(float),
    )
    if is_power:
        rows["irradiance"] = grid.measured(hourly, "ghi").observed[position]
        rows[NOON_HEIGHT] = np.where(
            hours_measured < PHYSICS_HOURS, noon_height(site, site.dates(rows.valid_at)), np.nan
        )
    features = _own_features(recent, issue, position) | weather
    if len(history.quarter_hours):
        ending = last_quarter(history.quarter_hours, target, recent)[issue]
        features |= declared(Group.TODAY, {LAST_QUARTER: np.where(in_scored_span, np.nan, ending)})
    rows[LEAD_GROUP] = 0
    if kind.later_days:
        beyond = (days_ahead(site, rows) - kind.first_day).clip(0)
        rows[LEAD_GROUP] = _lead_groups(rows, beyond, forecast)
        features |= declared(Group.LEAD, {"lead:days": beyond, "lead:weather_age": forecast.age})

    is_asked, plant, parts = rows.issued_at.isin(asked), site if is_power else None, None
    # Where only days have been measured, the outlook has learned the plant and these hours have not: its figure stands.
    days_measured = (measured_times(history.daily, "energy") + DAY).searchsorted(issues, side="right")[issue]
    has_totals = ~(is_power & (hours_measured == 0) & (days_measured > 0))
    days, whole_day = whole_days(site, plant, rows[is_asked & has_totals], TOTAL_PER_MEAN[target])
    rows["whole_day"] = whole_day.reindex(rows.index, fill_value=-1)
    if kind.step < HOUR and is_asked.any():
        hours = rows.assign(issue=issue, position=position, in_scored_span=in_scored_span)[is_asked]
        parts = subdivide(history, target, kind.step, recent, hours)
        if is_power:
            parts = replace(parts, rows=parts.rows.join(plant_terms(history, parts.rows, asked)))
    return Table.of(rows, features, memory=memory, plant=plant, parts=parts, days=days)


def _grid(kind: Specification, site: Site, times: pd.DatetimeIndex) -> TimeGrid:
    """The hours that an issue at any of the ascending `times` looks back on or forecasts, or one that forecast it."""
    back, ahead = (RECENT_DAYS + kind.days + 1) * DAY + SHAPE_AGE, (kind.days + 2) * DAY
    return TimeGrid.spanning(site, times[0] - back, times[-1] + ahead)


def _rows(
    kind: Specification, grid: TimeGrid, asked: pd.DatetimeIndex, is_measured: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """The hours of the issues `asked` for, and each measured one in daylight as the site's regular issues saw it.

    Also gives each row's position in `grid`.
    """
    site, is_learnable = grid.site, is_measured & (grid.sky.ghi.to_numpy() > 0)
    measured_days = site.dates(grid.starts[is_learnable]).unique()
    regular = kind.issues_covering(site, measured_days)
    for earlier in range(1, kind.later_days + 1):
        regular = regular.union(kind.issues_covering(site, measured_days - earlier * DAY))
    issues = regular.union(asked).unique().sort_values()
    # An hour that has begun still counts while a whole step of it is left.
    first, first_scored, end = map(grid.starting_from, [issues - HOUR + kind.step, *kind.scored_span(site, issues)])
    issue = np.repeat(np.arange(len(issues)), end - first)
    position = np.concatenate([np.arange(*span) for span in zip(first, end, strict=True)])
    in_scored_span = position >= first_scored[issue]
    rows = {
        "issued_at": issues[issue],
        "valid_at": grid.starts[position],
        "valid_until": grid.starts[position] + grid.step,
        "trains": issues.isin(regular)[issue] & in_scored_span & is_learnable[position],
        "scored": in_scored_span & (grid.sky.zenith.to_numpy()[position] < DAYLIGHT_ZENITH),
        "in_scored_span": in_scored_span,
    }
    kept = rows["trains"] | issues.isin(asked)[issue]
    return pd.DataFrame(rows)[kept].reset_index(drop=True), position[kept]


def _own_features(recent: Recent, issue: np.ndarray, position: np.ndarray) -> dict[Feature, np.ndarray]:
    """Those that need no weather forecast: the clock, the sun, and the site's recent past."""
    local = recent.grid.site.local(recent.grid.starts[position])
    clock = recent.grid.sky.iloc[position].assign(hour=local.hour, day_of_year=local.day_of_year)[CLOCK]
    own_past = {feature: np.asarray(values, np.float32) for feature, values in recent.features(issue, position).items()}
    return declared(Group.CLOCK, clock) | own_past


def _lead_groups(rows: pd.DataFrame, beyond: np.ndarray, forecast: Forecasts) -> np.ndarray:
    """LEAD_GROUP for `rows` that lie so many days `beyond` tomorrow."""
    age_at_issue = forecast.age - ((rows.valid_at - rows.issued_at) / DAY).to_numpy()
    days_old = np.nan_to_num(age_at_issue + 1e-6).astype(int)
    groups = np.where(forecast.values.notna().any(axis=1), (beyond + days_old).clip(1, LAST_LEAD_GROUP), NO_WEATHER)
    return np.where(beyond > 0, groups, 0)


def _memory(envelope: Envelope, hourly: pd.DataFrame, is_power: bool, issues: pd.DatetimeIndex) -> pd.DataFrame:
    """By issue: the site's `size`, its `best` hours, the daylight `hours_measured`, and the envelope's shape."""
    grid, shape_times = envelope.grid, issues.floor(SHAPE_EVERY)
    times = issues.union(shape_times.unique())
    sizes = (
        size_at(grid.site, hourly, times) if is_power else pd.DataFrame({"size": STATION_SIZE, "best": np.nan}, times)
    )
    shapes = {time: envelope.shape(time, sizes["size"][time]) for time in shape_times.unique()}
    measured = np.r_[0, np.cumsum(~np.isnan(envelope.measured.observed) & (envelope.physical > 0))]
    memory = sizes.loc[issues].assign(hours_measured=measured[grid.ended_by(issues)] * (grid.step / HOUR))
    return memory.join(pd.DataFrame([shapes[time] for time in shape_times], issues).add_prefix("shape_"))


def without_misjudged_sizes(rows: pd.DataFrame, memory: pd.DataFrame) -> pd.DataFrame:
    """An issue that took the plant for far larger or smaller than it turned out by the cut-off teaches nothing."""
    is_misjudged = np.abs(np.log(rows["size"] / memory["size"].max())) > np.log(MISJUDGED)
    return rows.assign(trains=rows.trains & ~(is_misjudged & (rows.issued_at < memory.index.max())))


def _basis(forecast: Forecasts, hours_measured: np.ndarray) -> np.ndarray:
    """What each row had to go on: the first of these that holds."""
    is_reached = forecast.values.notna().any(axis=1)
    cases = {
        "older weather forecast": is_reached & forecast.is_older,
        "weather forecast": forecast.values.filter(["ghi", "dni", "poa_global"]).notna().any(axis=1),
        "sky forecast": is_reached,
        "climatology": hours_measured >= PHYSICS_HOURS,
    }
    return np.select(list(cases.values()), list(cases), "physics")


def _refit_every(days_of_history: int) -> int:
    """From 2 days to half a year. A short history has most to gain from each new day, and is the cheapest to fit.

    Once every season has been seen twice, a fit that lasts a season loses under 0.2% to one that lasts a month.
    """
    return int(np.clip((days_of_history / 160) ** 3, 2, 183))


DAY_AHEAD = Task(specification.DAY_AHEAD, "blend", targets, build, _refit_every, in_hindsight=without_misjudged_sizes)
MONTH_AHEAD = replace(DAY_AHEAD, specification=specification.MONTH_AHEAD)
