"""The tables that judge a site and its forecasts."""

from solar_pipeline.core.schema import TIME
from solar_pipeline.core.table_schemas.columns import (
    CHECK,
    FINDINGS,
    FLAG,
    FORECAST,
    HORIZON,
    ISSUED,
    MODEL,
    NUMBER,
    OBSERVED,
    SCORED,
    TARGET,
    TEXT,
    WHOLE,
    Columns,
    Table,
)
from solar_pipeline.core.table_schemas.forecasts import BY_SETTINGS

LEADERBOARD: Columns = (
    HORIZON
    | TARGET
    | MODEL
    | {
        "n": (WHOLE, "Intervals scored"),
        "missing": (WHOLE, "Intervals that it gave no forecast for"),
        "pinball": (NUMBER, "Mean pinball loss over the deciles"),
        "coverage_80_pct": (NUMBER, "Measurements from `q10` to `q90` (%)"),
        "width_80": (NUMBER, "Mean distance from `q10` to `q90`"),
        "mae": (NUMBER, "Mean absolute error"),
        "mse": (NUMBER, "Mean squared error"),
        "rmse": (NUMBER, "Its root"),
        "bias": (NUMBER, "Mean of forecast less measured"),
        "r2": (NUMBER, "Coefficient of determination"),
        "explained_variance": (NUMBER, "The same, with the bias taken out"),
        "mean_error_of_peak_pct": (NUMBER, "Bias over the highest measurement (%)"),
        "error_deviation_of_peak_pct": (NUMBER, "Standard deviation of the error over the highest measurement (%)"),
        "cv_rmse_pct": (NUMBER, "RMSE over the mean measurement (%)"),
        "mad": (NUMBER, "Mean absolute deviation of the error"),
        "mape_pct": (NUMBER, "Mean absolute percentage error, of values over a tenth of the highest"),
        "skill_pct": (NUMBER, "Pinball loss saved against the best mix of climatology and persistence (%)"),
        "skill_low_pct": (NUMBER, "The lower end of its 95% interval"),
        "skill_high_pct": (NUMBER, "The upper end of its 95% interval"),
        "rmse_skill_pct": (NUMBER, "RMSE saved against that mix (%)"),
        "climatology_skill_pct": (NUMBER, "Pinball loss saved against climatology (%)"),
    }
)

TABLES = {
    "refused_years": Table(
        "Each year that failed its suite of expectations, and so keeps what had passed before",
        {"message": (TEXT, "What it failed, and what you can do")},
        ("year",),
    ),
    "findings": Table("All that is wrong with a site's data, as `solar-pipeline quality` prints it", FINDINGS),
    "chosen_models": Table(
        "Each issue for which a user chose another model than the champion",
        HORIZON | ISSUED | MODEL | {"decided_at": (TIME, "When it was chosen")},
        ("horizon",),
    ),
    "health": Table(
        "The verdict of each health check",
        CHECK
        | {
            "as_of": (TIME, "The time that was judged"),
            "severity": (TEXT, "Of a failure: `error` or `warning`"),
            "passed": (FLAG, "Whether it passed"),
            "message": (TEXT, "What was found"),
            "value": (NUMBER, "The number that was judged"),
        },
    ),
    "last_run": Table(
        "Each asset that failed when it last ran", {"asset": (TEXT, "Its key"), "error": (TEXT, "What stopped it")}
    ),
    "reports": Table(
        "The leaderboard, beside `report.html`",
        LEADERBOARD,
    ),
    "hindcasts": Table(
        "The forecasts that would have been issued in a year, and the baselines', beside what was measured",
        FORECAST | OBSERVED | SCORED | {"scale": (NUMBER, "A clear interval's value")},
        ("year",),
        BY_SETTINGS,
    ),
    "hindcast_scores": Table(
        "The leaderboard of a year's hindcasts", {"year": (WHOLE, "The site's year")} | LEADERBOARD, ("year",)
    ),
    "studies": Table("The results of `solar-pipeline study`, each with columns of its own", {}, ("study", "table")),
}
