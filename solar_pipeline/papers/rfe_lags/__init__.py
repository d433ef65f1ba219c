"""From "A Novel Machine Learning Approach for Solar Radiation Estimation"."""
