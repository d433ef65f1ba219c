"""Where a daily series moves to a new level and stays there."""

import numpy as np
import pandas as pd

WINDOW = 28  # days compared on each side
FEWEST = 12


def find_steps(values: np.ndarray, least: float) -> list[tuple[int, float]]:
    """The position and size of each lasting jump of at least `least` in the median.

    A slow drift is no jump: most of the change must be there within a week on either side.
    """
    series = pd.Series(values)
    before = series.rolling(WINDOW, min_periods=FEWEST).median().shift().to_numpy()
    after = series[::-1].rolling(WINDOW, min_periods=FEWEST).median().to_numpy()[::-1]
    jumps, found = np.nan_to_num(after - before), []
    while len(jumps) and abs(jumps).max() >= least:
        near = int(abs(jumps).argmax())
        size, start = jumps[near], max(near - WINDOW, 0)
        around = values[start : near + WINDOW]
        place = start + 1 + int(np.cumsum(abs(around - before[near]) - abs(around - after[near]))[:-1].argmin())
        sudden = np.median(values[place : place + 7]) - np.median(values[max(place - 7, 0) : place])
        if sudden / size > 0.6:
            found.append((place, float(size)))
        same_way = np.flatnonzero(jumps * size > 0)
        jumps[same_way[abs(same_way - near) <= WINDOW]] = 0
    return sorted(found)
