"""DWD's MOSMIX, as KML. Units are those of https://opendata.dwd.de/weather/lib/MetElementDefinition.xml."""

import io
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from solar_pipeline.core.errors import ReadError
from solar_pipeline.core.sources import Source
from solar_pipeline.ingest.clock import HOUR
from solar_pipeline.ingest.providers.delivery import Delivery, Field, distance_km, nearest_place, utc_seconds

DELAY_HOURS = 2  # allowed from `IssueTime`, which names the run, until the file is on DWD's server
MOST_ELEMENTS = 10_000  # before a station ends; a real one has some 250
# `PPPP` is left out: it is reduced to sea level.
OF_THE_HOUR_BEFORE = {"Rad1h": ("ghi", "kJ/m2"), "RR1c": ("precipitation", "mm"), "FX1": ("wind_gust", "m/s")}
INSTANTS = {
    "TTT": ("temp_air", "K"),
    "Td": ("temp_dew", "K"),
    "N": ("cloud_cover", "%"),
    "FF": ("wind_speed", "m/s"),
    "DD": ("wind_direction", "deg"),
}


def decode(content: bytes, source: Source) -> Delivery:
    """The station nearest to the `source`'s place, or the one that it names as `where: {station: ...}`."""
    parts = _parts(content)
    product, point, wanted = next(parts), source.wanted_point, source.where.get("station")
    best: tuple[float, Element] | None = None
    for station in parts:
        if wanted and wanted.lstrip("0") != _text(station, "name").lstrip("0"):
            continue
        if best and not point:
            nearest_place([_place(best[1]), _place(station)], source, "station")
        distance = float(distance_km(*_place(station), point)) if point else 0
        if not best or distance < best[0]:
            best = distance, station
        else:
            station.clear()
    if not best:
        raise ReadError(f"It has no station {wanted}." if wanted else "It has no station.")
    distance, station = best
    latitude, longitude = _place(station)
    nearest_place([(latitude, longitude)], source, "station")
    end = utc_seconds(step.text for step in product.iterfind(".//{*}TimeStep"))
    run, blank = utc_seconds([_text(product, "IssueTime")])[0], product.findtext(".//{*}DefaultUndefSign", "-")
    fields = []
    for element in station.iterfind(".//{*}Forecast"):
        header = next(text for key, text in element.attrib.items() if key.endswith("elementName"))
        values = np.array([np.nan if cell == blank else cell for cell in _text(element, "value").split()], float)
        name, unit = (OF_THE_HOUR_BEFORE | INSTANTS).get(header, (None, None))
        fields.append(Field(header, name, unit, end if header in INSTANTS else end - HOUR, end, values, run))
    label = f"{_text(station, 'name')} {station.findtext('{*}description', '')}".strip()
    notes = [f"Station {label} was read{f', {distance:.0f} km away' if point else ''}."]
    if not any(each.name == "ghi" and np.isfinite(each.values).any() for each in fields):
        notes.append("DWD forecasts no radiation for it. Choose another with `where: {station: ...}`.")
    return Delivery(fields, {"latitude": latitude, "longitude": longitude}, notes, delay_hours=DELAY_HOURS)


def _parts(content: bytes) -> Iterator[Element]:
    """The product's definition, and then each station, as they are parsed: a file may hold thousands."""
    count = 0
    try:
        for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end"), forbid_dtd=True):
            if (count := count + (event == "start")) > MOST_ELEMENTS:
                raise ValueError("it has far more elements than MOSMIX")
            if event == "end" and element.tag.endswith(("}ProductDefinition", "}Placemark")):
                count = 0
                yield element
    except DefusedXmlException:
        raise ReadError("It declares a DTD or XML entities, which MOSMIX never does. Get it from DWD again.") from None


def _text(parent: Element, tag: str) -> str:
    if not (text := parent.findtext(f".//{{*}}{tag}", "").strip()):
        raise KeyError(tag)
    return text


def _place(station: Element) -> tuple[float, float]:
    longitude, latitude, *_ = _text(station, "coordinates").split(",")
    return float(latitude), float(longitude)
