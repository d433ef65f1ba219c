"""How good forecasts are: the backtest, the metrics, and the decisions that rest on them."""
