"""TMY3, EPW, PVGIS and PVWatts typical years, which are refused. Others are known by their dates."""

import re

from solar_pipeline.core.errors import ReadError
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.timeline import TYPICAL_YEAR

SIGNS = re.compile(r"^\W*(DESIGN CONDITIONS|month\W+year\W*$|PVWatts)|ETRN \(W/m\^2\)", re.MULTILINE | re.IGNORECASE)


def refuse(file: File) -> None:
    if SIGNS.search(file.head[:2000]):
        raise ReadError(TYPICAL_YEAR)
