"""The tables of a plant's condition and of the daily features."""

from solar_pipeline.core.schema import TIME
from solar_pipeline.core.table_schemas.columns import CALENDAR_DAY, FINDINGS, FLAG, NUMBER, SINGLE, START, TEXT, Table

SNOW_DEPTHS = (0, 0.5, 1, 2, 4, 8, 16, 32)  # cm on the modules

TABLES = {
    "plant_findings": Table("The findings on a plant's condition", FINDINGS),
    "plant_condition": Table(
        "A plant's outages, limits and level, day by day",
        {
            "day": (TIME, "Noon of the day described"),
            "known_at": (TIME, "When the row became known: at sunset, or when an hour overtook the day before's"),
            "level": (NUMBER, "The plant's lasting output for the weather over its first, apart from declared changes"),
            "limit_kw": (NUMBER, "A lasting limit on its output that was found"),
            "passing_share": (NUMBER, "The share of that level that a change which may pass leaves; 0 when down"),
            "passing_limit_kw": (NUMBER, "A limit that may pass"),
            "passing_since": (TIME, "Noon of the first day that showed what may pass"),
            "passing_seen": (TIME, "Noon of the latest such day"),
            "output_share": (NUMBER, "What the last 30 days' changes leave of the earlier output"),
            "reduced_since": (TIME, "Noon of the first day of that loss"),
            "is_tracker": (FLAG, "Whether its days had shown it to be a tracker, where no mount is stated"),
        },
    ),
    "potential_output": Table(
        "What a plant could have made in each hour of daylight",
        START
        | {
            "ac_power": (NUMBER, "The output as first measured (kW)"),
            "potential": (NUMBER, "The output at the plant's first level and without a limit, which models learn (kW)"),
            "set_aside_at": (TIME, "When the hour turned out to say nothing of that"),
            "held_back": (FLAG, "Whether the plant was found down, curtailed or low for a while, in hindsight"),
        },
    ),
    "snow_cover": Table(
        "The odds of snow on a plant, as each hour of a day with snow ended, and each other day",
        START
        | {
            "known_at": (TIME, "When the row became known"),
            "kind": (TEXT, "How the array takes and sheds snow, such as `slides`. An hour has a row for each"),
        }
        | {
            f"under_{cm:g}_cm": (SINGLE, f"The probability that it is of this kind, and under about {cm:g} cm")
            for cm in SNOW_DEPTHS
        },
    ),
    "seasonal_differences": Table(
        "Each day less the day a year before, and less its seasonal mean",
        CALENDAR_DAY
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
        CALENDAR_DAY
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
}
