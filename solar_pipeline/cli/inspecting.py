"""The `inspect` command."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solar_pipeline.cli.reading_options import CapacityKw, Sets, Timezone, hints, reason, some_of
from solar_pipeline.core.errors import ReadError, SiteError, Unsettled

if TYPE_CHECKING:
    from solar_pipeline.core.sources import Source
    from solar_pipeline.ingest.files import Content
    from solar_pipeline.ingest.reader import Reading

NO_ZONE = "Its times have no zone. Add --timezone, such as Europe/Berlin."
MARKS = {"start": "the start of an interval", "end": "the end of an interval", "instant": "an instant"}


def inspect(
    files: list[Path],
    timezone: Timezone = None,
    hourly: Annotated[bool, typer.Option("--hourly", help="Print hourly CSV in the lake's columns instead.")] = False,
    capacity_kw: CapacityKw = None,
    sets: Sets = None,
) -> None:
    """Say how files (or a folder's) are read: format, period, step, columns and units. Nothing is written."""
    from solar_pipeline.core.sources import zone_name
    from solar_pipeline.ingest.bad_lines import summary
    from solar_pipeline.ingest.files import by_name
    from solar_pipeline.operations.landing.first_reading import all_questions

    try:
        source, zone = hints(sets), timezone and zone_name(timezone)
    except ValueError as error:
        raise SiteError(f"--timezone: {error}") from None
    contents: dict[str, Content] = {}
    for path in files:
        found = by_name([path]) if path.exists() else {path.name: _missing}
        contents |= {str((path if path.is_dir() else path.parent) / name): each for name, each in found.items()}
    readings = {}
    for name, content in contents.items():
        attempt = partial(_read, name, content, zone, capacity_kw)
        try:
            sides = attempt(source)
            if hourly and _is_daily(sides[0]):
                raise ReadError("It holds daily values, and so no hours. Leave out --hourly.")
        except Unsettled as error:
            no_zone = error.key == "time.zone" and not zone
            why = reason(error, all_questions(error, source, attempt))
            print(f"Error: {name}: {NO_ZONE if no_zone else why}", file=sys.stderr)
            continue
        except ReadError as error:
            print(f"Error: {name}: {error}", file=sys.stderr)
            continue
        readings[name] = sides[0]
        for reading in () if hourly else sides:
            _describe(name, reading, zone)
        if skipped := summary({line: fault for each in sides for line, fault in each.skipped.items()}):
            print(f"Warning: {name}: {skipped}", file=sys.stderr if hourly else sys.stdout)
    if hourly and readings:
        _print_hours(readings, zone or next(iter(readings.values())).source.time.zone or "UTC", source.sum_over)
    if len(readings) < len(contents):
        raise typer.Exit(1)


def _missing() -> bytes:
    raise ReadError("It does not exist.")


def _read(
    name: str, content: "Content", zone: str | None, capacity_kw: float | None, options: "Source"
) -> list["Reading"]:
    from solar_pipeline.ingest.files import File
    from solar_pipeline.operations.landing.first_reading import read_sides

    return read_sides(File(name, content(), options.sheet), options, zone, capacity_kw)


def _is_daily(reading: "Reading") -> bool:
    from solar_pipeline.quality.timeline import DAILY

    return reading.rows["duration"].min() >= DAILY


def _print_hours(readings: dict[str, "Reading"], zone: str, sum_over: str | None) -> None:
    """Of a forecast, each hour's last issue. A sensor's fault code counts as a blank."""
    from solar_pipeline.aggregation.hourly import to_hours
    from solar_pipeline.ingest.conversion import SENSOR_FAULT
    from solar_pipeline.ingest.devices import merge_source

    files = [each.rows.assign(file=name, **each.totals) for name, each in readings.items()]
    latest = [each.drop_duplicates("time", keep="last").sort_values("time") for each in files]
    rows = merge_source([each.drop(columns="issued_at", errors="ignore") for each in latest], sum_over)
    hours = to_hours(rows.replace(SENSOR_FAULT, float("nan")), zone)
    hours.to_csv(sys.stdout, index=False, date_format="%Y-%m-%dT%H:%M:%SZ", float_format="%.7g", lineterminator="\n")
    for note in dict.fromkeys(note for each in readings.values() for note in each.notes):
        print(f"Note: {note}", file=sys.stderr)


def _describe(path: str, reading: "Reading", zone: str | None) -> None:
    from solar_pipeline.core.schema import QUANTITIES
    from solar_pipeline.ingest.conversion import SENSOR_FAULT
    from solar_pipeline.ingest.values import TARGETS

    rows, source, time = reading.rows, reading.source, reading.source.time
    shares = rows["duration"].round().value_counts(normalize=True)
    times, period = rows["time"], "{:%Y-%m-%d %H:%M} to {:%Y-%m-%d %H:%M} UTC"
    clock = f"in {reading.zone}" if reading.zone else "with their own offset from UTC"
    meaning = f"{clock}; each marks {MARKS[time.marks or 'start']}"
    if _is_daily(reading):
        times, period = times.dt.tz_convert(zone or time.zone or "UTC"), "{:%Y-%m-%d} to {:%Y-%m-%d}"
        meaning = "days of the site's calendar; irradiance and power are their means over 24 hours"
    facts = {
        "format": reading.format + (", a weather forecast" if source.forecast else ""),
        "period": f"{period.format(times.min(), times.max())}, {len(rows):,} rows",
        "step": ", ".join(map(_step, shares.index[shares >= min(0.05, shares.iloc[0])])),
        "stamps": f"{' + '.join(time.column)}{f' ({time.order})' if time.order else ''}, {meaning}",
        "place": ", ".join(f"{key} {value}" for key, value in reading.place.items()),
        "not read": some_of(reading.unread),
    }
    print(path, *(f"  {key:<9} {value}" for key, value in facts.items() if value), sep="\n")
    for name, column in (source.columns | source.extra).items():
        values = rows[name][rows[name] != SENSOR_FAULT]
        unit = QUANTITIES[name].unit if name in QUANTITIES else ""
        counter = f", a {column.counter} counter" if column.counter in ("daily", "lifetime") else ""
        span = f"{values.min():.6g} to {values.max():.6g} {unit}"
        written = f"from {' + '.join(column.headers)}" + (f" in {column.unit}" if column.unit else "")
        print(f"  {name:<18} {span:<28} {values.count() / len(rows):>4.0%} filled  {written}{counter}")
    no_target = [] if TARGETS & set(rows) else ["It holds weather only: no mean irradiance and no power."]
    for note in reading.notes + no_target:
        print(f"  Note: {note}")


def _step(seconds: float) -> str:
    size, unit = next(each for each in ((86_400, "day"), (3600, "h"), (60, "min"), (1, "s")) if seconds % each[0] == 0)
    return f"{seconds / size:g} {unit}"
