"""What a study gives back: tables, each of which says how it is best drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd


@dataclass(frozen=True)
class Chart:
    """`x`, `y` and `by` name columns. `by` divides the rows into series; in a heatmap it holds the values.

    Bars and boxes show `y` for each category in `x`. A band draws `observed` over `predicted`, `low` and `high`.
    """

    kind: Literal["line", "band", "scatter", "histogram", "bar", "box", "heatmap"]
    x: str
    y: str = ""
    by: str | None = None


@dataclass(frozen=True)
class Exhibit:
    """A table, kept in the lake under `key`. The report shows its `columns` and draws its `charts`."""

    key: str
    title: str
    table: pd.DataFrame
    note: str = ""
    charts: Sequence[Chart] = ()
    columns: Sequence[str] = ()


@dataclass(frozen=True)
class Findings:
    """`target` is the lake's column that was predicted, and so gives the unit of the errors."""

    summary: str
    target: str
    exhibits: list[Exhibit]
