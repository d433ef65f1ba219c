"""Weather forecasts from named sources, as they stood at any time."""
