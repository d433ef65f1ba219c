"""The tables from landed files to hours and days, and the findings on them."""

from solar_pipeline.core.schema import TIME
from solar_pipeline.core.table_schemas.columns import (
    CALENDAR_DAY,
    EXTENT,
    FINDINGS,
    FLAG,
    INTERVAL,
    ISSUED,
    NUMBER,
    QUALITY_FLAGS,
    RAW,
    SOURCE,
    START,
    TEXT,
    VALUES,
    WHOLE,
    Columns,
    Table,
    final_values,
)


def _quarter_hour_values(name: str) -> Columns:
    return final_values(name) | {
        f"{name}_available_at": (TIME, "When the value became known, if a reading that ends later went into it"),
        f"{name}_step": (NUMBER, "Seconds between the readings behind the value. Over 900, it is no true quarter-hour"),
    }


#: The tables of measurements and weather. A site's extra column cannot take the name of one of their columns.
READINGS = {
    "raw_observations": Table("Every measurement, in the lake's units", RAW, ("year",)),
    "weather_forecasts": Table(
        "Every weather forecast, with a flag on each value that was set aside",
        ISSUED | INTERVAL | SOURCE | VALUES | QUALITY_FLAGS,
        ("year",),
    ),
    "validated_observations": Table(
        "The raw rows, with a flag on each value that failed a check",
        RAW
        | QUALITY_FLAGS
        | {
            "<quantity>_known_at": (TIME, "When the flag could first be known"),
            "recorded_time": (TIME, "The stamp as the file gave it, where a wrong clock was corrected"),
        },
        ("year",),
    ),
    "hourly_observations": Table("What passed, by hour", START | final_values("<quantity>"), ("year",)),
    "quarter_hour_observations": Table(
        "What passed of power and irradiance, by quarter-hour, where readings come every 30 minutes or more often",
        START | _quarter_hour_values("ac_power") | _quarter_hour_values("ghi") | _quarter_hour_values("poa_global"),
        ("year",),
    ),
    "daily_observations": Table("What passed, by day", CALENDAR_DAY | final_values("<field>"), ("year",)),
}
TABLES = {
    "landed_files": Table(
        "A row for each landed file and source that reads it",
        SOURCE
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
        "A file's rows, so that it is read again only when it changes", ISSUED | INTERVAL | VALUES, ("landed file",)
    ),
    **READINGS,
    "quality_findings": Table("What `solar-pipeline quality` prints of the measurements", FINDINGS | SOURCE, ("year",)),
    "quality_checks": Table(
        "Each expectation's result", EXTENT | {"passed": (FLAG, "Whether the share is tolerable")}, ("year",)
    ),
    "weather_findings": Table("The findings on weather forecasts", FINDINGS, ("year",)),
}
