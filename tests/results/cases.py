"""Small trials that brute force can do, covering every endpoint and structure. Each is run once."""

from functools import cache

from tests.results import trials
from tests.results.brute_force import BruteForce
from tests.results.trials import exchangeable, exnex, independent, normal, pooled

ROWS = {
    "normal": [(0.3, 0.5), (-0.6, 0.8), (2.4, 0.6), (0.1, 0.4)],
    "binomial": [(8, 19), (0, 10), (1, 26), (6, 6)],
    "poisson": [(9, 6.5), (0, 3), (21, 5), (4, 8)],
}
THRESHOLD = {"normal": 0.4, "binomial": 0.25, "poisson": 0.9}
COLUMNS = {"null": [0.2, 0.3, 0.5, 0.4], "dose": [10, 30, 20, 30], "trust": [0.9, 0.2, 1, 0]}
PRIORS = {"mu": normal(-0.3, 1.2), "tau": {"dist": "uniform", "lower": 0.35, "upper": 1.1}}
APART = normal(0.4, 1.3)
DOSE = {"dose": {"center": 20, "scale": 10, "prior": normal(0.1, 0.5)}}
MODELS = {
    "exchangeable": exchangeable(**PRIORS),
    "covariate": exchangeable(**PRIORS, reference="null", covariates=DOSE),
    "student_t": exchangeable(**PRIORS, df=5),
    "exnex": exnex("trust", APART, **PRIORS, reference=0.4),
    "student_t exnex": exnex(0.6, APART, **PRIORS, df=5),
    "pooled": pooled(PRIORS["mu"], reference="null"),
    "independent": independent(APART, reference="null"),
}
UNDER_STAN = {
    "normal": ["covariate", "student_t exnex", "pooled"],
    "binomial": ["exchangeable", "student_t", "exnex", "independent"],
    "poisson": ["covariate", "exnex"],
}
CASES = [(endpoint, name, "quadrature") for endpoint in ROWS for name in MODELS]
CASES.remove(("poisson", "student_t exnex", "quadrature"))  # slow, and each half is covered
CASES += [(endpoint, name, "stan") for endpoint, names in UNDER_STAN.items() for name in names]
BASKETS = range(4)


@cache
def analysed(endpoint, name, engine):
    return trials.results(
        endpoint,
        ROWS[endpoint],
        MODELS[name],
        engine,
        COLUMNS,
        computation=trials.SHORT,
        decision={"threshold": THRESHOLD[endpoint], "probability": 0.7},
    ).models["primary"]


@cache
def brute_force(endpoint, name):
    return BruteForce(endpoint, ROWS[endpoint], MODELS[name], COLUMNS)
