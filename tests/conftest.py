"""The tests use the user's own cache, so each Stan program is compiled at most once."""

import os

# As the command line does, and before NumPy loads: BLAS threads only slow small arrays down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
