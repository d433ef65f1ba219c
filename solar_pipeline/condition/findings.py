"""What happened to a plant, in words and with dates, laid out as the quality checks' findings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from solar_pipeline.condition.assessment import Assessment
from solar_pipeline.condition.plant_days import PlantDays
from solar_pipeline.core.plant_size import plant_size
from solar_pipeline.core.sun import HOUR
from solar_pipeline.quality.check import Check, counted, findings_table

APART_DAYS = 7  # hours of one kind further apart than this are findings of their own
CHECKS = {
    "outage": Check(
        "The plant produces something while the sun is up.",
        "Look in the inverter's log for those days. Deep snow, and curtailment to zero, read the same. If output is "
        "written as negative, give its column `scale: -1`.",
        action="followed",
    ),
    "curtailment": Check(
        "Output is not held flat below what the plant can make.",
        "Ask the grid operator, or look in the inverter's log. If the plant was not held back, the meter was stuck.",
        action="followed",
    ),
    "export_limit": Check(
        "Output is not held at a new limit day after day.",
        "Nothing, if the limit is meant. Otherwise look at the inverters' settings and cooling.",
        action="followed",
    ),
    "low_output": Check(
        "The plant makes about what it used to in such weather.",
        "Look for snow, dirt, or a failed string or inverter. List a loss that you know of under `exclude`.",
        action="followed",
    ),
    "capacity_step": Check(
        "The plant's output has no lasting step.",
        "Look for a failed string or inverter, or an extension. List a temporary loss under `exclude`.",
        action="followed",
    ),
    "wrong_capacity": Check(
        "The plant's best days come near its stated capacity.",
        "Correct `plant.capacity_kw` in the site file, or the unit of the plant's output.",
        action="followed",
    ),
}
Found = tuple[str, np.ndarray, str]  # the check, the hours (days, 24) that it is about, and the message


def findings(plant: Assessment) -> pd.DataFrame:
    """A row a finding. `count` is in hours of daylight, and `share` is of those measured in the year of the last."""
    days, rows = plant.days, []
    measured = ~np.isnan(days.power) & days.stands
    years = days.site.local(days.hours).year.to_numpy()
    for name, hours, message in (*_held(plant), *_limits(plant), *_changes(plant), *_capacity(days)):
        if len(at := np.flatnonzero(hours & measured)):
            share = len(at) / max(measured.ravel()[years == years[at[-1]]].sum(), len(at))
            found = {"first": days.hours[at[0]], "last": days.hours[at[-1]], "count": len(at), "share": share}
            rows.append(vars(CHECKS[name]) | found | {"check": name, "column": "ac_power", "message": message})
    return findings_table(rows)


def _held(plant: Assessment) -> Iterator[Found]:
    days, limits = plant.days, plant.limits
    under_limit = np.isfinite(limits.kw) | np.isin(np.arange(len(days)), limits.since)
    for hours in _periods(plant.outages.hours & days.stands):
        yield "outage", hours, f"No output for {counted(hours.sum(), 'hour')} of daylight: {_dates(days, hours)}."
    for hours in _periods(limits.flat & days.stands & ~under_limit[:, None]):
        heights = " to ".join(dict.fromkeys(_kw(extreme(days.power[hours])) for extreme in (np.min, np.max)))
        held = f"Held flat at {heights} kW for {counted(hours.sum(), 'hour')}"
        yield "curtailment", hours, f"{held}: {_dates(days, hours)}."


def _limits(plant: Assessment) -> Iterator[Found]:
    days, limits = plant.days, plant.limits
    for since in np.unique(limits.since[~np.isnan(limits.since)]):
        last = np.flatnonzero(limits.since == since)[-1]
        hours = (limits.flat | plant.at_limit) & _between(days, int(since), last)
        yield "export_limit", hours, f"Output was limited to {_kw(limits.kw[last])} kW: {_dates(days, hours)}."


def _changes(plant: Assessment) -> Iterator[Found]:
    days = plant.days
    for change in plant.levels.changes:
        hours = _between(days, change.first, change.last) & (days.sun > 0)
        if change.is_lasting:
            step = f"{'rose' if change.share > 1 else 'fell'} by {abs(change.share - 1):.0%}"
            around = days.site.dates(days.noon(np.array([change.first])))[0]
            yield "capacity_step", hours, f"Output for the weather {step} around {around:%Y-%m-%d}."
        elif change.share < 1:
            low = f"Output was {change.share:.0%} of what the plant used to make in such weather"
            yield "low_output", hours, f"{low}: {_dates(days, hours)}."


def _capacity(days: PlantDays) -> Iterator[Found]:
    """Output above the stated capacity is a quality check's finding."""
    stated = days.site.plant.capacity_kw
    dates = days.site.dates(days.noon(np.arange(len(days))))
    size = plant_size(days.site, dates, days.size, days.peak, days.on_plane.max(axis=1))[-1]
    if stated and size < stated:
        reached = f"The plant's best days reach {_kw(days.size[-1])} kW, far below its stated {_kw(stated)} kW."
        yield "wrong_capacity", days.sun > 0, f"{reached} Forecasts go by what it has shown."


def _periods(hours: np.ndarray) -> Iterator[np.ndarray]:
    """The marked `hours` (days, 24), a group of nearby days at a time."""
    marked = np.flatnonzero(hours.any(axis=1))
    for group in np.split(marked, np.flatnonzero(np.diff(marked) > APART_DAYS) + 1) if len(marked) else ():
        yield hours & np.isin(np.arange(len(hours)), group)[:, None]


def _between(days: PlantDays, first: int, last: int) -> np.ndarray:
    numbers = np.arange(len(days))[:, None]
    return (numbers >= first) & (numbers <= last)


def _dates(days: PlantDays, hours: np.ndarray) -> str:
    ends = days.site.dates(days.hours[hours.ravel()][[0, -1]] + HOUR / 2)
    return " to ".join(dict.fromkeys(ends.strftime("%Y-%m-%d")))


def _kw(power: float) -> str:
    return f"{power:,.0f}" if power >= 100 else f"{power:.3g}"
