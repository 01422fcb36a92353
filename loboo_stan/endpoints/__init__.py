"""All that differs between kinds of outcome. Each endpoint is one file here and one Stan file."""

from loboo_stan.endpoints.base import Endpoint
from loboo_stan.endpoints.binomial import Binomial
from loboo_stan.endpoints.normal import Normal
from loboo_stan.endpoints.poisson import Poisson

ENDPOINTS: dict[str, Endpoint] = {e.name: e for e in (Normal(), Binomial(), Poisson())}

__all__ = ["ENDPOINTS", "Endpoint"]
