"""What really happens to a plant: outages, curtailment, export limits and changes in its level of output.

These are no faults of a sensor, so their readings stay in the lake. Models learn what the plant could have made
without them (`potential`), and each forecast is then brought back to the plant as it stands (`delivery`).
"""
