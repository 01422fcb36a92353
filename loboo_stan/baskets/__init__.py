"""From the user's files to one validated row a basket."""

from loboo_stan.baskets.data_csv import from_csv, to_csv
from loboo_stan.baskets.design import design_baskets
from loboo_stan.baskets.reading import data_exists, from_frame, read_baskets
from loboo_stan.baskets.table import Baskets

__all__ = [
    "Baskets",
    "data_exists",
    "design_baskets",
    "from_csv",
    "from_frame",
    "read_baskets",
    "to_csv",
]
