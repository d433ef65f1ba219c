"""Outages and limits of the site file that the plant's output contradicts. Forecasts obey them all the same."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from solar_pipeline.condition.assessment import RECOVERED
from solar_pipeline.condition.declarations import moment, to_paste
from solar_pipeline.condition.export_limits import HOURS_ABOVE, SAME_LIMIT, lifted
from solar_pipeline.condition.plant_days import LEAST_RUNNING, PlantDays
from solar_pipeline.core.sun import HOUR


class Contradiction(NamedTuple):
    hours: np.ndarray  # (days, 24): those with more output than is declared
    declared: str  # names the entry
    advice: str


def contradictions(days: PlantDays) -> Iterator[Contradiction]:
    """One for each entry. A share that leaves enough to measure is not among them: its error is found as a level."""
    power = np.where(days.stands, days.first_power, np.nan)
    yield from _of_availability(days, power)
    yield from _of_export_limits(days, power)


def _of_availability(days: PlantDays, power: np.ndarray) -> Iterator[Contradiction]:
    site = days.site
    size = max(days.size.max(), site.plant.largest_kw or 0)
    for entry, start, end in zip(site.availability, *site.availability_spans(), strict=True):
        kw = _during(days, power, start, end)
        hours = _above(kw, entry.limit_kw or np.inf)
        share = 0 if entry.limit_kw == 0 else entry.share
        if share is not None and share < LEAST_RUNNING:
            runs = kw > np.maximum((RECOVERED[0] * share + RECOVERED[1]) * size, days.standby[:, None])
            hours |= runs & (runs.sum(axis=1, keepdims=True) >= HOURS_ABOVE)
        if hours.any():
            first = days.hours[hours.argmax()]
            ended = f'If it ended then, give it `until: "{site.local([first])[0]:%Y-%m-%d %H:%M}"`.'
            advice = ended if first > start else "If it never held, remove it."
            yield Contradiction(hours, f"the `availability` entry from {moment(days, start)}", advice)


def _of_export_limits(days: PlantDays, power: np.ndarray) -> Iterator[Contradiction]:
    times, limits = days.site.export_limits()
    keys = ["`plant.export_limit_kw`", *(f"the `plant.changes` entry from {moment(days, time)}" for time in times)]
    spans = zip([days.hours[0], *times], [*times, days.hours[-1] + HOUR], strict=True)
    for key, limit_kw, (start, end) in zip(keys, [days.site.plant.export_limit_kw, *limits], spans, strict=True):
        if (hours := _above(_during(days, power, start, end), limit_kw or np.inf)).any():
            midnight = days.site.utc(days.site.dates(days.hours[hours.ravel()][:1]))[0]
            lift = to_paste("plant.changes", [f"from: {moment(days, midnight)}, export_limit_kw: null"])
            ended = f"If the limit ended then, say so, or give the new one in place of null. {lift}"
            advice = ended if midnight > start else "If it never held, remove it."
            yield Contradiction(hours, f"the limit of {limit_kw:g} kW in {key}", advice)


def _during(days: PlantDays, power: np.ndarray, start: pd.Timestamp, end: pd.Timestamp) -> np.ndarray:
    """`power` (days, 24), but NaN in the hours that do not lie wholly between `start` and `end`."""
    return np.where(((days.hours >= start) & (days.hours + HOUR <= end)).reshape(power.shape), power, np.nan)


def _above(power: np.ndarray, limit_kw: float) -> np.ndarray:
    """Marks the hours (days, 24) above a limit, on the days that would end it had it been found."""
    return (power > (1 + SAME_LIMIT) * limit_kw) & lifted(power, limit_kw).any(axis=1, keepdims=True)
