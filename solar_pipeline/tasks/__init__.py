"""A task turns a site's history into one supervised table. `registry.TASKS` names the three."""
