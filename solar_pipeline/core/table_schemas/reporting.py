"""The tables that judge a site and its forecasts."""

from solar_pipeline.core.schema import TIME
from solar_pipeline.core.table_schemas.columns import CHECK, FLAG, HORIZON, MODEL, NUMBER, TARGET, TEXT, WHOLE, Table

TABLES = {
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
    "last_run": Table("How the last run ended", {"error": (TEXT, "What stopped it, or null")}),
    "reports": Table(
        "The leaderboard, beside `report.html`",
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
        },
    ),
    "studies": Table("The results of `solar-pipeline study`, each with columns of its own", {}, ("study", "table")),
}
