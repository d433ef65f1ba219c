"""Weather forecasts, held to the schema's bounds and to the sun. Each issue is judged as it arrives, by no later one.

A fault in a forecast comes from its provider or its export, and seldom spares the other hours of that day. So what is
set aside is a variable's whole solar day in that issue.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solar_pipeline.core.schema import QUANTITIES
from solar_pipeline.core.sites import Site
from solar_pipeline.quality.check import IRRADIANCE
from solar_pipeline.quality.expectations import impossible
from solar_pipeline.quality.feed import CLOCK_SLACK, value_columns
from solar_pipeline.quality.limits import NIGHT_OFFSET, OVERFLOWS, PERIHELION, TWILIGHT, above_qcrad, is_error_code
from solar_pipeline.quality.timeline import HOUR, solar_days, spans, sun_height

DARKEST = 0.006  # of the light above the air. Thick cloud lets 2% or more through; kW/m² read as W/m² give 0.1%
HIGH_SUN, DARK_HOURS = 350, 2  # W/m² above the air, with the sun 15° up; and for how long no sky is dark then
ENOUGH_LIGHT = 300  # Wh/m² above the air that a day's rows must span, to be called too dark or too bright
LOW_SUN = 150  # W/m² above the air, with the sun 6° up
CLEAR = 0.6  # of the light above the air: such a day has direct light
KNOWN_AFTER_DAYS = 30  # of a column of unknown meaning, before it can be taken for radiation
FAINT, BRIGHTEST = 0.05, 10  # times a fair day: global radiation is seldom below the first, and never above the second
MOST_DAYS, FEW_DAYS = 0.75, 0.01  # the shares of its days on which it is sunlike, and on which it may be faint
ROUNDING = 0.5  # in any unit: packing and differencing leave a cloud cover of 100.001%, or rain of -0.01 mm
ZERO_HOURS = 20  # for which hardly any temperature stays at exactly 0 °C


@dataclass(frozen=True)
class ForecastRows:
    """Rows laid out as `weather_forecasts`. A day is one solar day of one issue from one source.

    `earlier` has those of the year before, which show what a column of unknown meaning usually holds.
    """

    site: Site
    rows: pd.DataFrame
    earlier: "ForecastRows | None" = None

    @cached_property
    def span(self) -> tuple[np.ndarray, np.ndarray]:
        return spans(self.rows)

    @cached_property
    def distinct_spans(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each `span` once, and which of them is each row's. Dozens of issues may forecast the same hour."""
        of_row = self.rows.groupby(list(self.span), sort=False, dropna=False).ngroup().to_numpy()
        start, end = np.empty((2, of_row.max() + 1))
        start[of_row], end[of_row] = self.span
        return start, end, of_row

    @cached_property
    def solar_day(self) -> np.ndarray:
        return np.floor(solar_days(self.site, np.mean(self.span, axis=0)))

    @cached_property
    def day(self) -> np.ndarray:
        """The number of each row's day, from 0."""
        keys = [self.rows["source"], self.rows["issued_at"], self.solar_day]
        return self.rows.groupby(keys).ngroup().to_numpy()

    @cached_property
    def hours(self) -> np.ndarray:
        return self.rows["duration"].to_numpy() / HOUR

    @cached_property
    def above_air(self) -> np.ndarray:
        """The mean irradiance on a level plane above the air during each row, W/m²."""
        start, end, of_row = self.distinct_spans
        samples = np.linspace(0, 1, 25 if (end - start).max() > 3 * HOUR else 3)
        heights = [sun_height(self.site, start + at * (end - start)).clip(0) for at in samples]
        return PERIHELION * np.mean(heights, axis=0)[of_row]

    @cached_property
    def sun_at_most(self) -> np.ndarray:
        start, end, of_row = self.distinct_spans
        return (sun_height(self.site, start - CLOCK_SLACK, end + CLOCK_SLACK) + TWILIGHT).clip(min=0)[of_row]

    @cached_property
    def impossible(self) -> dict[str, np.ndarray]:
        """What breaks the schema's bounds by more than ROUNDING."""
        columns = {}
        for name in filter(self.rows.__contains__, QUANTITIES):
            values = self.values(name)
            bounded = values.clip(QUANTITIES[name].low, QUANTITIES[name].high)
            columns[name] = np.where(np.isclose(values, bounded, rtol=0, atol=ROUNDING), bounded, values)
        return impossible(columns)

    @cached_property
    def usual_clearness(self) -> dict[str, np.ndarray]:
        """For each column of unknown meaning: its `clearness` on a fair day, where it is radiation. Else NaN."""
        return {name: _usual_clearness(self, name) for name in extra_columns(self.rows)}

    def values(self, column: str) -> np.ndarray:
        return self.rows[column].to_numpy(float)

    def total(self, amounts: np.ndarray) -> np.ndarray:
        """For each row, the sum of `amounts` over its day."""
        return np.bincount(self.day, np.nan_to_num(amounts, posinf=0, neginf=0))[self.day]

    def anywhere(self, marked: np.ndarray) -> np.ndarray:
        return self.total(marked.astype(float)) > 0

    def clearness(self, column: str) -> np.ndarray:
        """Each day's irradiation as a share of that above the air. NaN where its rows span too little light."""
        values = np.where(self.impossible[column] if column in QUANTITIES else False, np.nan, self.values(column))
        possible = self.total(self.above_air * self.hours * ~np.isnan(values))
        return self.total(values * self.hours) / np.where(possible > ENOUGH_LIGHT, possible, np.nan)


def extra_columns(rows: pd.DataFrame) -> list[str]:
    """The columns of unknown meaning and unit, which a source lists under `extra`."""
    return [name for name in value_columns(rows) if name not in QUANTITIES]


def _usual_clearness(issues: ForecastRows, column: str) -> np.ndarray:
    """For each row, the upper quartile of the clearness of its source's earlier days, in the column's own unit.

    NaN unless those days behaved as global radiation does. Most were zero at night and not by day, unlike rain;
    and hardly any was faint, unlike direct radiation, which may rightly be zero all day.
    """
    earlier = [issues.earlier] if issues.earlier and column in issues.earlier.rows else []
    days = pd.concat([_light_by_day(each, column) for each in (*earlier, issues)], ignore_index=True)
    usual = pd.Series(np.nan, days.index)
    for _, own in days.groupby("source"):
        clearness = own.clearness.dropna()
        is_sunlike = (clearness > 0) & (own.lit_at_night[clearness.index] != 1)
        fair = clearness.where(is_sunlike).expanding(KNOWN_AFTER_DAYS).quantile(0.75)
        is_faint = is_sunlike & clearness.between(DARKEST * fair, FAINT * fair)
        is_global = (is_sunlike.expanding().mean() > MOST_DAYS) & (is_faint.expanding().mean() < FEW_DAYS)
        usual[own.index] = fair.where(is_global).reindex(own.index, method="ffill").shift()
    return usual.to_numpy()[-(issues.day.max() + 1) :][issues.day]


def _light_by_day(issues: ForecastRows, column: str) -> pd.DataFrame:
    """A row a day: its `source`, the column's `clearness`, and whether it was `lit_at_night` (1, 0 or NaN)."""
    values = abs(issues.values(column))
    rows = {
        "source": issues.rows["source"].to_numpy(),
        "clearness": issues.clearness(column),
        "peak": values,
        "night": np.where(issues.sun_at_most == 0, values, np.nan),
    }
    days = pd.DataFrame(rows).groupby(issues.day).max()
    is_judged = days.night.notna() & days.clearness.notna()
    return days.assign(lit_at_night=(days.night > 0.01 * days.peak).astype(float).where(is_judged))


def _error_code(issues: ForecastRows, column: str) -> np.ndarray:
    """A column of unknown meaning has no bounds, so only the codes that nothing would mean count there."""
    values = issues.values(column)
    if column in issues.impossible and column != "ac_power":
        return is_error_code(np.where(issues.impossible[column], values, 0))
    return np.isin(values, [*OVERFLOWS, -888.88, -888.9, -32768]) | np.isinf(values)


def _out_of_range(issues: ForecastRows, column: str) -> np.ndarray:
    """One hour a little outside, such as a humidity of 106%, goes alone. Several speak of a wrong unit."""
    outside = issues.impossible.get(column, np.zeros(len(issues.rows), bool))
    if column in issues.usual_clearness:
        outside = issues.values(column) < -NIGHT_OFFSET * issues.usual_clearness[column]
    outside = outside & ~_error_code(issues, column)
    return outside | (issues.total(outside.astype(float)) > 2)


def _too_bright(issues: ForecastRows, column: str) -> np.ndarray:
    if column in issues.usual_clearness:
        usual, values = issues.usual_clearness[column], issues.values(column)
        is_above = values > usual * (BRIGHTEST * PERIHELION * issues.sun_at_most + NIGHT_OFFSET)
        return issues.total((is_above & ~_error_code(issues, column)).astype(float)) > 1
    if column not in IRRADIANCE:
        return np.zeros(len(issues.rows), bool)
    hours_above = issues.total(above_qcrad(column, issues.values(column), issues.sun_at_most).astype(float))
    return (hours_above > 1) | ((issues.clearness(column) > 1.1) & (column in ("ghi", "dhi")))


def _too_dark(issues: ForecastRows, column: str) -> np.ndarray:
    """A whole day, or hours under a high sun. Direct light is often absent, but not on a clear day."""
    if column in issues.usual_clearness:
        return issues.clearness(column) < DARKEST * issues.usual_clearness[column]
    if column in ("ghi", "dhi", "poa_global"):
        is_dark = (abs(issues.values(column)) < DARKEST / 2 * issues.above_air) & (issues.above_air > HIGH_SUN)
        return (issues.clearness(column) < DARKEST) | (issues.total(issues.hours * is_dark) >= DARK_HOURS)
    if column == "dni" and "ghi" in issues.rows:
        return (issues.clearness(column) < DARKEST) & (issues.clearness("ghi") > CLEAR)
    return np.zeros(len(issues.rows), bool)


def _blank_as_zero(issues: ForecastRows, column: str) -> np.ndarray:
    """A humidity that is a fraction, or zero; a temperature of exactly zero all day."""
    values = issues.values(column)
    if column == "relative_humidity":
        return (values <= 1.05) & (issues.total(1.0 * (values <= 1.05)) > issues.total(1.0 * (values > 1.05)))
    if column == "temp_air":
        return (values == 0) & (issues.total(issues.hours * (values == 0)) >= ZERO_HOURS)
    return np.zeros(len(values), bool)


@dataclass(frozen=True)
class WeatherCheck:
    """`flag` marks the rows of a column that are at fault, and `fault` completes "12 forecast values ..."."""

    description: str
    advice: str
    flag: Callable[[ForecastRows, str], np.ndarray]
    fault: str


UNIT_ADVICE = "If this goes on, correct the column's `unit` or the source's `time.zone` in the site file."
CHECKS = {
    "forecast_error_code": WeatherCheck(
        "No forecast value is a code for a missing one, such as -888.88.",
        "Ask the provider, or list the code under the source's `missing`.",
        _error_code,
        "held an error code",
    ),
    "forecast_range": WeatherCheck(
        "Forecast values lie within what is physically possible.",
        UNIT_ADVICE,
        _out_of_range,
        "lay outside what is physically possible, or in a day that did",
    ),
    "forecast_too_bright": WeatherCheck(
        "Forecast radiation stays within what the sun could give.",
        UNIT_ADVICE,
        _too_bright,
        "lay in a day with more light than the sun gives, or light at night",
    ),
    "forecast_too_dark": WeatherCheck(
        "Forecast radiation is not zero, or a thousand times too small, for a whole day.",
        "Ask the provider whether it sends zeros for missing values, or correct the column's `unit`.",
        _too_dark,
        "lay in a day darker than any sky",
    ),
    "forecast_flat": WeatherCheck(
        "Forecast humidity is in percent, and temperature is not zero all day.",
        "Ask the provider whether it sends zeros for missing values, or correct the column's `unit`.",
        _blank_as_zero,
        "lay in a day that no weather would give",
    ),
}
