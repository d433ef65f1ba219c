"""An LSTM that learns to do without its weakest input, from a study of a 50 kW roof in Korea."""
