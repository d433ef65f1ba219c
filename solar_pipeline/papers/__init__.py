"""Five published methods, each with its model and the study that repeats its experiment."""
