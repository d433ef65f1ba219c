"""Apply the checks of `weather_checks` to weather forecasts: a flag on each value set aside, and findings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from solar_pipeline.core.plurals import counted
from solar_pipeline.core.schema import QUANTITIES
from solar_pipeline.core.sites import Site
from solar_pipeline.ingest.clock import utc_times
from solar_pipeline.quality.check import IRRADIANCE, findings_table, periods
from solar_pipeline.quality.feed import value_columns
from solar_pipeline.quality.timeline import DAY, SOLAR, solar_days, to_seconds
from solar_pipeline.quality.weather_checks import CHECKS, DARKEST, ENOUGH_LIGHT, LOW_SUN, ForecastRows

# Until the end, a flag is a position in FLAGS: text for each of a year's values would cost more than the checks.
FLAGS, SOUND = pd.array([None, *CHECKS], "str"), 0


def validate_forecasts(
    site: Site, rows: pd.DataFrame, earlier: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`rows` with a `<column>_flag` for each column that failed a check, and the findings.

    `earlier` are the rows of the year before. They serve only to judge the `extra_columns`.
    """
    issues = ForecastRows(site, rows, ForecastRows(site, earlier) if earlier is not None and len(earlier) else None)
    flags = {}
    for column in value_columns(rows):
        faults = [check.flag(issues, column) & rows[column].notna().to_numpy() for check in CHECKS.values()]
        flags[column] = np.select(faults, list(range(1, len(FLAGS))), SOUND)
        is_radiation = column in IRRADIANCE or np.isfinite(issues.usual_clearness.get(column, np.nan)).any()
        if is_radiation and (flags[column] != SOUND).any():
            flags[column] = _with_remnants(issues, column, flags[column])
    for column in _radiation(issues, list(flags)) if "ghi" in flags else ():
        # The same source's other radiation shares the fault, even where its own values could be true.
        whole_day = ~issues.anywhere((flags["ghi"] == SOUND) & (issues.values("ghi") > 0)) & (flags["ghi"] != SOUND)
        shares_fault = whole_day & (flags[column] == SOUND) & rows[column].notna()
        flags[column] = np.where(shares_fault, flags["ghi"], flags[column])
    flagged = {column: pd.Series(FLAGS[own], rows.index) for column, own in flags.items() if (own != SOUND).any()}
    found = findings_table(_findings(site, rows, flagged))
    return rows.assign(**{f"{column}_flag": names for column, names in flagged.items()}), found


def _with_remnants(issues: ForecastRows, column: str, flags: np.ndarray) -> np.ndarray:
    """`flags`, extended to the remnants of a day that was set aside.

    An issue that begins at dusk, or ends at dawn, holds too little of that day's light to be judged. If it holds no
    sound light either, it shares the fault of that day in the source's previous issue, or of the day before in its
    own. Left alone, its zeros would be all that is known of the day, and would read as a dark one. A night hour that
    the clock already counts to another date is spared.
    """
    values = issues.values(column)
    is_present, is_sound = ~np.isnan(values), flags == SOUND
    least = DARKEST * issues.usual_clearness.get(column, 1) * issues.above_air.clip(min=LOW_SUN)
    has_sound_light = issues.anywhere(is_sound & (values > least))
    is_remnant = issues.total(issues.above_air * issues.hours * is_present) <= ENOUGH_LIGHT
    rows = {
        "source": issues.rows["source"].to_numpy(),
        "issued_at": to_seconds(issues.rows["issued_at"]),
        "solar_day": issues.solar_day,
        "fault": pd.Series(flags).where(~is_sound & ~is_remnant & ~has_sound_light),
    }
    days = pd.DataFrame(rows).groupby(issues.day).first()
    in_previous_issue = days.groupby(["source", "solar_day"])["fault"].shift()
    on_day_before = days.groupby(["source", "issued_at"])["fault"].shift()
    inherited = in_previous_issue.fillna(on_day_before).fillna(SOUND).to_numpy(int)[issues.day]
    middle = np.mean(issues.span, axis=0)
    noon = middle - (solar_days(issues.site, middle) % 1 - 0.5) * DAY
    is_same_date = issues.site.dates(utc_times(middle)) == issues.site.dates(utc_times(noon))
    return np.where(is_present & is_sound & is_remnant & is_same_date & ~has_sound_light, inherited, flags)


def passed(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of `weather_forecasts` with null for each value that was set aside."""
    flags = [name for name in rows.select_dtypes(exclude="number") if name.endswith("_flag")]
    return rows.assign(**{flag[:-5]: rows[flag[:-5]].where(rows[flag].isna()) for flag in flags})


def _radiation(issues: ForecastRows, columns: list[str]) -> list[str]:
    """The columns besides `ghi` that are radiation: by their name, or by being zero at night."""
    night = issues.sun_at_most == 0
    extras = [name for name in columns if name not in QUANTITIES]
    dark_at_night = [name for name in extras if night.any() and np.mean(abs(issues.values(name)[night]) > 1) < 0.01]
    return [name for name in columns if name in SOLAR and name != "ghi"] + dark_at_night


def _findings(site: Site, rows: pd.DataFrame, flags: dict[str, pd.Series]) -> Iterator[dict[str, object]]:
    for column, names in flags.items():
        for name, faulty in rows.groupby(names):
            check, values = CHECKS[str(name)], faulty[column]
            extremes = " to ".join(dict.fromkeys(f"{value:.6g}" for value in (values.min(), values.max())))
            unit = f" {QUANTITIES[column].unit}" if column in QUANTITIES else ""
            times = np.unique(to_seconds(faulty["time"]))
            dates = periods(site, times)
            share = len(faulty) / rows[column].count()
            is_stray = len(faulty) < 3 and name == "forecast_range"
            yield {
                "check": name,
                "column": column,
                "first": faulty["time"].min(),
                "last": faulty["time"].max(),
                "count": len(faulty),
                "share": share,
                "message": f"{counted(len(faulty), 'forecast value')} ({extremes}{unit}) {check.fault}: {dates}.",
                "periods": periods(site, times, most=len(times)),
                "action": "set aside",
                "severity": "info" if is_stray else "warning",
                "advice": check.advice,
            }
