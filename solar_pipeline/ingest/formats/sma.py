"""SMA inverters, on the plant's own clock."""

from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.headers import stated_unit
from solar_pipeline.ingest.layout import Layout, column
from solar_pipeline.sources import Time


def web_ui(file: File) -> Layout | None:
    """The lifetime counter is read, as the mean power beside it is blank while the inverter sleeps."""
    table = file.table
    meters = [header for header in table.headers if header.lower().startswith(("metering.totwhout", "e-total"))]
    if not meters or not table.stated("Version CSV"):
        return None
    energy = column(meters, stated_unit(table, meters[0], "ac_power"), counter="lifetime")
    return Layout(table, Time(marks="end"), {"ac_power": [energy]})


def sunny_portal(file: File) -> Layout | None:
    """Means over the period that ends at the stamp. Numbers follow the stated language."""
    table = file.table
    if not (table.stated("System ID") and table.stated("Export UTC date")):
        return None
    decimal = {"en": ".", "de": ","}.get((table.stated("Language") or "")[:2])
    zone = table.stated("Time zone")
    return Layout(table, Time(marks="end"), place={"timezone": zone} if zone else {}, decimal=decimal)
