"""What a header says of its column: the quantity and its unit, or the part of a time stamp."""

import re
from unicodedata import combining, normalize

import pandas as pd

from solar_pipeline.ingest.dates import STAMP, looks_like_stamp, parse_clock, zone_offset
from solar_pipeline.ingest.layout import column
from solar_pipeline.ingest.stamps import DAY_OF_YEAR
from solar_pipeline.ingest.table import Table
from solar_pipeline.sources import Column, Marks, offset_name
from solar_pipeline.units import measures, unit_name

_TEMPERATURE = r"temp|\bair ?t|\bt ?air|\btamb|기온|温度|気温"
_POWER = r"power(?!wall)|energ|leistung|potencia|puissance|potenza|vermogen|output|\b[pe]ac\b|功率|电量"
_MADE = r"produ[ckz]|generat|yield|ertrag|erzeug|gera[cd]|generacion|opbrengst|발전|発電|发电"
# A header is of the first quantity whose words it has and whose unit it fits. Of two headers, the earlier line wins.
WORDS = [
    ("dni", r"\bdni\b|direct normal|beam normal"),
    ("dhi", r"\bdhi\b|diffus|difus"),
    ("poa_global", r"\bpoa\b|\bgti\b|plane|tilt|inclin|modul|경사"),
    ("ghi", r"\bghi\b|global hor|horizontal|\bsw ?(in|down|dw?n)\b"),
    ("ghi", r"global|solar|\bslr|irrad|radia|rayonnement|strahlung|straling|insolation|pyrano|shortwave|일사|日射|辐"),
    ("ac_power", rf"(\bpv\b|solar|photovolt).*({_MADE}|{_POWER})|^(pv|solar|total system)( [km]?wh?)?$"),
    ("ac_power", rf"{_MADE}|\bac power|power ac\b|\bpac\b|active power"),
    ("ac_power", _POWER),
    ("temp_dew", r"dew|taupunkt|rosee|rocio|orvalho|condensa|rugiada|\bdp\b|이슬점"),
    ("temp_max", rf"(?=.*(max|high|최고))(?=.*({_TEMPERATURE}))"),
    ("temp_min", rf"(?=.*(\bmin|\blow|최저))(?=.*({_TEMPERATURE}))"),
    ("temp_air", rf"(?=.*(\bair|amb|out|dry|luft|aussen))(?=.*({_TEMPERATURE}))|dry ?bulb"),
    ("temp_air", _TEMPERATURE),
    ("relative_humidity", r"humid|\bhum\b|\brh\b|\bhr\b|feucht|humedad|umid|습도|湿度"),
    ("wind_gust", r"gust|\bboen?|rafale|rafaga|rajada|raffica|(?=.*(wind|\bws\b))(?=.*(max|peak|high))"),
    ("wind_direction", r"wind ?dir|\bwdir|\bwd\b|richtung|dire[cz].*v[ie]+nt|v[ie]+nt.*dire[cz]|풍향"),
    ("wind_speed", r"wind|\bws\b|\bwspd|\bvi?ento?\b|풍속|风速|風速"),
    ("pressure", r"press|presion|druck|baro|\bbp\b|기압"),
    ("precipitation", r"rain|precip|regen|niederschlag|pluie|lluvia|chuva|pioggia|강수량"),
    ("cloud_cover", r"cloud|bewolk|nubos|nebul|전운량"),
]
# Words that make a column something else than the quantity that it seems to name.
_EXTREME = r"\b(max|min)(imum|ima|imal)?\b|peak|\bhigh\b|\blow\b"
_NOT_AIR = r"modul|panel|cell|soil|water|ground|inver|batt|logger|\bcr\d|intern|indoor|inside|heat|chill|feels|apparent"
_NOT_AIR += r"|wet|surface|\bmrt\b|boden|sensor temp$|\bptemp|cabinet|\bpv\b|\bbom\b|지면|지중"
_NOT_SKY = rf"clear|extra|\bnet\b|reflect|upw|long ?wave|infra|\buv|\bpar\b|thermal|\btoa\b|albedo|accum|{_EXTREME}"
_NOT_SKY += r"|zenith|azimuth|elevation|angle|\bsw ?(out|up)"
OTHER_THINGS = {
    "ghi": rf"{_NOT_SKY}|direct|direkt|beam",
    **dict.fromkeys(["dni", "dhi", "poa_global"], _NOT_SKY),
    "ac_power": r"consum|verbrauch|load|import|export|grid|netz|feed|einspeis|purchas|bezug"
    r"|batt|powerwall|home|house|charg|\bdc\b|reactive|theor|\bloss|simul|estimat|budget|curtail"
    rf"|apparent|factor|limit|\brated|nominal|install|capacity|self|expect|anticip|specific|wind|\bus(ed|age)|{_EXTREME}",
    **dict.fromkeys(["temp_air", "temp_max", "temp_min"], _NOT_AIR),
    **dict.fromkeys(["temp_dew", "relative_humidity"], rf"{_NOT_AIR}|{_EXTREME}"),
    "wind_speed": rf"{_EXTREME}|\b[uv]\b",
    "pressure": rf"sea|\bm?slp?\b|\brel(ative)?\b|vapou?r|해면|증기|{_EXTREME}",
    "precipitation": r"accum|total rain|daily|week|month|year|event|precipitable|24",
    "cloud_cover": r"low|mid|high",
}
# Among headers of power, one phase or string comes after the whole, and the day's count before the lifetime's.
PART = r"\bl[123]\b|phase|\bmppt?|string|\b(pac|pv) ?[\drst]\b"
TODAY = r"\b(to)?day\b|daily|\btages"
# An inverter's log has these, and a temperature in it is the inverter's own unless it says otherwise.
INVERTER = r"\bmppt|\b[vui](pv|ac|dc)|\bfac\b|grid (freq|volt)"
NEVER = r"\bstd|\bs?dev(iation)?\b|\bqc\b|flag|uncert|\btm[xn]\b|플래그"
FORECAST = re.compile(r"forecast|fcst|\bnwp|predict|prognos|vorhersage|previs|예보")
ISSUED = re.compile(r"issue|\binit|reference time|\brun (time|date)|base (time|date)|created|published|발표")
PARTS = ["year|yr|yyyy|jahr|ano|annee|년", "month|mo|mon|monat|mes|mois|월", "day|dy|dd|tag|dia|jour|일"]
PARTS += ["hour|hr|hh|stunde|hora|heure|시", "minute|min|minuto|분", "second|sec"]
ZONE_WORDS = r"time ?zone|zeitzone|tz\b"
TIME_WORDS = (
    r"time|date|\bts\b|epoch|unix|\butc\b|zeit|datum|\bhora\b|heure|\bdata\b|fecha|hour|period|stamp|시간|시각|时间"
)


def words(header: str) -> str:
    """Lower-case words without accents or a sensor's serial number: `AirT_Avg` is `air t avg`."""
    text = re.sub(r"\((LGR|S-|RX|C-).*", "", header)
    text = normalize("NFC", "".join(each for each in normalize("NFKD", text) if not combining(each)))
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).casefold()))


def stated_unit(table: Table, header: str, quantity: str | None = None) -> str | None:
    """The unit in a row under the header, in its brackets, after a comma, as its last words, or in its cells."""
    bare = re.sub(r" #\d+$|__\d+$", "", header)
    pieces = re.split(r"[][(){},;]", bare)[1:] + [cell.strip("[]()") for cell in table.below.get(header, [])]
    pieces += [bare[gap.start() :].strip(" _/-") for gap in re.finditer(r"[ _]|(?=[°%])", bare)] + [bare]
    pieces += re.findall(r"^[-\d.,]*\d(\D.*)", table.first(header))
    units = (unit_name(re.sub(r"(?<=m[2²])/(day|d|hr?)$", "", piece.strip())) for piece in pieces)
    return next((unit for unit in units if unit and (quantity is None or measures(unit, quantity))), None)


def named_quantities(table: Table) -> dict[str, list[Column]]:
    """For each quantity, the headers that name it best. Their unit is None where they state none."""
    found: dict[str, list[tuple[tuple[int, ...], Column]]] = {}
    is_inverter = any(re.search(INVERTER, words(header)) for header in table.headers)
    for header in table.headers:
        label, any_unit = words(header), stated_unit(table, header)
        for rank, (quantity, pattern) in enumerate(WORDS):
            if not re.search(pattern, label) or re.search(NEVER, label):
                continue
            unit = stated_unit(table, header, quantity)
            if any_unit and (not unit or (quantity == "ac_power" and unit == "%")):
                continue
            if unit in ("mm", "in") and "hourly" in label:  # the last hour's rain, on each row however short
                unit = f"{unit}/h"
            elif unit in ("mm", "in") and "rate" in label:  # per what?
                unit = None
            is_own_heat = is_inverter and quantity == "temp_air" and not re.search(r"\bair|amb", label)
            if not re.search(OTHER_THINGS.get(quantity, NEVER), label) and not is_own_heat:
                is_part, is_today = (quantity == "ac_power" and bool(re.search(each, label)) for each in (PART, TODAY))
                found.setdefault(quantity, []).append(((not unit, is_part, rank, not is_today), column(header, unit)))
            break
    return {
        quantity: [each for rank, each in ranked if rank == min(rank for rank, _ in ranked)]
        for quantity, ranked in found.items()
    }


def time_columns(table: Table, other_than: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The first column of dates and that of clock times, or the columns named after a date's parts."""
    headers = [header for header in table.headers if header not in other_than]
    parts = [next((h for h in headers if re.fullmatch(names, words(h)) and "%" not in h), "") for names in PARTS]
    dates = [h for h in headers if holds_dates(table, h)]
    clocks = [h for h in headers if h not in dates and _holds_clock(table, h)]
    clocks.sort(key=lambda header: table.first(header).replace(".", "").isdigit())
    clock = [part for part in parts[3:] if part] if parts[3] and (parts[4] or not clocks) else clocks[:1]
    clock += [header for header in headers if table.first(header).upper() in ("AM", "PM")][: bool(clock)]
    if dates:
        date = next((h for h in dates if _has_clock(table, h)), None)
        if date or (clock and _is_time_of_something(table, dates[0], clock[0])):
            return (date or dates[0],)
        return (dates[0], *clock)
    day_of_year = [h for h in headers if DAY_OF_YEAR.fullmatch(h)]
    if parts[0] and (all(parts[1:3]) or day_of_year):
        return (*(parts[:3] if all(parts[1:3]) else [parts[0], day_of_year[0]]), *clock)
    return ()


def holds_dates(table: Table, header: str) -> bool:
    """A bare number counts only in the first column, or under a header that speaks of time."""
    cells = [str(cell).strip() for cell in table.column(header).slice(0, 20).drop_null()[:3]]
    cell = next((cell for cell in cells if looks_like_stamp(cell)), "")
    if re.fullmatch(r"[\d.,]*", cell) and cell.count(".") < 2:
        is_first = header == table.headers[0] and len(cell) > 7
        return len(cell.removesuffix(".0")) > 4 and (is_first or bool(re.search(TIME_WORDS, words(header))))
    return True


def _is_time_of_something(table: Table, date: str, clock: str) -> bool:
    """With one row a day, a clock time that varies is that of a peak or a sunrise, and no part of the stamp."""
    dates, clocks = (table.column(header).slice(0, 50).drop_null() for header in (date, clock))
    return len(dates.unique()) == len(dates) > 2 and len(clocks.unique()) > 1


def _has_clock(table: Table, header: str) -> bool:
    cells = [str(cell).strip() for cell in table.column(header).slice(0, 50).drop_null()]
    stamps = [re.match(STAMP, cell) for cell in cells]
    counted = not any(stamps) and any(len(cell) > 7 for cell in cells)
    return counted or any(stamp and (parse_clock(stamp["clock"]) or [0])[0] for stamp in stamps)


def _holds_clock(table: Table, header: str) -> bool:
    cell = table.first(header)
    named = re.search(TIME_WORDS, words(header)) or zone_offset(header) is not None
    is_number = re.fullmatch(r"[\d.,]*", cell)
    return bool(
        parse_clock(cell)
        and (named if is_number else ":" in cell or named)
        and not (is_number and stated_unit(table, header))
    )


def stated_zone(table: Table, names: tuple[str, ...], site_zone: str | None) -> str | None:
    """A zone in the time columns' headers, as in `Date Time, GMT-05:00`, or on a `Time zone` line or column.

    Portals name a zone by its standard offset all year, so one of the site's own offsets there means the site's zone.
    """
    text = " ".join(cell for name in names for cell in (name, *table.below.get(name, [])))
    text = re.sub(r"(?i)(UTC|GMT) ?([-+−–]) ?", lambda found: found[1] + ("+" if found[2] == "+" else "-"), text)
    if unsigned := re.search(r"(?i)(UTC|GMT)[ _]?\d+", text):
        return unsigned[0]
    if re.search(r"\b[A-Z]{2,3}[TZ] ?/ ?[A-Z]{2,3}[TZ]\b", text):  # EST/EDT: a clock that changes, as the site's does
        return None
    for found in re.findall(r"(?:UTC|GMT)[-+][\d:]+|[-+]\d\d:?\d\d|[a-z]+", text, re.IGNORECASE):
        if len(found) > 1 and (offset := zone_offset(found)) is not None and found.lower() not in ("cet", "mez"):
            return offset_name(offset)
    columns = [header for header in table.headers if re.fullmatch(ZONE_WORDS, words(header))]
    stated = table.first(columns[0]) if columns else table.stated(ZONE_WORDS)
    if site_zone and stated and (offset := zone_offset(stated)) is not None:
        own = pd.date_range("2024-01-01", periods=2, freq="6MS", tz=site_zone)
        return None if offset in [each.utcoffset().total_seconds() for each in own] else offset_name(offset)
    return stated or None


def stated_marks(names: tuple[str, ...]) -> Marks | None:
    label = words(" ".join(names))
    return "end" if re.search(r"\bend(ing|e)?\b", label) else "start" if re.search("start|begin", label) else None
