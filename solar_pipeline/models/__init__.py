"""Models are scikit-learn estimators over a task's table. `registry.MODELS` names them all."""
