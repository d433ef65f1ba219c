"""Every study, by the name that the command line and the launchpad use."""

from collections.abc import Callable

from solar_pipeline.errors import SiteError
from solar_pipeline.settings import suggestion
from solar_pipeline.studies import bagged_boosted_stack, dropout_lstm, rfe_lags, stacked_gp, two_stage_mlp
from solar_pipeline.studies.findings import Findings
from solar_pipeline.tasks.history import History

STUDIES: dict[str, Callable[[History], Findings]] = {
    "stacked-gp": stacked_gp.run,
    "rfe-lags": rfe_lags.daily,
    "rfe-lags-monthly": rfe_lags.monthly,
    "two-stage-mlp": two_stage_mlp.run,
    "bagged-boosted-stack": bagged_boosted_stack.run,
    "dropout-lstm": dropout_lstm.run,
}


def study_named(name: str) -> Callable[[History], Findings]:
    if name not in STUDIES:
        raise SiteError(f"There is no study {name!r}; {suggestion(name, STUDIES)}")
    return STUDIES[name]
