import numpy as np
import pandas as pd
import pytest

from solar_pipeline.forecasting.estimate.same_day_blend import SameDayBlend
from solar_pipeline.lake import Lake, Part
from solar_pipeline.stages.estimates import estimates
from solar_pipeline_tests.made_up_sites import station


def estimated(lake, site, days):
    for year, rows in days.reset_index().groupby(days.date.dt.year.to_numpy()):
        lake.write(Part("daily_observations", "station", year), rows)
    estimates(lake, site)
    return lake.read(Part("estimates", "station", "insolation"))


def test_a_new_day_is_estimated_without_a_fit_and_a_corrected_past_is_learnt(lake, tmp_path, monkeypatch):
    fits, fit = [], SameDayBlend.fit
    monkeypatch.setattr(SameDayBlend, "fit", lambda self, X, y, features: fits.append(1) or fit(self, X, y, features))
    history = station(days=500)
    estimated(lake, history.site, history.daily[:-1])
    tonight = estimated(lake, history.site, history.daily)
    assert len(fits) == 1 and len(tonight) == 500
    pd.testing.assert_frame_equal(tonight, estimated(Lake(tmp_path / "anew"), history.site, history.daily))
    corrected = estimated(lake, history.site, history.daily.assign(insolation=0.8 * history.daily.insolation))
    assert corrected["mean"].sum() / tonight["mean"].sum() == pytest.approx(0.8, abs=0.01)


def test_the_stored_band_allows_for_the_drift_that_held_out_days_showed(lake):
    """A pyranometer reads 5% high on the days held out, and then 3% low on the days that the model never sees."""
    history = station(days=540)
    drift = np.select([np.arange(540) >= 505, np.arange(540) >= 405], [0.97, 1.05], 1)
    rows = estimated(lake, history.site, history.daily.assign(insolation=history.daily.insolation * drift))
    unseen = rows[rows.valid_at > rows.valid_at.max() - pd.Timedelta(days=30)]
    assert 0.65 <= unseen.observed.between(unseen.q10, unseen.q90).mean() <= 0.95
    assert (unseen.observed / unseen["mean"]).mean() < 0.99
