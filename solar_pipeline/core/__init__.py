"""What everything else is made of: quantities, sites, the specification, the time grid, the sun and the plant."""
