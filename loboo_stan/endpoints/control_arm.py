"""A treated count beside a control arm."""

import math
from dataclasses import replace

from loboo_stan.endpoints.binomial import Binomial
from loboo_stan.endpoints.log_link import LogLink
from loboo_stan.endpoints.poisson import Poisson


class BinomialArms(LogLink, Binomial):
    wording = replace(Binomial.wording, mean="odds ratio", link="log")
    control_roles = "control_events", "control_n"
    mean_range = (0.0, math.inf)
    log_axis = True


class PoissonArms(Poisson):
    wording = replace(Poisson.wording, mean="rate ratio")
    control_roles = "control_events", "control_exposure"
    log_axis = True
