"""The outlook's default: past days of the same season, reweighted towards a ridge regression's mean."""

from solar_pipeline.models.baselines import Climatology


class SeasonalAnalogs(Climatology):
    tasks = ("outlook",)
