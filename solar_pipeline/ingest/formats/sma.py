"""SMA inverters, on the plant's own clock."""

from solar_pipeline.core.sources import Time
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.headers import stated_unit
from solar_pipeline.ingest.layout import Layout, column


def inverter(file: File) -> Layout | None:
    """The inverters' lifetime counters are added up. The mean power beside each is blank while it sleeps."""
    table = file.table
    version = table.stated("Version CSV")
    meters = [header for header in table.headers if header.lower().startswith(("metering.totwhout", "e-total"))]
    meters = meters or [header for header, under in table.below.items() if under == ["Counter", "kWh"]]
    if not meters or not version:
        return None
    decimal = "," if "Decimalpoint comma" in version else "." if "Decimalpoint dot" in version else None
    energy = column(meters, stated_unit(table, meters[0], "ac_power"), counter="lifetime")
    return Layout(table, Time(marks="end"), {"ac_power": [energy]}, decimal=decimal)


def sunny_portal(file: File) -> Layout | None:
    """Means over the period that ends at the stamp. Numbers follow the stated language."""
    table = file.table
    if not (table.stated("System ID") and table.stated("Export UTC date")):
        return None
    decimal = {"en": ".", "de": ","}.get((table.stated("Language") or "")[:2])
    zone = table.stated("Time zone")
    return Layout(table, Time(marks="end"), place={"timezone": zone} if zone else {}, decimal=decimal)
