"""One function for each asset. Each declares what it reads and writes, with `lake.stage.stage`."""
