"""Pages that people read: a report for each site and one page for the fleet."""
