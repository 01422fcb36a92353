"""The largest inputs that are accepted. Each lies well above real use."""

BASKETS = 2_000
NEW_BASKETS = 100
MODELS = 50
COEFFICIENTS = 100
KEPT_COLUMNS = 500
PRIOR_ALTERNATIVES = 100
SCENARIOS = 200
CURVE_POINTS = 200
TRIALS = 10_000_000
ACCRUAL_PATIENTS = 10_000
"""Baskets times the largest size, where each patient has a time of entry."""
LOOKS = 100
CONTROL_PRIOR = 1_000
"""Its mean and sd, on the link scale."""
DESIGN_PATIENTS = 999
"""In one binomial basket with looks, every outcome of which is listed."""
STAN_DRAWS = 100_000_000
"""Models (sensitivity alternatives included) × baskets × chains × draws."""

MAGNITUDE = 1e50
"""A number other than 0 lies between 1 / MAGNITUDE and MAGNITUDE, so its square is still finite."""
LABEL_LENGTH = 300

PLAN_BYTES = 1_000_000
PLAN_DEPTH = 20
PLAN_ALIASES = 1_000
PLAN_VALUES = 200_000
"""Counted after every alias is expanded."""
PROGRAM_CHARACTERS = 200_000
"""A user's Stan program, with the files that it includes."""
LOCK_BYTES = 50_000_000

FILE_BYTES = 1_000_000_000
WORKBOOK_BYTES = 100_000_000
"""An .xlsx file once unpacked. It is read far more slowly than the other formats."""
ROWS = 2_000_000
LINE_LENGTH = 100_000
ROWS_ABOVE_HEADER = 50
RESPONSE_VALUES = 50

FAULTS_SHOWN = 100
