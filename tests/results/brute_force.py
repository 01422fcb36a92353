"""The model on dense fixed grids, from SciPy's distributions. It shares no code with the package.

It needs tau ~ uniform away from 0 (or none), small baskets, and a covariate in {-1, 0, 1}.
"""

import numpy as np
from scipy import interpolate, optimize, special, stats

STEP = 0.1
U = np.arange(-8, 8.01, 0.025)
INVERSE_LINK = {
    "normal": lambda eta: eta,
    "binomial": special.expit,
    "poisson": lambda eta: np.exp(np.clip(eta, -300, 40)),
}
LINK = {"normal": float, "binomial": special.logit, "poisson": np.log}
for name in ("ratio", "binomial_arms", "poisson_arms"):
    LINK[name], INVERSE_LINK[name] = LINK["poisson"], INVERSE_LINK["poisson"]
LINK["time_to_event"] = lambda median: np.log(np.log(2) / median)
INVERSE_LINK["time_to_event"] = lambda eta: np.log(2) * INVERSE_LINK["poisson"](-eta)
CONTINUOUS = ("normal", "ratio", "time_to_event")


def location_prior(prior):
    if prior["dist"] == "normal":
        return stats.norm(prior["mean"], prior["sd"])
    return stats.t(prior["df"], prior["location"], prior["scale"])


class BesideControl:
    """A treated count at each `eta`, summed over a grid of the control arm's value."""

    dist = stats.binom

    def __init__(self, endpoint, size, eta, control, prior, step=0.1):
        alpha = prior["mean"] + np.arange(-7 * prior["sd"], 7 * prior["sd"], step)[:, None]
        given = outcome_given(endpoint, control[1], alpha).pmf(control[0])
        weights = given * location_prior(prior).pdf(alpha)
        kept = weights[:, 0] > 1e-30 * weights.max()
        self.weights = weights[kept] / weights.sum()
        self.given = outcome_given(endpoint, size, alpha[kept] + eta)

    def __getattr__(self, name):
        return lambda *y: (self.weights * getattr(self.given, name)(*y)).sum(axis=0)

    def var(self):
        return (self.weights * (self.given.var() + (self.given.mean() - self.mean()) ** 2)).sum(0)


def outcome_given(endpoint, size, eta, control=(), prior=None):
    if control:
        return BesideControl(endpoint.removesuffix("_arms"), size, eta, control, prior)
    mean = INVERSE_LINK[endpoint](eta)
    if endpoint in ("normal", "ratio"):
        return stats.norm(eta, size)
    if endpoint == "time_to_event":
        return stats.gamma(max(size, 1), scale=mean / np.log(2))
    if endpoint == "binomial":
        return stats.binom(size, np.clip(mean, 1e-200, 1))
    return stats.poisson(size * mean)


def probability(distribution, y):
    return distribution.pmf(y) if hasattr(distribution.dist, "pmf") else distribution.pdf(y)


class BruteForce:
    """Arrays over the shared parameters have the axes tau, mu and beta."""

    def __init__(self, endpoint, rows, model, columns=None):
        self.endpoint, self.rows, priors = endpoint, rows, model["priors"]
        self.continuous = endpoint in CONTINUOUS
        default_weight = float(model["structure"] != "independent")

        def per_basket(stated):
            return columns[stated] if isinstance(stated, str) else [stated] * len(rows)

        self.weight = per_basket(model.get("exchangeable_weight", default_weight))
        references = per_basket(model.get("reference"))
        self.offset = [0.0 if r is None else LINK[endpoint](r) for r in references]
        mu, beta, self.x = np.arange(-90, 91), np.zeros(1, int), [0] * len(rows)
        beta_prior = np.ones(1)
        for name, covariate in model.get("covariates", {}).items():
            beta = np.arange(-35, 36)
            beta_prior = location_prior(covariate["prior"]).pdf(beta * STEP)
            self.x = [round((v - covariate["center"]) / covariate["scale"]) for v in columns[name]]
        centres = np.arange(-125, 126) * STEP
        self.centre_index = {x: mu[:, None] + x * beta + 125 for x in {0, *self.x}}
        self.theta, self.width = centres, np.full(len(centres), STEP)
        tau, tau_weight, self.kernel = np.zeros(1), np.ones(1), np.eye(len(centres))[None]
        if "tau" in priors:
            low, high = priors["tau"]["lower"], priors["tau"]["upper"]
            nodes, tau_weight = special.roots_legendre(14)
            tau = low + (high - low) * (nodes + 1) / 2
            self.theta, self.width = 4 * np.sinh(U), 4 * np.cosh(U) * (U[1] - U[0])
            effects = stats.t(model["effects"]["df"]) if "effects" in model else stats.norm()
            scale = tau[:, None, None]
            self.kernel = effects.pdf((self.theta - centres[:, None]) / scale) / scale * self.width
        apart = priors.get("nonexchangeable", {"dist": "normal", "mean": 0, "sd": 1})
        self.apart = location_prior(apart).pdf(self.theta) * self.width
        mu_prior = location_prior(priors.get("mu", apart)).pdf(mu * STEP)
        self.prior = tau_weight[:, None, None] * mu_prior[:, None] * beta_prior
        self.tau, self.mu, self.beta = tau[:, None, None], mu[:, None] * STEP, beta * STEP
        self.outcomes = [
            outcome_given(endpoint, size, offset + self.theta, control, priors.get("control"))
            for (_, size, *control), offset in zip(rows, self.offset, strict=True)
        ]
        self.likelihood = [
            given.sf(y) if self.continuous and not size else probability(given, y)
            for given, (y, size, *_) in zip(self.outcomes, rows, strict=True)
        ]
        self.marginal = [self.given_shared(j, each) for j, each in enumerate(self.likelihood)]

    def given_shared(self, j, values):
        """The expectation, over basket j's effect, of values on the theta grid."""
        together = (self.kernel @ values)[:, self.centre_index[self.x[j]]]
        return self.weight[j] * together + (1 - self.weight[j]) * (self.apart @ values)

    def posterior(self, without=()):
        found = self.prior.copy()
        for j, marginal in enumerate(self.marginal):
            found *= 1 if j in without else marginal
        return found / found.sum()

    def effect(self, j, without):
        """The probability of each theta of basket j, which has its own say unless left out."""
        cavity = self.posterior({j, *without})
        by_centre = np.zeros(self.kernel.shape[:2])
        np.add.at(by_centre, (slice(None), self.centre_index[self.x[j]]), cavity)
        found = self.weight[j] * np.tensordot(by_centre, self.kernel, 2)
        found += (1 - self.weight[j]) * self.apart
        found *= 1 if j in without else self.likelihood[j]
        return found / found.sum()

    def check(self, j, effect):
        """Basket j's outcome against replicates from this distribution of its effect."""
        y, outcome = self.rows[j][0], self.outcomes[j]
        before = y if self.continuous else y - 1
        p_lower, p_upper = effect @ outcome.cdf(y), effect @ outcome.sf(before)
        return {
            "log_score": np.log(effect @ self.likelihood[j]),
            "p_below": effect @ outcome.cdf(before),
            "p_lower": p_lower,
            "p_upper": p_upper,
            "tail_probability": min(1, 2 * min(p_lower, p_upper)),
        }

    def quantile(self, j, effect, level):
        def cdf(y):
            return effect @ self.outcomes[j].cdf(y)

        if self.continuous:
            return optimize.brentq(lambda y: cdf(y) - level, -100, 1e6, xtol=1e-10)
        low, high = -1, 2**20
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if cdf(middle) >= level else (middle, high)
        return high

    def moments(self, j, without):
        posterior, expected = self.posterior(without), self.outcomes[j].mean()
        given = self.given_shared(j, expected)
        mean = (posterior * given).sum()
        variances = {
            "variance_sampling": self.effect(j, without) @ self.outcomes[j].var(),
            "variance_between": (posterior * (self.given_shared(j, expected**2) - given**2)).sum(),
            "variance_shared": (posterior * (given - mean) ** 2).sum(),
        }
        sd = np.sqrt(sum(variances.values()))
        return variances | {"mean": mean, "sd": sd, "discrepancy": (self.rows[j][0] - mean) / sd}

    def joint_score(self, group):
        return np.log((self.posterior(group) * np.prod([self.marginal[j] for j in group], 0)).sum())

    def lppd(self):
        return sum(np.log((self.posterior() * each).sum()) for each in self.marginal)

    def exchangeable(self, j):
        apart = (1 - self.weight[j]) * (self.apart @ self.likelihood[j])
        return 1 - (self.posterior() * apart / np.maximum(self.marginal[j], 1e-300)).sum()

    def theta_cdf(self, effect):
        near = np.abs(self.theta) < 200
        density = (effect / self.width)[near]
        return interpolate.make_interp_spline(self.theta[near], density, k=5).antiderivative()

    def summary(self, effect, transform=lambda theta: theta, level=0.95):
        cdf, levels = self.theta_cdf(effect), ((1 - level) / 2, 0.5, (1 + level) / 2)
        ends = [optimize.brentq(lambda t, q=q: cdf(t) - q, -12, 12) for q in levels]
        quantiles = dict(zip(("lower", "median", "upper"), transform(np.array(ends)), strict=True))
        return mean_and_sd(effect, transform(self.theta)) | quantiles

    def as_outcome(self, j):
        return lambda theta: INVERSE_LINK[self.endpoint](self.offset[j] + theta)


def mean_and_sd(weights, values):
    mean = (weights * values).sum()
    return {"mean": mean, "sd": np.sqrt((weights * (values - mean) ** 2).sum())}
