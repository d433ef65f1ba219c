"""One engine that selects, fits and issues, and the three tasks that it serves: `power`, `outlook` and `estimate`."""
