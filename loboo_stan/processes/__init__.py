"""The package's own processes: a simulation's workers, and a command's second one."""
