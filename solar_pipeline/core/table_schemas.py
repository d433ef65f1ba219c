"""Every table of the lake, with the type and meaning of each column. Dagster and the data dictionary show these.

Each file of a table has all of its declared columns, null where a site lacks them, so that the table's folder reads as
one. A site's own extra columns follow them. Times are UTC and mark the start of an interval.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from solar_pipeline.core.schema import DAILY_TOTALS, FIELDS, LEVELS, QUANTITIES, TIME, quantile_column

Columns = dict[str, tuple[pa.DataType, str]]  # by name, the type and the meaning
TEXT, NUMBER, WHOLE, FLAG = pa.string(), pa.float64(), pa.int64(), pa.bool_()
SINGLE, DATE = pa.float32(), pa.timestamp("us")

#: A name with one of these in it declares a column for each of its values.
PLACEHOLDERS = {
    "<quantity>": tuple(QUANTITIES),
    "<total>": tuple(DAILY_TOTALS),
    "<field>": tuple(FIELDS),
    "<weather>": (
        *("temp_air", "temp_max", "temp_min", "temp_dew", "relative_humidity"),
        *("wind_speed", "pressure", "precipitation", "cloud_cover"),
    ),
    "<variable>": ("<total>", "<weather>"),
    "<state>": ("temp_air", "temp_dew", "relative_humidity", "wind_speed", "pressure", "cloud_cover"),
    "<level>": tuple(quantile_column(level).removeprefix("q") for level in LEVELS),
    "<1-2>": ("1", "2"),
    "<1-12>": tuple(str(lag) for lag in range(1, 13)),
    "<period>": ("days", "weeks", "months"),
}


@dataclass(frozen=True)
class Table:
    """`by` says what divides a site's rows into files, the coarsest first. Without it a site has one file."""

    holds: str
    columns: Columns
    by: tuple[str, ...] = ()

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema((name, kind) for pattern, (kind, _) in self.columns.items() for name in expanded(pattern))

    @cached_property
    def dtypes(self) -> dict[str, Any]:
        """The pandas type of each column."""
        return self.schema.empty_table().to_pandas().dtypes.to_dict()

    def meaning(self, column: str) -> str | None:
        """Also of a site's own columns that follow a declared pattern, such as `soiling_flag` and `q02.5`."""
        if column in FIELDS:
            return f"{FIELDS[column].description} ({FIELDS[column].unit})"
        for pattern, (_, meaning) in self.columns.items():
            if pattern not in PLACEHOLDERS and re.fullmatch(re.sub("<.+?>", ".+", pattern), column):
                return meaning
        return None


def expanded(pattern: str) -> list[str]:
    """The names that a declared name stands for."""
    if placeholder := re.search("<.+?>", pattern):
        return [
            name for value in PLACEHOLDERS[placeholder[0]] for name in expanded(pattern.replace(placeholder[0], value))
        ]
    return [pattern]


# Columns that several tables share.
_TIME: Columns = {"time": (TIME, "Start of the interval")}
_DAY: Columns = _TIME | {"date": (DATE, "The day on the site's calendar")}
_ISSUED: Columns = {"issued_at": (TIME, "Nothing from after this time went into the forecast")}
_HORIZON: Columns = {"horizon": (TEXT, "`day_ahead`, `7d`, `14d`, `21d` or `28d`")}
_TARGET: Columns = {"target": (TEXT, "`ac_power`, `ghi`, `energy` or `insolation`; values are in its unit")}
_MODEL: Columns = {"model": (TEXT, "The model's name")}
_CHECK: Columns = {"check": (TEXT, "The check's name")}
_OBSERVED: Columns = {"observed": (NUMBER, "What was measured")}
_SCORED: Columns = {"scored": (FLAG, "Whether the interval counts for the scores: a day, or a lit hour of tomorrow")}

_INTERVAL: Columns = _TIME | {
    "duration": (NUMBER, "Seconds that the row is the mean, sum or extreme of, or else the step between readings"),
    "instant": (FLAG, "Whether the row is a reading at `time`"),
}
_SOURCE: Columns = {"source": (WHOLE, "The position in the site file's `sources`")}
_VALUES: Columns = {"<quantity>": (NUMBER, "Its value")}
_FLAGS: Columns = {"<quantity>_flag": (TEXT, "The quality check that marked the value")}
_RAW: Columns = _INTERVAL | _SOURCE | {"file": (TEXT, "The landed file")} | _VALUES


def _final_values(placeholder: str) -> Columns:
    return {
        placeholder: (NUMBER, "Its final value"),
        f"{placeholder}_provisional": (NUMBER, "What the value read until a later finding withdrew it"),
        f"{placeholder}_withdrawn_at": (TIME, "When a finding withdrew the value"),
    }


_EXTENT: Columns = _CHECK | {
    "column": (TEXT, "The column concerned, or null for whole rows"),
    "first": (TIME, "The first row concerned"),
    "last": (TIME, "The last row concerned"),
    "count": (WHOLE, "How many rows are concerned"),
    "share": (NUMBER, "Their share of the rows checked"),
}
_FINDINGS: Columns = _EXTENT | {
    "action": (TEXT, "What was done about it"),
    "severity": (TEXT, "`error`, `warning` or `info`"),
    "message": (TEXT, "What was found"),
    "advice": (TEXT, "What you can do"),
}

_VALID: Columns = {
    "valid_at": (TIME, "Start of the interval: an hour, a day, or for a total the whole horizon"),
    "valid_until": (TIME, "End of the interval"),
}
_BASIS: Columns = {"basis": (TEXT, "What the model had to go on")}
_TOTAL: Columns = {"total": (FLAG, "True on the row that sums a horizon. Leave it out when you add up days")}
_DISTRIBUTION: Columns = {
    "mean": (NUMBER, "The expected value"),
    "q<level>": (NUMBER, "The value that this percentage of outcomes should stay below"),
}
_FORECAST: Columns = _ISSUED | _VALID | _TARGET | _HORIZON | _MODEL | _BASIS | _TOTAL | _DISTRIBUTION
_ARCHIVED: Columns = _FORECAST | {
    "revision": (WHOLE, "1, then one more each time a corrected file or setting changed the forecast"),
    "written_at": (TIME, "When it was stored"),
}


#: The tables of measurements and weather. A site's extra column cannot take the name of one of their columns.
READINGS = {
    "raw_observations": Table("Every measurement, in the lake's units", _RAW, ("year",)),
    "weather_forecasts": Table(
        "Every weather forecast, with a flag on each value that was set aside",
        _ISSUED | _INTERVAL | _SOURCE | _VALUES | _FLAGS,
        ("year",),
    ),
    "validated_observations": Table(
        "The raw rows, with a flag on each value that failed a check",
        _RAW
        | _FLAGS
        | {
            "<quantity>_known_at": (TIME, "When the flag could first be known"),
            "recorded_time": (TIME, "The stamp as the file gave it, where a wrong clock was corrected"),
        },
        ("year",),
    ),
    "hourly_observations": Table("What passed, by hour", _TIME | _final_values("<quantity>"), ("year",)),
    "daily_observations": Table("What passed, by day", _DAY | _final_values("<field>"), ("year",)),
}
TABLES = {
    "landed_files": Table(
        "A row for each landed file and source that reads it",
        _SOURCE
        | {
            "file": (TEXT, "Its name in the landing folder"),
            "format": (TEXT, "The format that it was read as"),
            "zone": (TEXT, "The clock that its stamps were read by, unless they state their offset"),
            "table": (TEXT, "The table that its rows go to"),
            "rows": (WHOLE, "How many rows it gave"),
            "first": (TIME, "Its first row"),
            "last": (TIME, "Its last row"),
            "years": (TEXT, "The site's years that its rows touch"),
            "error": (TEXT, "Why it was not read"),
            "retry": (FLAG, "Whether the error is the storage's, so that the next run tries again"),
            "notes": (TEXT, "What was assumed in reading it"),
            "doubt": (TEXT, "What is doubtful about the issue times of a forecast that was read all the same"),
            "bad_lines": (WHOLE, "How many lines were skipped"),
            "skipped": (TEXT, "Which lines, and why"),
            "part": (TEXT, "The name of its file in `parsed_files`"),
            "inputs": (TEXT, "The fingerprint of the file and of how it was read"),
        },
    ),
    "parsed_files": Table(
        "A file's rows, so that it is read again only when it changes", _ISSUED | _INTERVAL | _VALUES, ("landed file",)
    ),
    **READINGS,
    "quality_findings": Table(
        "What `solar-pipeline quality` prints of the measurements", _FINDINGS | _SOURCE, ("year",)
    ),
    "quality_checks": Table(
        "Each expectation's result", _EXTENT | {"passed": (FLAG, "Whether the share is tolerable")}, ("year",)
    ),
    "weather_findings": Table("The findings on weather forecasts", _FINDINGS, ("year",)),
    "plant_findings": Table("The findings on a plant's condition", _FINDINGS),
    "plant_condition": Table(
        "A plant's outages, limits and level, day by day",
        {
            "day": (TIME, "Noon of the day described"),
            "known_at": (TIME, "When the row became known: at sunset, or when an hour overtook the day before's"),
            "level": (NUMBER, "The plant's lasting output for the weather, as a share of its first"),
            "limit_kw": (NUMBER, "A lasting limit on its output"),
            "passing_share": (NUMBER, "The share of that level that a change which may pass leaves; 0 when down"),
            "passing_limit_kw": (NUMBER, "A limit that may pass"),
            "passing_since": (TIME, "Noon of the first day that showed what may pass"),
            "passing_seen": (TIME, "Noon of the latest such day"),
            "output_share": (NUMBER, "What the last 30 days' changes leave of the earlier output"),
            "reduced_since": (TIME, "Noon of the first day of that loss"),
        },
    ),
    "potential_output": Table(
        "What a plant could have made in each hour of daylight",
        _TIME
        | {
            "ac_power": (NUMBER, "The output as first measured (kW)"),
            "potential": (NUMBER, "The output at the plant's first level and without a limit, which models learn (kW)"),
            "set_aside_at": (TIME, "When the hour turned out to say nothing of that"),
        },
    ),
    "seasonal_differences": Table(
        "Each day less the day a year before, and less its seasonal mean",
        _DAY
        | {
            "<variable>": (NUMBER, "The day's value as first measured"),
            "<variable>_withdrawn_at": (TIME, "When a finding withdrew the value"),
            "<variable>_difference": (NUMBER, "The value less that of 365 days before"),
            "<total>_anomaly": (SINGLE, "The normal score of the day's clear-sky index among like days before it"),
            "<weather>_anomaly": (NUMBER, "The value less the mean of the month before"),
            "<state>_evening": (NUMBER, "The day's last hours less its middle ones"),
            "<total>_clear": (NUMBER, "The total under a clear sky, for a size of 1"),
            "<total>_size": (NUMBER, "The plant's size in kW as the day began, or 1 for insolation"),
        },
    ),
    "lag_windows": Table(
        "For each day, what was known of the days before it",
        _DAY
        | {
            "<variable>_difference_lag_<1-12>": (SINGLE, "The difference that many days before"),
            "<variable>_anomaly_lag_<1-2>": (SINGLE, "The anomaly that many days before"),
            "<state>_evening_lag_1": (SINGLE, "Yesterday's last hours less its middle ones"),
            "<variable>_lag_1": (SINGLE, "Yesterday's value"),
            "<total>_latest": (SINGLE, "The latest clear-sky index"),
            "<total>_size": (SINGLE, "The plant's size in kW as the day began, or 1 for insolation"),
            "<total>_level_<period>": (SINGLE, "A mean of the anomaly that fades over that period"),
            "<total>_normal": (SINGLE, "The mean clear-sky index of like days, as known four weeks before"),
            "<total>_year_ago": (SINGLE, "The value of 365 days before"),
        },
    ),
    "selected_features": Table(
        "The features of each target's model",
        _HORIZON
        | _TARGET
        | _MODEL
        | {
            "feature": (TEXT, "A candidate's name"),
            "selected": (FLAG, "Whether the model uses it"),
            "importance": (
                NUMBER,
                "A kept lag's weight in elimination; else the size of its correlation with the target",
            ),
            "rank": (NUMBER, "1 for the best, where features were eliminated"),
        },
        ("horizon",),
    ),
    "trained_models": Table(
        "The recipe of each target's model",
        _HORIZON
        | _TARGET
        | _MODEL
        | {
            "cutoff": (TIME, "It learned from what was measured by this time"),
            "seed": (WHOLE, "The seed of its random numbers"),
            "settings": (TEXT, "Its settings, as JSON"),
            "features": (TEXT, "The features that it uses, as JSON"),
            "importances": (TEXT, "What it learned of their importance, as JSON"),
        },
        ("horizon",),
    ),
    "model_arrays": Table(
        "The fitted models as plain arrays, from which forecasts are issued. Their layout may change in any release",
        _HORIZON
        | _TARGET
        | {
            "name": (TEXT, "Which of the model's arrays it is"),
            "content": (
                pa.binary(),
                "The array in NumPy's `.npy` format. The first row is JSON, and ties them together",
            ),
        },
        ("horizon",),
    ),
    "forecasts": Table("Issued forecasts, never rewritten", _ARCHIVED, ("horizon", "issue and revision")),
    "track_record": Table(
        "Issued forecasts beside what was measured",
        _ARCHIVED
        | _OBSERVED
        | _SCORED
        | {
            "file": (TEXT, "The forecast's file in the archive"),
            "in_time": (FLAG, "Whether it was written within six hours of its issue time; false for a replay"),
            "reference_loss": (NUMBER, "The pinball loss of the deciles of the 30 days before the issue"),
        },
        ("horizon",),
    ),
    "backtests": Table(
        "Held-out forecasts beside what was measured",
        _FORECAST | _OBSERVED | _SCORED | {"scale": (NUMBER, "A clear interval's value")},
        ("horizon", "model"),
    ),
    "champions": Table(
        "Each promotion, pin and roll-back",
        _HORIZON
        | _MODEL
        | {
            "decided_at": (TIME, "When it was decided"),
            "action": (TEXT, "`promoted`, `pinned`, `rolled back` or `unpinned`"),
            "reason": (TEXT, "Why"),
            "replaced": (TEXT, "The champion before it"),
            "as_of": (TIME, "The end of the evidence for a promotion"),
        },
        ("horizon",),
    ),
    "estimates": Table(
        "What should have been measured, going by measured weather",
        _VALID
        | _TARGET
        | _MODEL
        | _BASIS
        | _DISTRIBUTION
        | _OBSERVED
        | {
            "value": (NUMBER, "`observed` where there is one, and else `mean`"),
            "filled": (FLAG, "Whether `value` is the estimate"),
        },
        ("target",),
    ),
    "health": Table(
        "The verdict of each health check",
        _CHECK
        | {
            "as_of": (TIME, "The time that was judged"),
            "severity": (TEXT, "Of a failure: `error` or `warning`"),
            "passed": (FLAG, "Whether it passed"),
            "message": (TEXT, "What was found"),
            "value": (NUMBER, "The number that was judged"),
        },
    ),
    "last_run": Table("How the last run ended", {"error": (TEXT, "What stopped it, or null")}),
    "reports": Table(
        "The leaderboard, beside `report.html`",
        _HORIZON
        | _TARGET
        | _MODEL
        | {
            "n": (WHOLE, "Intervals scored"),
            "missing": (WHOLE, "Intervals that it gave no forecast for"),
            "pinball": (NUMBER, "Mean pinball loss over the deciles"),
            "coverage_80_pct": (NUMBER, "Measurements from `q10` to `q90` (%)"),
            "width_80": (NUMBER, "Mean distance from `q10` to `q90`"),
            "mae": (NUMBER, "Mean absolute error"),
            "mse": (NUMBER, "Mean squared error"),
            "rmse": (NUMBER, "Its root"),
            "bias": (NUMBER, "Mean of forecast less measured"),
            "r2": (NUMBER, "Coefficient of determination"),
            "explained_variance": (NUMBER, "The same, with the bias taken out"),
            "mean_error_of_peak_pct": (NUMBER, "Bias over the highest measurement (%)"),
            "error_deviation_of_peak_pct": (NUMBER, "Standard deviation of the error over the highest measurement (%)"),
            "cv_rmse_pct": (NUMBER, "RMSE over the mean measurement (%)"),
            "mad": (NUMBER, "Mean absolute deviation of the error"),
            "mape_pct": (NUMBER, "Mean absolute percentage error, of values over a tenth of the highest"),
            "skill_pct": (NUMBER, "Pinball loss saved against the best mix of climatology and persistence (%)"),
            "skill_low_pct": (NUMBER, "The lower end of its 95% interval"),
            "skill_high_pct": (NUMBER, "The upper end of its 95% interval"),
            "rmse_skill_pct": (NUMBER, "RMSE saved against that mix (%)"),
            "climatology_skill_pct": (NUMBER, "Pinball loss saved against climatology (%)"),
        },
    ),
    "portfolio_forecasts": Table(
        "The latest total of a portfolio, under its name in place of a site's",
        _ISSUED
        | _VALID
        | _TARGET
        | _HORIZON
        | _TOTAL
        | {
            "plants": (WHOLE, "How many plants the row sums"),
            "missing": (TEXT, "The members that it leaves out"),
            "oldest_issued_at": (TIME, "The earliest of its plants' issue times"),
        }
        | _DISTRIBUTION,
        ("horizon",),
    ),
    "studies": Table("The results of `solar-pipeline study`, each with columns of its own", {}, ("study", "table")),
}
READING_COLUMNS = {name for table in READINGS.values() for name in table.schema.names}
