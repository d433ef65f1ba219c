"""Clocks, judged by the middle of each day's light. These findings describe the files, so they may use later rows.

Only first and last light count, which come from the whole sky. The hour of peak output would blame the clock for an
array that faces east or west.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import ratio
from solar_pipeline.core.sources import offset_name
from solar_pipeline.ingest.clock import local_clock
from solar_pipeline.quality.check import Check, Finding, about, date_of
from solar_pipeline.quality.feed import Feed
from solar_pipeline.quality.steps import find_steps
from solar_pipeline.quality.timeline import DAY, HOUR, MINUTE, NEVER, logging_step, sun_height

LIT = 0.06  # of the day's peak: from here on a reading counts as full daylight
WRONG_ZONE = 90 * MINUTE
LEAST_SHIFT = 25 * MINUTE
# The columns that can tell the time, best first, and the steady offset that shade or orientation may explain.
EXPLICABLE = {"ghi": 25 * MINUTE, "poa_global": 45 * MINUTE, "ac_power": 45 * MINUTE}


def timekeeper(feed: Feed) -> str | None:
    counts = {name: np.count_nonzero(feed.values[name] > 0) for name in EXPLICABLE if name in feed.values}
    return next((name for name in counts if counts[name] > max(counts.values()) / 2), None)


@lru_cache(maxsize=1)  # every clock check asks, one feed after another
def lateness(feed: Feed) -> pd.Series:
    """Seconds by which the stamps run later than the sun, by the time of solar noon, on days that are lit throughout.

    The middle is a circular mean, so it holds when an error of many hours splits the light across midnight.
    """
    column = timekeeper(feed)
    if column is None or feed.is_daily:
        return pd.Series([], index=np.zeros(0), dtype=float)
    rows = np.flatnonzero(np.isfinite(feed.values[column]) & (feed.duration <= HOUR))
    day, numbers = pd.factorize(np.floor(feed.day[rows]), sort=True)
    value = feed.values[column][rows].clip(min=0)
    low, high = pd.Series(value).groupby(day).agg(["min", "max"]).to_numpy().T
    lit = np.fmax(ratio(value - low[day], (LIT * (high - low))[day]).clip(max=1), 0)
    lit *= logging_step(feed.end[rows], feed.duration[rows])
    angle = (2 * np.pi * (feed.day[rows] - numbers[day] - 0.5)).astype(np.float32)  # whose cosine is far quicker
    sums = {"lit": lit, "x": lit * np.cos(angle), "y": lit * np.sin(angle)}
    days = pd.DataFrame({name: np.bincount(day, amounts) for name, amounts in sums.items()}, numbers)
    noon = (days.index.to_numpy() + 0.5 - feed.site.longitude / 360) * DAY
    samples = (noon[:, None] + np.arange(48) * DAY / 48).ravel()
    daylight = (sun_height(feed.site, samples) > 0).reshape(-1, 48).mean(axis=1) * DAY
    unbroken = np.hypot(days["x"], days["y"]) > 0.9 * np.sin(np.pi * days["lit"] / DAY) * DAY / np.pi
    whole = (days["lit"] > 0.7 * daylight) & (days["lit"] < daylight + 2 * HOUR) & (abs(daylight - DAY / 2) < DAY / 3)
    late = np.arctan2(days["y"], days["x"]) / (2 * np.pi) * DAY
    return late[unbroken & whole].set_axis(noon[unbroken & whole])


def daylight_saving_error(feed: Feed) -> np.ndarray:
    """Seconds to take off each stamp, where the light jumps by an hour whenever the site's clocks change.

    Forward in spring, the stamps follow daylight saving but were read as fixed. Backward, it is the reverse.
    """
    error = np.zeros(len(feed.start))
    hours = np.arange(feed.start[0] // HOUR - 1, feed.start[-1] // HOUR + 2) * HOUR
    offset = local_clock(hours, feed.site.timezone) - hours
    changes = np.flatnonzero(np.diff(offset)) + 1
    if not len(changes) or (late := lateness(feed)).empty:
        return error
    ratios = []
    for change in changes:
        before, after = late.loc[hours[change] - 21 * DAY : hours[change]], late.loc[hours[change] :]
        after = after.loc[: hours[change] + 21 * DAY]
        if min(len(before), len(after)) >= 3:
            jump = after.iloc[:10].median() - before.iloc[-10:].median()
            ratios.append(jump / (offset[change] - offset[change - 1]))
    if not ratios or not 0.6 < abs(np.median(ratios)) < 1.4:
        return error
    shift = np.sign(np.median(ratios)) * (offset - offset.min())
    # The fixed offset may be winter's or summer's: the right one leaves the light centred on noon.
    left = np.median(late - np.interp(late.index, hours, shift))
    shift -= min((shift.min(), shift.max()), key=lambda base: abs(left + base))
    for first, stop in pairwise([0, *changes, len(hours) - 1]):
        season = late.loc[hours[first] : hours[stop]]
        already_right = len(season) >= 10 and abs(season.median()) < abs(season.median() - shift[first]) - HOUR / 2
        if not already_right:
            error[(feed.start >= hours[first]) & (feed.start < hours[stop])] = shift[first]
    return error


def corrected(feed: Feed) -> Iterable[Finding]:
    if "recorded_time" in feed.rows:
        message = "The light jumps by an hour when the clocks change, so these stamps were moved back in line."
        yield from about(feed, timekeeper(feed), feed.rows["recorded_time"].notna().to_numpy(), message)


def wrong_zone(feed: Feed) -> Iterable[tuple[np.ndarray, float]]:
    """The rows of each period whose stamps are over 90 minutes from the sun, and by how many seconds."""
    late = lateness(feed)
    usual = late.abs().median()
    limit = 60 * MINUTE if usual > WRONG_ZONE else max(WRONG_ZONE, usual + 30 * MINUTE)
    off = late.abs().rolling(9, center=True, min_periods=1).median() > limit
    for _, period in late[off].groupby((~off).cumsum()[off]):
        angle = np.angle(np.exp(2j * np.pi * period.to_numpy() / DAY).mean())
        if len(period) >= min(7, max(len(late), 2)) and abs(seconds := angle / (2 * np.pi) * DAY) > WRONG_ZONE:
            first = period.index[0] - DAY / 2 if period.index[0] > late.index[0] else -NEVER
            last = period.index[-1] + DAY / 2 if period.index[-1] < late.index[-1] else NEVER
            yield (feed.start >= first) & (feed.start < last), seconds


def _wrong_zones(feed: Feed) -> Iterable[Finding]:
    for rows, seconds in wrong_zone(feed):
        files = feed.rows["file"][rows] if "file" in feed.rows else pd.Series()
        remedy = "They state their own offset from UTC, which no setting overrides: if that is wrong, remove it."
        if len(files) and (zone := feed.zones.get(files.mode()[0])):
            clock = local_clock(feed.start[rows], zone)
            remedy = f"They were read as {zone}, but fit {_zone(np.median(clock - feed.start[rows]) + seconds)}."
        yield from about(feed, timekeeper(feed), rows, f"The stamps run {_how_far(seconds)} than the sun. {remedy}")


def _shifts(feed: Feed) -> Iterable[Finding]:
    late, column = lateness(feed), timekeeper(feed)
    if column is None or len(late) < 7:
        return
    steps = find_steps(late.to_numpy(), LEAST_SHIFT)
    for place, size in steps:
        noon = late.index[place]
        message = f"From {date_of(feed.site, noon)} the stamps run {_how_far(size)} than before."
        yield from about(feed, column, abs(feed.start - noon) < DAY / 2, message)
    this_year = late.loc[feed.year[0] : feed.year[1]]
    if not steps and len(this_year) >= 7 and EXPLICABLE[column] < abs(this_year.median()) <= WRONG_ZONE:
        message = f"The stamps run {_how_far(this_year.median())} than the sun.{_by_marks(feed, this_year.median())}"
        yield from about(feed, column, feed.in_year, message)


def _by_marks(feed: Feed, late: float) -> str:
    """Stamps taken for the wrong end of their interval are a step off, and instants taken for either, half a step."""
    steps = round(2 * late / np.median(feed.duration)) / 2
    if feed.rows["instant"].all():
        marks = {0.5: "end", -0.5: "start"}.get(steps)
    else:
        marks = {1: "end", -1: "start", 0.5: "instant", -0.5: "instant"}.get(steps)
    is_tried = feed.settings and feed.settings.time.marks == marks
    return f" Setting `time.marks: {marks}` for their source may mend that." if marks and not is_tried else ""


def _how_far(seconds: float) -> str:
    minutes = abs(seconds) / MINUTE
    amount = f"{5 * round(minutes / 5)} minutes" if minutes < 100 else f"{round(minutes / 30) / 2:g} hours"
    return f"about {amount} {'later' if seconds > 0 else 'earlier'}"


def _zone(offset: float) -> str:
    """The nearest whole hour, unless a half hour is clearly nearer."""
    hours = (offset / HOUR + 11.25) % 24 - 11.25
    if abs(hours - round(hours)) > 0.35:
        return offset_name((np.floor(hours) + 0.5) * HOUR)
    return offset_name(round(hours) * HOUR)


DAYLIGHT_SAVING = Check(
    "The stamps follow daylight saving if, and only if, their zone says so.",
    "Nothing. To make it explicit, give the source the `time.zone` that its clock really keeps.",
    action="corrected",
    report=corrected,
)
ZONE = Check(
    "The stamps are within 90 minutes of the sun.",
    "Set the source's `time.zone` in the site file, or correct the site's `longitude` (west is negative).",
    action="stopped",
    severity="error",
    report=_wrong_zones,
)
SHIFT = Check(
    "The clock keeps time with the sun, and does not jump.",
    "Check the logger's clock, and whether `time.marks` rightly says that stamps start or end their interval.",
    action="reported",
    report=_shifts,
)
