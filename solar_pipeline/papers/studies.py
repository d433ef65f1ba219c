"""Every study, by the name that the command line and the launchpad use."""

from collections.abc import Callable

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.settings import suggestion
from solar_pipeline.forecasting.history import History
from solar_pipeline.papers.bagged_boosted_stack import study as bagged_boosted_stack
from solar_pipeline.papers.dropout_lstm import study as dropout_lstm
from solar_pipeline.papers.findings import Findings
from solar_pipeline.papers.rfe_lags import study as rfe_lags
from solar_pipeline.papers.stacked_gp import study as stacked_gp
from solar_pipeline.papers.two_stage_mlp import study as two_stage_mlp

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
