"""What reading a file gives."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from solar_pipeline.core.sources import Source
from solar_pipeline.ingest.bad_lines import BadLines


@dataclass(frozen=True)
class Reading:
    """`rows` have `time`, `duration`, `instant` and the lake's columns, and `issued_at` if they are a forecast.

    `source` describes the file in full, with all that was inferred. `notes` say what was assumed or left out.
    `zone` is the clock that the stamps were read by, unless they state their own offset. `totals` holds what the
    next file goes on from, row for row: the readings of lifetime counters, or the number of devices added up.
    `skipped` are the bad lines. `steps` are stored in place of `rows` where a model's run may go on in other files.
    """

    format: str
    rows: pd.DataFrame
    source: Source
    place: dict[str, Any]
    unread: list[str]
    notes: list[str]
    zone: str | None
    totals: dict[str, np.ndarray]
    skipped: BadLines
    steps: pd.DataFrame | None = None
