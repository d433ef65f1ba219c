"""The measurements in pictures: how complete they are, and their daily, monthly and yearly shape."""

import calendar
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from solar_pipeline.aggregation.hourly import to_hours
from solar_pipeline.core.schema import TOTAL_OF
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.lake import Lake, Part, fingerprint
from solar_pipeline.lake.cache import cached
from solar_pipeline.quality.checks import EXCLUDING
from solar_pipeline.quality.timeline import DAILY
from solar_pipeline.reports import cleaning, theme, words
from solar_pipeline.reports.page import render

RECENT_YEARS = 4  # calendar years in the figures that show single hours or days
MIN_MONTH_DAYS = 15
STATES = {"Complete": "#bfdcee", "Flagged": theme.ORANGE, "Partial": "#9c4f86", "Missing": "#2b3442"}
MONTHS = list(calendar.month_abbr)[1:]


def section(lake: Lake, site: Site) -> str:
    """The figures of the site's main measurement: power where there is any, and otherwise irradiance."""
    daily = lake.read_all("daily_observations", site.name)
    column = next((name for name in ("ac_power", "ghi") if name in daily and daily[name].notna().any()), None)
    if column is None:
        return ""
    total, years = TOTAL_OF[column], [part.key for part in lake.parts("validated_observations", site.name)]
    totals = daily.set_index("date")[total].dropna()
    flags = _by_year(lake, site, "validated_observations", years, _flagged_days).get(column, pd.Series(dtype=float))
    states = day_states(totals, flags.dropna())
    recent = [year for year in years if int(year) <= totals.index[-1].year][-RECENT_YEARS:]
    hours = pd.concat(lake.read(Part("hourly_observations", site.name, year)) for year in recent)
    pictures = {"calendar": _calendar(states), "monthly": _monthly(totals)}
    if hourly := column in hours and hours[column].notna().any():
        after = hours.set_index("time")
        pictures["hours"] = _day_by_hour(site, after[column].dropna())
    else:
        after = daily[daily.date.dt.year.isin(map(int, recent))].set_index("time")
    before = _by_year(lake, site, "raw_observations", recent, _raw_hours if hourly else _raw_days)
    differences = lake.read(Part("seasonal_differences", site.name), ["date", total, f"{total}_difference"])
    if total in differences and differences[f"{total}_difference"].notna().any():
        pictures["differences"] = _differences(differences.set_index("date"), total)
    facts = {"column": column, "total": total, "hourly": hourly, "years": recent, "days": states.value_counts()}
    compared = cleaning.compare(site, before, after, column, hourly)
    return render("data.html", pictures=pictures, cleaning=compared, **facts)


def day_states(totals: pd.Series, flagged: pd.Series) -> pd.Series:
    """Each date's key in STATES, from the daily totals, and whether each date with readings has a flag."""
    known = totals.index.union(flagged.index)
    days = pd.date_range(known[0], known[-1])
    has_total, has_flag = days.isin(totals.index), days.isin(flagged.index[flagged > 0])
    conditions = {"Flagged": has_flag, "Complete": has_total, "Partial": days.isin(flagged.index)}
    return pd.Series(np.select(list(conditions.values()), list(conditions), "Missing"), days)


def _by_year(lake: Lake, site: Site, table: str, years: list[Any], reduce: Callable[..., pd.DataFrame]) -> pd.DataFrame:
    """Readings are reduced a year at a time, and only when that year has changed."""

    def one(part: Part) -> pd.DataFrame:
        inputs = fingerprint(site.timezone, lake.digest(part), reduce.__name__)
        return cached(
            (lake.store.location(), part.site, part.table, part.key, "report"), inputs, lambda: reduce(lake, site, part)
        )

    frames = (one(Part(table, site.name, year)) for year in years)
    return pd.concat([frame for frame in frames if len(frame)] or [pd.DataFrame()])


def _flagged_days(lake: Lake, site: Site, part: Part) -> pd.DataFrame:
    """By date and column: 1 where a check left a reading out, 0 where none did, and null without readings."""
    rows = lake.read(part, ["time", "duration", *TOTAL_OF, *(f"{name}_flag" for name in TOTAL_OF)])
    flags = rows.reindex(columns=[f"{name}_flag" for name in TOTAL_OF]).isin(EXCLUDING).set_axis(list(TOTAL_OF), axis=1)
    present = flags | rows.reindex(columns=list(TOTAL_OF)).notna()
    return flags.astype(float).where(present).groupby(_dates(site, rows)).max()


def _raw_hours(lake: Lake, site: Site, part: Part) -> pd.DataFrame:
    rows = lake.read(part)
    return to_hours(rows, site.timezone).set_index("time") if (rows.duration < DAILY).any() else pd.DataFrame()


def _raw_days(lake: Lake, site: Site, part: Part) -> pd.DataFrame:
    rows = lake.read(part)
    return rows.groupby(site.utc(_dates(site, rows))).mean(numeric_only=True)


def _dates(site: Site, rows: pd.DataFrame) -> pd.DatetimeIndex:
    """A row a day long belongs to the date that holds its middle."""
    return site.dates(rows.time.mask(rows.duration >= DAILY, rows.time + DAY / 2))


@theme.chart(height=226, bottom=44)
def _calendar(ax: Axes, states: pd.Series) -> None:
    first, last = states.index.year[[0, -1]]
    grid = np.full((last - first + 1, 366), np.nan)
    grid[states.index.year - first, states.index.day_of_year - 1] = pd.Index(STATES).get_indexer(states)
    colours, extent = ListedColormap(list(STATES.values())), (0, 366, last + 0.5, first - 0.5)
    ax.imshow(grid, colours, vmin=0, vmax=len(STATES) - 1, extent=extent, aspect="auto", interpolation="none")
    ax.hlines(np.arange(first, last) + 0.5, 0, 366, "white", linewidth=min(3, 20 / len(grid)))
    years = range(first, last + 1, len(grid) // 8 + 1)
    ax.set_yticks(years, map(str, years))
    ax.set_xticks(np.arange(0, 12, 2) * 30.5, MONTHS[::2])
    ax.grid(False)
    for name, colour in STATES.items():
        ax.plot([], [], "s", color=colour, markersize=9, label=name)
    theme.label(ax, y="Year, a stripe for each day")
    theme.legend(ax)


@theme.chart(height=226, bottom=62)
def _day_by_hour(ax: Axes, site: Site, values: pd.Series) -> None:
    clock = site.local(values.index)
    start = clock[0].normalize()
    grid = np.full((24, (clock[-1] - start).days + 1), np.nan)
    grid[(clock - clock.normalize()) // HOUR, (clock - start).days] = values
    left = dates.date2num(start)
    extent = (left, left + grid.shape[1], 0, 24)
    image = ax.imshow(grid, vmin=0, extent=extent, origin="lower", aspect="auto", interpolation="none")
    ax.set_yticks(range(0, 25, 6), [f"{hour:02}:00" for hour in range(0, 25, 6)])
    ax.grid(False)
    theme.label(ax, y="Local time")
    theme.date_axis(ax)
    theme.colour_key(ax, image, words.with_unit(str(values.name)))


@theme.chart(height=226, bottom=44)
def _monthly(ax: Axes, totals: pd.Series) -> None:
    """The latest three years stand out against all earlier ones."""
    months = totals.groupby([totals.index.year, totals.index.month])
    means = months.mean().where(months.count() >= min(MIN_MONTH_DAYS, months.count().max()))
    table = means.unstack().reindex(columns=range(1, 13)).dropna(how="all")
    if len(earlier := table.iloc[:-3]):
        lines = ax.plot(range(12), earlier.to_numpy().T, color="#aab2c0", linewidth=0.7)
        lines[0].set_label("Earlier" if len(earlier) > 1 else str(earlier.index[0]))
    styles = [("^-", theme.GREEN), ("s-", theme.ORANGE), ("o-", theme.BLUE)][-len(table) :]
    for (year, values), (style, colour) in zip(table.iloc[-3:].iterrows(), styles, strict=True):
        ax.plot(range(12), values, style, color=colour, label=str(year), clip_on=False)
    ax.set(xlim=(-0.3, 11.3), ylim=(0, 1.08 * table.max(axis=None) or 1))
    ax.set_xticks(range(0, 12, 2), MONTHS[::2])
    theme.label(ax, y=f"{words.with_unit(str(totals.name))}, mean of a day")
    theme.legend(ax)


@theme.chart(height=226, rows=2, bottom=22)
def _differences(axes: Any, days: pd.DataFrame, total: str) -> None:
    days = days.loc[: days[f"{total}_difference"].last_valid_index()].iloc[-RECENT_YEARS * 365 :]
    titles = {total: words.with_unit(total), f"{total}_difference": f"Less 365 days before ({words.unit(total)})"}
    axes[1].sharex(axes[0])
    for ax, (name, title) in zip(axes, titles.items(), strict=True):
        ax.plot(days.index.to_numpy(), days[name], linewidth=0.5)
        ax.locator_params("y", nbins=3)
        theme.label(ax, y=title)
        theme.date_axis(ax)
