"""Davis weather stations, exported by WeatherLink. Each record sums up the interval that ends at its stamp."""

from solar_pipeline.core.sources import Time
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.layout import Layout, present

# The desktop program splits each header over two lines and states no units. These two have only one.
DESKTOP = {"Rad.": ("ghi", "W/m2"), "Hum": ("relative_humidity", "%")}


def weatherlink(file: File) -> Layout | None:
    table = file.table
    if table.find("Rad.") and table.above and "Solar" in table.above[-1]:
        return Layout(table, Time(marks="end"), present(table, DESKTOP))
    if table.find("Date & Time") and any("Solar Rad - " in header for header in table.headers):
        return Layout(table, Time(marks="end"))
    return None
