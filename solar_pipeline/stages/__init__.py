"""One plain function for each asset: read from the lake, call the logic, write to the lake."""
