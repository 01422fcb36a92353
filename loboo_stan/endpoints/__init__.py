"""All that differs between kinds of outcome. Each endpoint is one file here and one Stan file."""

from loboo_stan.endpoints.base import Endpoint
from loboo_stan.endpoints.binomial import Binomial
from loboo_stan.endpoints.control_arm import BinomialArms, PoissonArms
from loboo_stan.endpoints.normal import Normal
from loboo_stan.endpoints.poisson import Poisson
from loboo_stan.endpoints.time_to_event import TimeToEvent

ENDPOINTS: dict[str, Endpoint] = {
    e.name: e for e in (Normal(), Binomial(), Poisson(), TimeToEvent())
}
WITH_CONTROL_ARM: dict[str, Endpoint] = {e.name: e for e in (BinomialArms(), PoissonArms())}

__all__ = ["ENDPOINTS", "WITH_CONTROL_ARM", "Endpoint"]
