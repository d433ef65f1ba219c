"""Dates and clock times as people write them. A file repeats few of either, so each is parsed once."""

import re
from datetime import date
from functools import lru_cache
from typing import get_args
from unicodedata import normalize

import numpy as np

from solar_pipeline.core.errors import Unsettled
from solar_pipeline.core.sources import OFFSET, Order

# Both patterns are written in what Python's and Arrow's regular expressions share.
_WORD = r"[^\x00-@\[-`{-\x7f]{3,}"
_DAY = r"\d{1,4}(?:st|nd|rd|th)?"
_GAP = r"(?:[-/.,年月년월] ?| de | )"
DATE = rf"(?:{_WORD}\.?,? )??(?:(?:{_DAY}|{_WORD}){_GAP}(?:{_DAY}|{_WORD}\.?){_GAP}\d{{1,4}}[.日일]?|(?:19|20)\d{{6}})"
STAMP = rf"^(?P<date>{DATE})(?:[\sT_,:]|at |- )*(?P<clock>.*)$"
CLOCK = re.compile(
    r"(?P<before>오전|오후|上午|下午)? ?(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)"
    r"(?:(?:[:.]|min)?(?P<second>\d\d?(?:[.,]\d+)?)s?)?)?"
    r"(?:h|시|min| uhr)?[ :]?(?P<half>[ap](?:\.? ?m)?\b\.?)?"
    r" ?(?P<zone>[a-z]{2,3}t|z|utc|mes?z|(?:utc|gmt)?[-+](?:0?\d|1[0-4])(?::?[0-5]\d)?)?"
    r"(?: ?[–~/].*| - .*|-\d\d?:\d\d|\[.*\])??"  # the end of a period that is written out, or the zone's name
)
# Abbreviations that name one offset, in hours. CST, IST and BST each name several.
ZONES = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "cet": 1,
    "mez": 1,
    "cest": 2,
    "mesz": 2,
    "kst": 9,
    "jst": 9,
    "aest": 10,
    "aedt": 11,
}
ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "akst": -9, "hst": -10}
# In English, German, French, Spanish, Portuguese, Italian and Dutch.
MONTHS = "jan|ene|gen feb|fev mar|mrz|maa|mrt apr|avr|abr may|mai|mag|mei jun|juin|giu jul|juil|lug aug|aou|ago "
MONTHS += "sep|set oct|okt|out|ott nov dec|dez|dic"
ORDERS: tuple[Order, ...] = get_args(Order)
YEARS = range(1900, 2100)
_STAMP = re.compile(STAMP)


def looks_like_stamp(cell: str) -> bool:
    """A date with or without a clock time, a year, or a count of days or seconds since an epoch."""
    if re.fullmatch(r"(19|20)\d\d(\.0)?|\d{9,10}(\d{3}){0,3}(\.\d+)?|(19|20)\d{10}(\d\d)?|[34]\d{4}([.,]\d+)?", cell):
        return True
    found = _STAMP.match(re.sub(r"(?<=-\d\d)/\d{4}-.*", "", cell))
    return bool(found and _readings(found["date"]) and (not found["clock"] or parse_clock(found["clock"])))


@lru_cache(maxsize=100_000)
def parse_clock(text: str) -> tuple[float, float] | None:
    """Seconds after midnight, and seconds ahead of UTC (NaN when not stated). 24:00 ends the day."""
    found = CLOCK.fullmatch(" ".join(text.lower().split()))
    if not found:
        return None
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    second = float((found["second"] or "0").replace(",", "."))
    if half := found["half"] or found["before"]:
        if hour > 12:
            return None
        hour = hour % 12 + (12 if half[0] == "p" or half in ("오후", "下午") else 0)
    seconds = hour * 3600 + minute * 60 + second
    offset = zone_offset(found["zone"]) if found["zone"] else None
    return None if minute > 59 or second >= 61 or seconds > 86_400 else (seconds, np.nan if offset is None else offset)


def zone_offset(text: str) -> int | None:
    """Seconds ahead of UTC for `-03:00`, `GMT+9` or `MST`."""
    if offset := OFFSET.fullmatch(text):
        return int(f"{offset[1]}1") * (int(offset[2]) * 3600 + int(offset[3] or 0) * 60)
    return ZONES[text.lower()] * 3600 if text.lower() in ZONES else None


@lru_cache(maxsize=100_000)
def _readings(text: str) -> dict[Order, int]:
    """The day since 1970 that `text` is under each order that it fits."""
    parts = re.findall(r"\d+|[a-z]{3,}", normalize("NFKD", text).encode("ascii", "ignore").decode().lower())
    if not text.isascii() and len(digits := re.findall(r"\d+", text)) == 3:
        parts = digits
    parts = [text[:4], text[4:6], text[6:]] if text.isdigit() else parts[-3:]
    found: dict[Order, int] = {}
    for order in ORDERS if len(parts) == 3 else ():
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        named = (number for number, names in enumerate(MONTHS.split(), 1) if re.match(names, month))
        try:
            full_year = int(year) + {2: 2000 if year < "69" else 1900, 4: 0}[len(year)]
            when = date(full_year, int(month) if month.isdigit() else next(named, 0), int(day))
        except (ValueError, KeyError):
            continue
        if when.year in YEARS and len(day) <= 2 and not (order == "ymd" and len(year) == 2 and month.isalpha()):
            found[order] = (when - date(1970, 1, 1)).days
    return found


def parse_dates(texts: list[str], given: Order | None, hints: str, sub_daily: bool) -> tuple[np.ndarray, Order | None]:
    """Days since 1970 for distinct `texts` in the file's order, NaN for non-dates, and the order if one was chosen.

    Where several orders fit, the one in which day follows day wins; else the one that `hints` (the header, the file's
    name) spell out, as `DD/MM` or as a date in the file.
    """
    readings = [_readings(text) for text in texts]
    plain = [len(each) == 1 and not re.match(r"\d\d?\D+\d", text) for each, text in zip(readings, texts, strict=True)]
    days = {
        order: np.array(
            [
                min(each.values()) if sure else each.get(order, np.nan)
                for each, sure in zip(readings, plain, strict=True)
            ],
            float,
        )
        for order in ORDERS
    }
    if all(sure or not each for each, sure in zip(readings, plain, strict=True)):
        return days["ymd"], None
    fewest = min(np.isnan(each).sum() for each in days.values())
    if given and np.isnan(days[given]).sum() > fewest:  # no bad line, but a sign that the other dates are misread
        text = next(text for text, each in zip(texts, readings, strict=True) if each and given not in each)
        raise Unsettled(f"{text} is not a date in the order {given}.", "time.order", " or ".join(_readings(text)))
    if given:
        return days[given], given
    orders = [order for order, each in days.items() if np.isnan(each).sum() == fewest]
    if len(orders) > 1 and np.nanmax(days["ymd"], initial=0) > (date.today() - date(1970, 1, 1)).days + 366:
        orders = [order for order in orders if order != "ymd"]
    if sub_daily or len(texts) > 12:
        runs = {order: (abs(np.diff(days[order])) == 1).sum() for order in orders}
        orders = [order for order in orders if runs[order] == max(runs.values())]
    if all(np.array_equal(days[order], days[orders[0]], equal_nan=True) for order in orders):
        return days[orders[0]], orders[0] if len(orders) == 1 else None
    hinted = [order for order in orders if _is_hinted(order, days[order], hints)]
    if len(hinted) != 1:
        text = next(text for text, each in zip(texts, readings, strict=True) if len({each.get(o) for o in orders}) > 1)
        meanings = " or ".join(
            f"{order} for {np.datetime64(_readings(text)[order], 'D')}" for order in orders if order in _readings(text)
        )
        raise Unsettled(f"The date {text} can be read in more than one order.", "time.order", meanings)
    return days[hinted[0]], hinted[0]


def _is_hinted(order: str, days: np.ndarray, hints: str) -> bool:
    spelt = re.search(r"\W".join(f"{letter}+" for letter in order), hints, re.IGNORECASE)
    dated = ("".join(parts) for parts in re.findall(r"(20\d\d)[-_]?(\d\d)[-_]?(\d\d)", hints))
    return bool(spelt) or any(_readings(text).get("ymd") in days for text in dated)
