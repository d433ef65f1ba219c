"""From "Solar Radiation Prediction Using Deep Gaussian Process Algorithm"."""
