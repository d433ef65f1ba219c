"""Units as people spell them, and their size in the lake's units. Factors are those of NIST SP 811, appendix B."""

import re
from dataclasses import dataclass
from functools import lru_cache
from unicodedata import normalize

from solar_pipeline.core.schema import QUANTITIES
from solar_pipeline.core.settings import suggestion


@dataclass(frozen=True)
class Unit:
    """`value * factor + offset` is in the lake's unit `of`, times hours to the power `hours`."""

    of: str
    factor: float = 1
    offset: float = 0
    hours: int = 0


UNITS = {
    "W/m2": Unit("W/m²"),
    "kW/m2": Unit("W/m²", 1e3),
    "Wh/m2": Unit("W/m²", hours=1),
    "kWh/m2": Unit("W/m²", 1e3, hours=1),
    "J/m2": Unit("W/m²", 1 / 3600, hours=1),
    "kJ/m2": Unit("W/m²", 1 / 3.6, hours=1),
    "MJ/m2": Unit("W/m²", 1e3 / 3.6, hours=1),
    "J/cm2": Unit("W/m²", 10 / 3.6, hours=1),
    "langley": Unit("W/m²", 41_840 / 3600, hours=1),
    "W": Unit("kW", 1e-3),
    "kW": Unit("kW"),
    "MW": Unit("kW", 1e3),
    "Ws": Unit("kW", 1e-3 / 3600, hours=1),
    "Wh": Unit("kW", 1e-3, hours=1),
    "kWh": Unit("kW", hours=1),
    "MWh": Unit("kW", 1e3, hours=1),
    "degC": Unit("°C"),
    "degF": Unit("°C", 5 / 9, -160 / 9),
    "K": Unit("°C", offset=-273.15),
    "%": Unit("%"),
    "fraction": Unit("%", 100),
    "tenths": Unit("%", 10),
    "okta": Unit("%", 12.5),
    "m/s": Unit("m/s"),
    "km/h": Unit("m/s", 1 / 3.6),
    "mph": Unit("m/s", 0.44704),
    "knots": Unit("m/s", 1852 / 3600),
    "deg": Unit("°"),
    "Pa": Unit("Pa"),
    "hPa": Unit("Pa", 100),
    "kPa": Unit("Pa", 1e3),
    "inHg": Unit("Pa", 3386.389),
    "mmHg": Unit("Pa", 133.3224),
    "psi": Unit("Pa", 6894.757),
    "mm": Unit("mm"),
    "cm": Unit("mm", 10),
    "m": Unit("mm", 1e3),
    "in": Unit("mm", 25.4),
    "mm/h": Unit("mm", hours=-1),
    "cm/h": Unit("mm", 10, hours=-1),
    "in/h": Unit("mm", 25.4, hours=-1),
    "mm/day": Unit("mm", 1 / 24, hours=-1),
}

_OTHER_SPELLINGS = {
    "W/m2": "wm2 watt/m2 watts/m2 w/sqm w/mq",
    "kW/m2": "kwm2",
    "Wh/m2": "whm2",
    "kWh/m2": "kwhm2 kwhr/m2",
    "MJ/m2": "mjm2",
    "langley": "ly langleys",
    "W": "watt watts wac",
    "kW": "kwac",
    "MW": "mwac",
    "kWh": "kwhr",
    "degC": "c celsius degcelsius oc",
    "degF": "f fahrenheit degfahrenheit",
    "K": "kelvin degk",
    "%": "percent pct %rh",
    "okta": "oktas",
    "m/s": "mps ms meters/second m/sec",
    "km/h": "kph kmh kmph km/hr",
    "mph": "miles/hour mi/h mp/h",
    "knots": "kn kt kts knot",
    "deg": "ø degfromn",
    "hPa": "mbar mb millibar millibars",
    "in": "inch inches",
    "mm/h": "mm/hr mm/hour",
    "cm/h": "cm/hr",
    "in/h": "in/hr",
}
_SPELLINGS = {name.lower(): name for name in UNITS} | {
    other: name for name, others in _OTHER_SPELLINGS.items() for other in others.split()
}


@lru_cache(maxsize=4096)
def unit_name(text: str) -> str | None:
    """The key of `UNITS` that `text` spells, if any. Milliwatts are not taken for megawatts, nor WS for energy."""
    plain = (
        re.sub(r"[\s^*·._]", "", normalize("NFKC", "°" if text == "*" else text.replace("º", "°")))
        .replace("−", "-")
        .replace("∕", "/")
    )
    if plain.startswith("mW") or plain in ("WS", "ws"):
        return None
    plain = re.sub(r"°|degrees?", "deg", plain.lower().replace("-hr", "h"))
    return _SPELLINGS.get(re.sub(r"(m|s|h)-([12])$", r"/\1\2", plain).removesuffix("1"))


def measures(unit: str, quantity: str) -> bool:
    """Whether `quantity` can be given in `unit`. Power may be a share of the plant's capacity."""
    if QUANTITIES[quantity].unit == "cm":
        return UNITS[unit].of == "mm" and (quantity == "snowfall" or not UNITS[unit].hours)
    return UNITS[unit].of == QUANTITIES[quantity].unit or (quantity == "ac_power" and unit in ("%", "fraction"))


def check_unit(text: str, quantity: str | None = None) -> str:
    """`unit_name`, or a `ValueError` that lists the choices."""
    choices = [name for name in UNITS if quantity is None or measures(name, quantity)]
    name = unit_name(text)
    if name is None:
        raise ValueError(f"unknown unit {text!r}; {suggestion(text, choices)}")
    if name not in choices:
        raise ValueError(f"{quantity} cannot be in {text}; choose from {', '.join(choices)}")
    return name
