"""What a header says of its column: the quantity and its unit."""

import re
from functools import lru_cache
from unicodedata import combining, normalize

from solar_pipeline.core.sources import Column
from solar_pipeline.core.units import measures, unit_name
from solar_pipeline.ingest.layout import column
from solar_pipeline.ingest.table import Table

_TEMPERATURE = r"temp|\bair ?t|\bt ?air|\btamb|기온|温度|気温"
_POWER = r"power(?!wall)|energ|leistung|potencia|puissance|potenza|vermogen|output|\b[pe]ac\b|功率|电量"
_MADE = r"produ[ckz]|generat|yield|ertrag|erzeug|gera[cd]|generacion|opbrengst|발전|発電|发电"
DEVICE = r"inv(erter)?|wr|wechselrichter|onduleur|inversor|omvormer|인버터|逆变器"
_TOTAL = r"totale?|totaal|gesamt|summe|sum|overall|all|plant|anlage|system|site|합계|合计"
_MONEY = r"money|cost|price|tariff|revenue|income|earning|saving|\btax|\beur|\busd|kosten|preis|vergut|erlos|co2"
_NO_LIGHT_OR_POWER = rf"{_TEMPERATURE}|{_MONEY}|volt(?!ai)|spannung|frequen"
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
    ("ac_power", rf"^({DEVICE}) ?\w{{1,2}}( ac| [km]?wh?)+$"),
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
    ("snowfall", r"snow ?fall|(fresh|new) snow|neuschnee|schneefall|chutes? de neige|nevada|nysno|신적설|降雪"),
    (
        "snow_depth",
        r"snow ?(depth|height)|depth of snow|\bsnwd\b|schneehohe|(hauteur|epaisseur) de neige|적설|積雪|积雪",
    ),
    ("snowfall", r"^snow( [cm]m| in(ch(es)?)?)?$"),
    ("precipitation", r"rain|precip|regen|niederschlag|pluie|lluvia|chuva|pioggia|강수량"),
    ("cloud_cover", r"cloud|bewolk|nubos|nebul|전운량"),
]
# Words that make a column something else than the quantity that it seems to name.
_EXTREME = r"\b(max|min)(imum|ima|imal)?\b|peak|\bhigh\b|\blow\b"
_NOT_AIR = r"modul|panel|cell|soil|water|ground|inver|batt|logger|\bcr\d|intern|indoor|inside|heat|chill|feels|apparent"
_NOT_AIR += r"|wet|surface|\bmrt\b|boden|sensor temp\b|\bptemp|cabinet|\bpv\b|\bbom\b|지면|지중"
_NOT_SKY = rf"clear|extra|\bnet\b|reflect|upw|long ?wave|infra|\buv|\bpar\b|thermal|\btoa\b|albedo|accum|{_EXTREME}"
_NOT_SKY += rf"|zenith|azimuth|elevation|angle|\bsw ?(out|up)|{_NO_LIGHT_OR_POWER}"
OTHER_THINGS = {
    "ghi": rf"{_NOT_SKY}|direct|direkt|beam",
    **dict.fromkeys(["dni", "dhi", "poa_global"], _NOT_SKY),
    "ac_power": r"consum|verbrauch|load|import|export|grid|netz|feed|einspeis|purchas|bezug"
    r"|batt|powerwall|home|house|charg|\bdc\b|reactive|theor|\bloss|simul|estimat|budget|curtail"
    rf"|apparent|factor|limit|\brated|nominal|install|capacity|self|expect|anticip|specific|wind|\bus(ed|age)|{_EXTREME}"
    rf"|{_NO_LIGHT_OR_POWER}",
    **dict.fromkeys(["temp_air", "temp_max", "temp_min"], _NOT_AIR),
    **dict.fromkeys(["temp_dew", "relative_humidity"], rf"{_NOT_AIR}|{_EXTREME}"),
    "wind_speed": rf"{_EXTREME}|\b[uv]\b",
    "pressure": rf"sea|\bm?slp?\b|\brel(ative)?\b|vapou?r|해면|증기|{_EXTREME}",
    "precipitation": r"accum|total rain|daily|week|month|year|event|precipitable|24",
    **dict.fromkeys(["snowfall", "snow_depth"], r"water|equiv|prob|chance|accum|\b(3|6|12|24) ?(h|시간)"),
    "cloud_cover": r"low|mid|high",
}
PART = rf"\bl[123]\b|phase|\bmppt?|string|\b(pac|pv) ?[\drst]\b|\b({DEVICE}) ?(\d|[a-z]\b)|\bp(er|ro) ({DEVICE})"
BARE_TOTAL = rf"(({_TOTAL}) ?)+( [km]?wh?)?"  # names the output only beside its parts
WHOLE = rf"total|gesamt|\bsum|plant|system|\bsite|\bpv\b|solar|{_MADE}|\bac\b|\bpac\b|active"
TODAY = r"\b(to)?day\b|daily|\btages"
# An inverter's log has these, and a temperature in it is the inverter's own unless it says otherwise.
INVERTER = r"\bmppt|\b[vui](pv|ac|dc)|\bfac\b|grid (freq|volt)"
NEVER = r"\bstd|\bs?dev(iation)?\b|\bqc\b|flag|uncert|\btm[xn]\b|플래그"
# What a header that names no quantity holds, going by the unit that the user gave it.
BY_UNIT = ("ac_power", "ghi", "temp_air", "wind_speed", "wind_direction", "pressure", "precipitation")


@lru_cache(maxsize=10_000)
def words(header: str) -> str:
    """Lower-case words without accents or a sensor's serial number: `AirT_Avg` is `air t avg`."""
    text = re.sub(r"\((LGR|S-|RX|C-).*", "", re.sub("[€$£¥₩₹]", " money ", header))
    text = normalize("NFC", "".join(each for each in normalize("NFKD", text) if not combining(each)))
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).casefold()))


def is_other_thing(header: str) -> bool:
    """Whether the header's words rule out both power and irradiance, as those of money, heat or consumption do."""
    return bool(re.search(rf"{_NO_LIGHT_OR_POWER}|consum|verbrauch|import|batt", words(header)))


def stated_unit(table: Table, header: str, quantity: str | None = None) -> str | None:
    """The unit that the user gave, or else the one that the file states."""
    pieces = [table.units[header]] if header in table.units else _unit_pieces(table, header)
    units = (unit_name(re.sub(r"(?<=m[2²])/(day|d|hr?)$", "", piece.strip())) for piece in pieces)
    return next((unit for unit in units if unit and (quantity is None or measures(unit, quantity))), None)


def _unit_pieces(table: Table, header: str) -> list[str]:
    """Where a unit may stand: in brackets, after a comma, under the header, last but for an id, or in the cells."""
    bare = re.sub(r" #\d+$", "", header)
    pieces = re.split(r"[][(){},;]", bare)[1:] + [cell.strip("[]()") for cell in table.below.get(header, [])]
    for text in dict.fromkeys([bare, re.sub(r"([ _]+(\d+|L[123]|(?i:phase)[ _]\w|[ABC])| ?\(\w+\))+$", "", bare)]):
        gaps = re.finditer(r"[ _]|(?=[°%])|(?<=[a-z]{2})(?=[KM]?[Ww]h$)", text)
        pieces += [text[gap.start() :].strip(" _/-") for gap in gaps]
    return [*pieces, bare, *re.findall(r"^[-\d.,]*\d(\D.*)", table.first(header))]


def named_quantities(table: Table) -> dict[str, list[Column]]:
    """For each quantity, the headers that name it best. Their unit is None where they state none."""
    found: dict[str, list[tuple[tuple[int, ...], Column]]] = {}
    labels = {header: words(re.sub(r" #\d+$", "", header)) for header in table.headers}
    is_inverter, has_parts = (any(re.search(each, label) for label in labels.values()) for each in (INVERTER, PART))
    for header, label in labels.items():
        if not (named := _quantity(table, header, label, is_inverter) or _by_unit(table, header, label, has_parts)):
            continue
        quantity, unit, rank = named
        order: tuple[int, ...] = (not unit, rank)
        if quantity == "ac_power":
            is_part = has_parts and not _is_whole(table, header, label, unit)
            order = (is_part, *order, not re.search(TODAY if unit else r"power|\bpac", label))
        found.setdefault(quantity, []).append(((header not in table.units, *order), column(header, unit)))
    best = {
        quantity: [each for rank, each in ranked if rank == min(rank for rank, _ in ranked)]
        for quantity, ranked in found.items()
    }
    if "ac_power" in best:
        best["ac_power"] = _whole_or_all(table, best["ac_power"], [each for _, each in found["ac_power"]], labels)
    return best


def _whole_or_all(table: Table, best: list[Column], every: list[Column], labels: dict[str, str]) -> list[Column]:
    """Of several `best` columns of power, the one total. If they are parts, also any that may be the whole."""
    totals = [each for each in best if re.search(r"\btotal|gesamt", labels[each.headers[0]])]
    if len(best) > 2 and len(totals) == 1:
        return totals
    if all(re.search(PART, labels[each.headers[0]]) and each.headers[0] not in table.units for each in best):
        return best + [each for each in every if each.unit and not re.search(PART, labels[each.headers[0]])]
    return best


def _quantity(table: Table, header: str, label: str, is_inverter: bool) -> tuple[str, str | None, int] | None:
    """The quantity that the header's words name, its unit, and the line of `WORDS` that says so."""
    for rank, quantity in _mentioned(label):
        any_unit, unit = stated_unit(table, header), stated_unit(table, header, quantity)
        if any_unit and (not unit or (quantity == "ac_power" and unit == "%" and header not in table.units)):
            continue
        is_hourly = quantity != "snow_depth" and re.search(r"hourly|snow 1 ?h", label)
        if unit in ("mm", "cm", "in") and is_hourly:  # the last hour's rain or snow, on each row however short
            unit = f"{unit}/h"
        elif unit in ("mm", "in") and "rate" in label:  # per what?
            unit = None
        is_own_heat = is_inverter and quantity == "temp_air" and not re.search(r"\bair|amb", label)
        return None if is_own_heat or re.search(OTHER_THINGS.get(quantity, NEVER), label) else (quantity, unit, rank)
    return None


@lru_cache(maxsize=10_000)
def _mentioned(label: str) -> list[tuple[int, str]]:
    """The lines of `WORDS` that a header's words match, with their quantities. Every file of a source asks again."""
    found = [(rank, quantity) for rank, (quantity, pattern) in enumerate(WORDS) if re.search(pattern, label)]
    return [] if re.search(NEVER, label) else found


def _by_unit(table: Table, header: str, label: str, has_parts: bool) -> tuple[str, str | None, int] | None:
    """As `_quantity`, for a total beside its parts, and for any header whose unit the user gave."""
    is_total = has_parts and re.fullmatch(BARE_TOTAL, label)
    for quantity in BY_UNIT if header in table.units else ["ac_power"] if is_total else []:
        if (unit := stated_unit(table, header, quantity)) and unit != "%":
            return quantity, unit, len(WORDS)
    return None


def _is_whole(table: Table, header: str, label: str, unit: str | None) -> bool:
    """Whether it is the plant's output, and not that of one inverter, phase or string."""
    is_named = re.search(WHOLE, label) or re.fullmatch(BARE_TOTAL, label)
    return bool(is_named and not re.search(PART, label) and (unit or table.holds_numbers(header)))
