"""Campbell Scientific's TOA5: names, then units, then how each value was processed over the step before the stamp."""

from solar_pipeline.core.sources import Time
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.headers import named_quantities
from solar_pipeline.ingest.layout import Layout


def toa5(file: File) -> Layout | None:
    """The zone is not stated. A maximum of irradiance is not its mean, and is left unread."""
    if not file.table.stated("TOA5"):
        return None
    return Layout(file.table, Time(column=("TIMESTAMP",), marks="end"), named_quantities(file.table))
