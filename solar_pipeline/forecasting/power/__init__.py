"""Power, or irradiance at a station, for the hours ahead."""
