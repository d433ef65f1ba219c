"""What should have been measured, given the weather that was. It is no forecast."""
