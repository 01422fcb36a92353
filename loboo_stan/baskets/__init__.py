"""From the user's files to one validated row a basket."""

from loboo_stan.baskets.table import Baskets

__all__ = ["Baskets"]
