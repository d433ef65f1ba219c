"""Each published method's experiment, on any site that has the data for it. `registry.STUDIES` names them."""
