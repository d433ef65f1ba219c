"""The baselines' names, for code that reads forecasts and need not load the models."""

REFERENCE = "climatology-persistence"  # skill is measured against this one
BASELINES = ("persistence", "climatology", REFERENCE)
