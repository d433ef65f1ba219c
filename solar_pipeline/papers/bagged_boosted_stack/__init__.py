"""A stack of bagged and boosted learners, from a study of a 350 kW plant in Gyeongnam."""
