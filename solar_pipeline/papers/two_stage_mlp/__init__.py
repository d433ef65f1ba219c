"""From "A Study of Neural Network Framework for Power Generation Prediction of a Solar Power Plant"."""
