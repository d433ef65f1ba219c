"""The estimate: what the pyranometer or the plant should have read, given the weather measured at the same time.

It is no forecast. An issue is the start of a local day: models learn from earlier days, and read that day's weather.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from solar_pipeline.condition.delivery import as_declared
from solar_pipeline.core import specification
from solar_pipeline.core.arrays import ratio
from solar_pipeline.core.as_of import measured_times
from solar_pipeline.core.clear_days import clear_days
from solar_pipeline.core.local_days import BEFORE, HOURS_A_DAY, LocalDays, measured_days
from solar_pipeline.core.plant import clear_yield
from solar_pipeline.core.plant_size import most_possible, size_at, size_at_dawn
from solar_pipeline.core.schedule import Schedule
from solar_pipeline.core.schema import DAILY_TOTALS
from solar_pipeline.core.specification import Specification
from solar_pipeline.core.sun import DAY, DAYLIGHT_ZENITH, HOUR
from solar_pipeline.forecasting.estimate.curves import as_curves
from solar_pipeline.forecasting.estimate.traces import SNOW, Grids, snow_cover, traces
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.table import Feature, Group, Table, declared, free_name, names
from solar_pipeline.forecasting.task import Task

MEASURED_WEATHER = "measured weather"
PLANT = ("ac_power", "energy")
IRRADIANCE = ("ghi", "dni", "dhi", "poa_global", "insolation")
USUAL_INDEX = 0.75  # the clear-sky index of a day without measured insolation
NOT_VARIABLES = r"^date$|_(?:provisional|withdrawn_at|available_at)$"


def targets(history: History) -> list[str]:
    """Each measure of the sun that has weather beside it: a plant's first, hours before days."""
    found = []
    for target in specification.ESTIMATE.targets:
        rows = _observations(history, target)
        if rows.loc[measured_times(rows, target), _inputs(rows, target)].notna().any(axis=None):
            found.append(target)
    return found


def build(
    kind: Specification, history: History, target: str, asked: pd.DatetimeIndex, memory: pd.DataFrame | None
) -> Table:
    """See `Task.table`."""
    site, history = history.site, history.undisturbed()
    dates = site.dates(asked.union(measured_times(_observations(history, target), target))).unique()
    table = table_of_days(history, target, dates)
    is_asked = site.dates(table.rows.issued_at).isin(site.dates(asked))
    return replace(table, rows=table.rows[table.rows.trains | is_asked].reset_index(drop=True))


def table_of_days(history: History, target: str, dates: pd.DatetimeIndex) -> Table:
    """A row for each hour of the site's `dates`, or for a daily target each date. `history` is `undisturbed`.

    `scale` is the physical model's clear sky. A plant's `scale` and `limit` follow what the site file declares, so that
    such a loss is no shortfall.
    """
    site = history.site
    rows, features = (_days if target in DAILY_TOTALS else _hours)(history, target, LocalDays(site, dates))
    table = Table.of(rows, features | declared(Group.CLOCK, {"day_of_year": site.local(rows.valid_at).day_of_year}))
    has_weather = table.rows[names(table.features, Group.WEATHER)].notna().any(axis=1)
    rows = table.rows.assign(
        trains=rows.observed.notna() & has_weather & (rows.scale > 0),
        basis=np.where(has_weather, MEASURED_WEATHER, "history"),
        metered=rows.observed.where(rows.withdrawn_at.isna()),
    )
    return replace(table, rows=rows)


def _hours(history: History, target: str, days: LocalDays) -> tuple[pd.DataFrame, dict[Feature, np.ndarray]]:
    site, grid, position, day = history.site, days.grid, days.positions[days.own], np.nonzero(days.own)[0]
    starts, sky, clear = grid.starts[position], grid.sky.iloc[position], _clear(target, days)
    size, limit = np.ones(len(days.dates)), np.full(len(days.dates), np.inf)
    if target in PLANT:
        size, best = size_at(site, _at_first_size(history).hourly, days.starts).to_numpy().T
        limit = most_possible(site, best)
    yesterday = slice(BEFORE - HOURS_A_DAY, BEFORE)
    latest = days.known(history.hourly, target, days.starts)[:, yesterday]
    persistence = ratio(np.nansum(latest, axis=1), (clear[:, yesterday] * ~np.isnan(latest)).sum(axis=1) * size)
    outcomes = grid.measured(history.hourly, target).to_frame().iloc[position].reset_index(drop=True)
    rows = outcomes.assign(
        issued_at=days.starts[day],
        valid_at=starts,
        valid_until=starts + HOUR,
        scale=clear[days.own] * size[day],
        limit=limit[day],
        persistence=persistence[day],
        scored=sky.zenith.to_numpy() < DAYLIGHT_ZENITH,
    )
    if target in PLANT:
        schedule = Schedule.of(site)
        running = schedule.mean(schedule.running, rows.valid_at, rows.valid_until)
        declared_kw = np.maximum(*(schedule.limit_kw[schedule.period_at(time)] for time in (starts, starts + HOUR / 2)))
        rows["scale"], rows["limit"] = rows.scale * running, np.fmin(rows.limit * running, declared_kw)
        rows["irradiance"] = grid.measured(history.hourly, "ghi").observed[position]

    weather = {name: values[:, BEFORE:] for name, values in _weather(history, target, days).items()}
    views = traces(weather, (days.of(grid.sky.ghi) * days.own)[:, BEFORE:])
    plain = {name: values for name, values in weather.items() if name != SNOW}
    grids = declared(Group.WEATHER, plain) | declared(
        Group.VIEW, {name: weather[name] for name in weather.keys() - plain} | views
    )
    clock = declared(Group.CLOCK, {"zenith": sky.zenith, "azimuth": sky.azimuth, "hour": site.local(starts).hour})
    return rows, clock | {feature: values[days.own[:, BEFORE:]] for feature, values in grids.items()}


def _days(history: History, target: str, days: LocalDays) -> tuple[pd.DataFrame, dict[Feature, np.ndarray]]:
    site, daily = history.site, history.daily
    measured, scale = measured_days(site, daily, target, days.dates), clear_days(site, days.dates, target)
    if target in PLANT:
        scale = _as_declared(history, days, scale * _size_on(history, days.dates))
    rows = measured.to_frame().assign(
        issued_at=days.starts,
        valid_at=days.starts,
        valid_until=days.ends,
        scale=scale,
        limit=np.inf,
        persistence=ratio(measured_days(site, daily, target, days.dates - DAY).known(days.starts), scale),
        scored=scale > 0,
    )
    means = {free_name(name): measured_days(site, daily, name, days.dates).observed for name in _inputs(daily, target)}
    weather = _weather(history, target, days)
    curves = as_curves(days, weather | {"clear": _clear(target, days)}) if weather else {}
    return rows, declared(Group.WEATHER, means) | curves


def _size_on(history: History, dates: pd.DatetimeIndex) -> np.ndarray:
    """The plant's first size in kW, as all the days before each of `dates` had shown it."""
    site = history.site
    every = dates.union(site.dates(measured_times(history.daily, "energy")))
    energy = measured_days(site, _at_first_size(history).daily, "energy", every)
    return size_at_dawn(site, every, energy, clear_days(site, every, "energy"))[every.get_indexer(dates)]


def _as_declared(history: History, days: LocalDays, clear_kwh: np.ndarray) -> np.ndarray:
    """`clear_kwh` (days), less the share that what is declared takes of a day as bright as each was."""
    site = history.site
    insolation = measured_days(site, history.daily, "insolation", days.dates).observed
    index = np.nan_to_num(ratio(insolation, clear_days(site, days.dates, "insolation")), nan=USUAL_INDEX).clip(0.1, 1)
    rows = pd.DataFrame({"valid_at": days.starts, "valid_until": days.ends, "scale": clear_kwh})
    return (
        clear_kwh if Schedule.of(site).is_plain else as_declared(site, rows, (index * clear_kwh)[:, None])[:, 0] / index
    )


def _at_first_size(history: History) -> History:
    """With the output divided by the capacity that is declared to have run."""
    schedule, hours = Schedule.of(history.site), history.potential
    if hours.empty or (schedule.running == 1).all():
        return history
    running = schedule.mean(schedule.running, hours.time, hours.time + HOUR)
    return replace(history, potential=hours.assign(potential=ratio(hours.ac_power.to_numpy(), running))).at_potential()


def _observations(history: History, target: str) -> pd.DataFrame:
    return history.daily if target in DAILY_TOTALS else history.hourly


def _clear(target: str, days: LocalDays) -> np.ndarray:
    """(days, OFFSETS): a plant's clear-sky output as a share of its size, or else clear-sky irradiance in W/m²."""
    return days.of(clear_yield(days.grid.site, days.grid.sky) if target in PLANT else days.grid.sky.ghi)


def _inputs(rows: pd.DataFrame, target: str) -> list[str]:
    """Irradiance is weather to a plant, but nothing that measures the sun is an input for irradiance."""
    barred = PLANT if target in PLANT else PLANT + IRRADIANCE
    columns = rows.columns.astype(str).str.removesuffix("_provisional").unique()
    return [name for name in columns[~columns.str.contains(NOT_VARIABLES)] if name not in barred]


def _weather(history: History, target: str, days: LocalDays) -> Grids:
    """Each input (days, OFFSETS), as it stood when the day ended."""
    weather = {free_name(name): days.known(history.hourly, name, days.ends) for name in _inputs(history.hourly, target)}
    return weather | snow_cover(weather, days.of(days.grid.sky.ghi)) if weather and target in PLANT else weather


def _refit_every(days_of_history: int) -> int:
    return int(np.clip(days_of_history // 8, 7, 92))


ESTIMATE = Task(specification.ESTIMATE, "same-day-blend", targets, build, _refit_every)
