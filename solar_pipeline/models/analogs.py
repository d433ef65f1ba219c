"""The outlook's default: past days of the same season, reweighted towards a ridge regression's mean."""

from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.models.baselines import Climatology


class SeasonalAnalogs(Climatology):
    tasks = ("outlook",)
