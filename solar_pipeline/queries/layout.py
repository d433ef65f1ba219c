"""An answer's rows in the unit, the columns and the shape that were asked for, and as text."""

from typing import Literal

import numpy as np
import pandas as pd

from solar_pipeline.core.errors import QueryError
from solar_pipeline.core.schema import FIELDS
from solar_pipeline.core.settings import suggestion
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.forecasting.rows import DISTRIBUTION, steps_of
from solar_pipeline.queries.query import Options
from solar_pipeline.queries.timeline import dates_of
from solar_pipeline.reports.words import PLANT

PER_KW = {"W": 1e3, "kW": 1.0, "MW": 1e-3}
INTERVAL = ["valid_at", "valid_until"]
IDENTITY = ["site", "issued_at", *INTERVAL, "target", "unit", "horizon"]  # kept whichever columns are asked for
DECIMALS = 6
FORMULA = r"^(?=[=+\-@\t\r])"  # where a spreadsheet would take a text for one


def laid_out(found: dict[str, pd.DataFrame], options: Options, clock: Site) -> pd.DataFrame:
    """The rows `found` for each name as one table. It has a column `site` where there are several."""
    # Only some of a total's rows have been archived, and so have a revision.
    tables = {
        name: own.drop(columns="revision", errors="ignore") if "plants" in own else own for name, own in found.items()
    }
    rows = pd.concat([own.assign(site=name) for name, own in tables.items()], ignore_index=True)
    rows = _in_unit(rows.drop(columns=["written_at", "members"], errors="ignore"), options.unit)
    if "plants" in rows and "revision" in rows:
        rows = rows.astype({"plants": "Int64", "revision": "Int64"})
    metered = ["metered"] if options.actuals else []
    rows = rows[["site", *rows.columns.drop(["site", *metered]), *metered]]

    for name in options.columns:
        if name not in rows:
            hint = "it needs the option `actuals`" if name == "metered" else suggestion(name, rows.columns.drop("site"))
            raise QueryError(f"These forecasts have no column {name!r}; {hint}")
    if options.wide:
        rows = _side_by_side(rows, list(dict.fromkeys([*(options.columns or ["mean"]), *metered])), clock)
    elif options.columns:
        is_total = [] if options.is_timeline else ["total"]
        rows = rows[list(dict.fromkeys([*IDENTITY, *is_total, *options.columns, *metered]))]
    if len(found) == 1 and "site" not in options.columns:
        rows = rows.drop(columns="site", errors="ignore")
    if options.local:
        rows = rows.assign(**{name: rows[name].dt.tz_convert(clock.timezone) for name in _times(rows)})
    return rows


def as_text(rows: pd.DataFrame, kind: Literal["csv", "json"], with_offset: bool = False) -> str:
    """Times are ISO 8601: in UTC with a `Z`, or else in their zone `with_offset`."""
    times = {name: _iso(rows[name], with_offset) for name in _times(rows)}
    if kind == "json":
        return rows.assign(**times).to_json(orient="records", double_precision=DECIMALS, indent=1) + "\n"
    # A model's or a source's name is the user's own. A site's, and so the header, cannot begin like a formula.
    texts = {name: rows[name].str.replace(FORMULA, "'", regex=True) for name in rows.select_dtypes("str")}
    return rows.assign(**times, **texts).round(DECIMALS).to_csv(index=False, lineterminator="\n")


def _iso(times: pd.Series, with_offset: bool) -> pd.Series:
    """NumPy writes times many times as quickly as pandas, but takes no zone of `zoneinfo`."""
    if with_offset:
        return times.dt.strftime("%Y-%m-%dT%H:%M:%S%z").str.replace(r"(\d\d)$", r":\1", regex=True)
    written = np.datetime_as_string(times.to_numpy("datetime64[s]"), timezone="UTC")
    return pd.Series(np.where(written == "NaT", None, written), times.index, object)


def _in_unit(rows: pd.DataFrame, unit: str) -> pd.DataFrame:
    """With a plant's values in `unit`, and with a column that names each row's."""
    names = {target: FIELDS[target].unit.replace("²", "2") for target in rows.target.unique()}
    rows.insert(
        rows.columns.get_loc("target") + 1, "unit", rows.target.map(names | {"ac_power": unit, "energy": f"{unit}h"})
    )
    if unit != "kW":
        rows.loc[rows.target.isin(PLANT), list(rows.filter(regex=f"{DISTRIBUTION}|^metered$"))] *= PER_KW[unit]
    return rows


def _side_by_side(rows: pd.DataFrame, values: list[str], clock: Site) -> pd.DataFrame:
    """A row for each interval, with a column `<site>_<value>` for each site and each of `values`."""
    if steps_of(rows).max() > HOUR:  # sites in other zones have the same days at other times
        dates = dates_of(clock, rows)
        rows = rows.assign(valid_at=clock.utc(dates), valid_until=clock.utc(dates + DAY))
    has_one_unit = rows.unit.nunique() == 1
    values = values if has_one_unit or "unit" in values else ["unit", *values]
    sides = [
        own.set_index(INTERVAL, drop=False)[values].add_prefix(f"{name}_")
        for name, own in rows.groupby("site", sort=False)
    ]
    table = pd.concat(sides, axis=1, sort=True).reset_index()
    if has_one_unit:
        table.insert(len(INTERVAL), "unit", rows.unit.iloc[0])
    return table


def _times(rows: pd.DataFrame) -> list[str]:
    return [name for name, kind in rows.dtypes.items() if isinstance(kind, pd.DatetimeTZDtype)]
