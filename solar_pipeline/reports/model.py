"""Which model issues the forecasts, and what it leans on."""

import json
from typing import Any

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.lake import Lake, Part
from solar_pipeline.reports import words

FEATURES_SHOWN = 10


def features(lake: Lake, site: Site, horizon: str) -> dict[str, Any] | None:
    """The main target's trained model, and its leading features with their shares of the total importance.

    Importance is the model's own where it has one, and otherwise the weight that selection gave.
    """
    trained, selection = (
        lake.read(Part(table, site.name, horizon)) for table in ("trained_models", "selected_features")
    )
    if trained.empty:
        return None
    model = trained[trained.target == words.targets(trained)[0]].iloc[0]
    selected, learned = json.loads(model.features), pd.Series(json.loads(model.importances), dtype=float)
    candidates = selection[selection.target == model.target] if len(selection) else selection
    is_own = bool(learned.sum() > 0)
    if not is_own and len(candidates):
        learned = candidates[candidates.selected].set_index("feature").importance.astype(float)
    shares = (learned[learned > 0] / learned[learned > 0].sum()).nlargest(FEATURES_SHOWN)
    facts = {"horizon": horizon, "model": model, "settings": json.loads(model.settings), "is_own": is_own}
    return facts | {"selected": selected, "candidates": len(candidates), "shares": shares.to_dict()}
