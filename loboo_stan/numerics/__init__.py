"""Array routines that know nothing of plans, files or Stan."""
