"""What a site measured and metered, at each of the steps at which it is forecast."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from solar_pipeline.aggregation.daily import daily
from solar_pipeline.aggregation.hourly import hourly
from solar_pipeline.aggregation.quarter_hours import quarter_hours
from solar_pipeline.core.as_of import as_fine_as
from solar_pipeline.core.schema import TOTAL_OF
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import QUARTER_HOUR
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.operations.history import by_time
from solar_pipeline.quality.checks import METER_WAS_RIGHT

QUARTER_HOURS, HOURS, DAYS = STEPS = ("quarter_hour_observations", "hourly_observations", "daily_observations")
ACTUALS = (*STEPS, "validated_observations", "potential_output")  # the tables that `Actuals` reads
VALUES = ["time", *TOTAL_OF, *TOTAL_OF.values(), *(f"{name}_step" for name in TOTAL_OF)]


@dataclass(frozen=True)
class Actuals:
    """Each table is read once, when it is first needed: all of it, or only its `years`."""

    lake: Lake
    site: Site
    years: range | None = None
    _read: dict[str, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    def at(self, target: str, step: pd.Timedelta) -> pd.DataFrame:
        """`observed` and `metered`, by the start of each interval of `step`.

        `observed` passed every check. `metered` also has the true readings of days that the site file excludes.
        """
        table = DAYS if step > HOUR else HOURS if step == HOUR else QUARTER_HOURS
        observed = metered = _at_step(self._observed(table), target, step)
        if table in self._excluded:
            metered = observed.combine_first(_at_step(self._excluded[table], target, step))
        return pd.DataFrame({"observed": observed, "metered": metered})

    def between(self, targets: tuple[str, ...], start: pd.Timestamp, end: pd.Timestamp) -> list[pd.DataFrame]:
        """All that it says of `targets` from `start` to `end`, in a form that other times and columns leave alone."""
        tables = [*map(self._observed, STEPS), *self._excluded.values()]
        values = [rows.loc[start:end].reindex(columns=targets).dropna(how="all").reset_index() for rows in tables]
        held_back = self.potential.reindex(columns=["time", "held_back"]).query("held_back == True")
        return [*values, held_back[held_back.time.between(start, end)] if len(held_back) else held_back]

    @cached_property
    def potential(self) -> pd.DataFrame:
        return self.lake.read(Part("potential_output", self.site.name), ["time", "held_back"])

    def _observed(self, table: str) -> pd.DataFrame:
        if table not in self._read:
            self._read[table] = by_time(stack(self.lake.read(part, VALUES) for part in self._parts(table)))
        return self._read[table]

    @cached_property
    def _excluded(self) -> dict[str, pd.DataFrame]:
        """STEPS around the days in `exclude`, as they would be without that key. Empty without such readings."""
        spans = [self.site.utc([period.first - DAY, period.last + 2 * DAY]) for period in self.site.exclude]
        within = [[("time", ">=", start), ("time", "<", end)] for start, end in spans]
        parts = self._parts("validated_observations") if spans else []
        readings = stack(self.lake.read(part, filters=within) for part in parts)
        if readings.empty:
            return {}
        for name in readings.filter(regex="_flag$"):
            was_right = readings[name].isin(METER_WAS_RIGHT)
            for column in readings.filter([name, name.removesuffix("flag") + "known_at"]):
                readings[column] = readings[column].mask(was_right)
        hours = hourly(self.site, readings)
        tables = quarter_hours(self.site, readings), hours, daily(self.site, hours, readings)
        return dict(zip(STEPS, map(by_time, tables), strict=True))

    def _parts(self, table: str) -> list[Part]:
        parts = self.lake.parts(table, self.site.name)
        return [part for part in parts if self.years is None or int(part.key) in self.years]


def _at_step(rows: pd.DataFrame, target: str, step: pd.Timedelta) -> pd.Series:
    """From the quarter-hours, hours or days in `rows`. A half hour needs both of its quarters."""
    if step < HOUR:
        rows = as_fine_as(rows, target, step)
    values = rows.reindex(columns=[target])[target].astype(float)
    if QUARTER_HOUR < step < HOUR:
        return (values + values.shift(-1, QUARTER_HOUR).reindex(values.index)) / 2
    return values
