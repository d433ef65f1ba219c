"""What the stages and the commands share about a site in the lake: its archive, champions, times and state."""
