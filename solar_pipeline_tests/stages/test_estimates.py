import numpy as np
import pandas as pd

from solar_pipeline.lake import Part
from solar_pipeline.stages.estimates import estimates
from solar_pipeline_tests.made_up_sites import station


def test_the_stored_band_allows_for_the_drift_that_held_out_days_showed(lake):
    """A pyranometer reads 5% high on the days held out, and then 3% low on the days that the model never sees."""
    history = station(days=540)
    drift = np.select([np.arange(540) >= 505, np.arange(540) >= 405], [0.97, 1.05], 1)
    days = history.daily.assign(insolation=history.daily.insolation * drift).reset_index()
    for year, rows in days.groupby(days.date.dt.year):
        lake.write(Part("daily_observations", "station", year), rows)
    estimates(lake, history.site)
    rows = lake.read(Part("estimates", "station", "insolation"))
    unseen = rows[rows.valid_at > rows.valid_at.max() - pd.Timedelta(days=30)]
    assert 0.65 <= unseen.observed.between(unseen.q10, unseen.q90).mean() <= 0.95
    assert (unseen.observed / unseen["mean"]).mean() < 0.99
