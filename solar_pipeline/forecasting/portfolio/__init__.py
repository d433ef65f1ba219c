"""The total of several plants' forecasts."""
