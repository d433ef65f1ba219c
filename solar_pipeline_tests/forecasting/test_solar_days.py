import pandas as pd
import pytest

from solar_pipeline.core.sites import Site
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.power.table import DAY_AHEAD


@pytest.mark.parametrize("change", ["2023-04-02", "2023-10-01"])
def test_a_half_hour_change_of_the_clock_loses_no_history(change):
    site = Site(name="island", latitude=-31.55, longitude=159.08, timezone="Australia/Lord_Howe")
    day = pd.Timestamp(change)
    clock = pd.date_range(day - pd.Timedelta(days=20), day + pd.Timedelta(days=2), freq="h")
    hourly = pd.DataFrame({"ghi": 100.0}, site.utc(clock[clock.hour > 3]).rename("time"))
    issue = site.utc([day + pd.Timedelta("2D 6h")])
    rows = DAY_AHEAD.table(History(site, hourly), "ghi", issue).rows
    noons = rows[rows.trains & (site.local(rows.valid_at).hour == 12)]
    assert list(noons.observed) == [100] * 22
    assert set(site.local(rows.valid_at).minute) == {0}
    assert set(rows.basis[rows.issued_at == issue[0]]) == {"climatology"}
