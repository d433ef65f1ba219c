"""The next hours: the day-ahead forecast, corrected by the latest measurements."""
