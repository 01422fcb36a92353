"""Published analyses, typed in with the tolerance that each source's own error calls for."""

from functools import cache

import pytest

from tests.results import trials
from tests.results.trials import ENGINES, exchangeable, half_cauchy, half_normal, normal

# Rubin 1981, J Educ Stat 6:377: rounded, as in posteriordb, and as printed.
SCHOOLS = [(28, 15), (8, 10), (-3, 16), (7, 11), (-1, 9), (1, 11), (18, 10), (12, 18)]
RUBIN = [
    *[(28.39, 14.9), (7.94, 10.2), (-2.75, 16.3), (6.82, 11)],
    *[(-0.64, 9.4), (0.63, 11.4), (18.01, 10.4), (12.16, 17.6)],
]
# Crins et al. 2014, Pediatr Transplant 18:839: log odds ratios. The first and fifth are randomised.
LIVER = [
    *[(-2.309702561, 0.5994762996), (-0.4595323294, 0.5563955638), (-2.302585093, 0.8803408431)],
    *[(-1.757857918, 0.4558685029), (-1.25846099, 0.6419961767), (-2.41789594, 1.528810746)],
]
DRUG = ["daclizumab", "basiliximab", "daclizumab", "basiliximab", "basiliximab", "basiliximab"]
# Baeten et al. 2013, Lancet 382:1705.
SPONDYLITIS = [(23, 107), (12, 44), (19, 51), (9, 39), (39, 139), (6, 20), (9, 78), (10, 35)]
# Hueber et al. 2012, Gut 61:1693: means and patients, with an sd of 88.
CROHN = [(-51, 74), (-49, 166), (-36, 328), (-47, 20), (-90, 25), (-54, 58)]
# Chugh et al. 2009, J Clin Oncol 27:3148.
SARCOMA = [(2, 15), (0, 13), (1, 12), (6, 28), (7, 29), (3, 29), (5, 26), (1, 5), (0, 2), (3, 20)]
# Thall et al. 2003, Stat Med 22, doi:10.1002/sim.1399.
THALL = [(0, 0), (0, 2), (1, 1), (3, 7), (5, 5), (0, 0), (1, 2), (2, 3), (0, 1), (0, 0)]
FIELDS = ("mean", "sd", "lower", "median", "upper")

both_engines = pytest.mark.parametrize("engine", ENGINES)


def published(endpoint, rows, model, engine, **keys):
    """The sources report full-data fits, so Stan is spared the refits."""
    holdout = {"method": "psis"} if engine == "stan" else {}
    computation = {"chains": 4, "draws": 5000}
    return trials.primary(
        endpoint, rows, model, engine, holdout=holdout, computation=computation, **keys
    ).full_fit


def assert_near(summary, values, tolerances, fields=FIELDS):
    for name, value, tolerance in zip(fields, values, tolerances, strict=False):
        assert getattr(summary, name) == pytest.approx(value, abs=tolerance), name


@cache
def schools(engine):
    return trials.primary("normal", SCHOOLS, exchangeable(normal(0, 5), half_cauchy(5)), engine)


@both_engines
def test_eight_schools_as_in_posteriordb(engine):
    fit = published("normal", SCHOOLS, exchangeable(normal(0, 5), half_cauchy(5)), engine)
    assert_near(fit.mu, (4.411, 3.309), (0.15, 0.15))
    assert_near(fit.tau, (3.602, 3.198), (0.15, 0.3))
    means = (6.151, 4.940, 3.906, 4.796, 3.614, 4.051, 6.317, 4.884)
    sds = (5.616, 4.646, 5.281, 4.771, 4.615, 4.796, 5.003, 5.318)
    for theta, *values in zip(fit.theta, means, sds, strict=True):
        assert_near(theta, values, (0.3, 0.4))


@pytest.mark.parametrize(
    ("engine", "each", "total"), [("quadrature", 6e-4, 6e-4), ("stan", 0.03, 0.1)]
)
def test_eight_schools_log_scores_from_grid_integration(engine, each, total):
    scores = [-4.888, -3.422, -3.856, -3.462, -3.456, -3.483, -4.230, -3.945]
    assert [b.log_score for b in schools(engine).baskets] == pytest.approx(scores, abs=each)
    assert schools(engine).elpd == pytest.approx(-30.742, abs=total)


@both_engines
def test_eight_schools_as_in_the_bayesmeta_vignette(engine):
    fit = published("normal", RUBIN, exchangeable(normal(0, 50), half_cauchy(25)), engine)
    # The source integrates too, so quadrature is held to a twentieth of the tolerance.
    share = 1 if engine == "stan" else 0.05
    assert_near(fit.tau, (5.8845, 4.8699), (0.2 * share, 0.3 * share))
    assert_near(fit.tau, (4.7585, 18.053), (0.25 * share, 1.3 * share), ("median", "upper"))
    assert_near(fit.mu, (7.9857, 4.9958), (0.2 * share, 0.2 * share))
    assert_near(fit.new_theta, (7.9857, 9.1268), (0.4 * share, 0.6 * share))
    for j, values in {0: (11.095, 7.901), 6: (10.336, 6.631), 7: (8.475, 7.457)}.items():
        assert_near(fit.theta[j], values, (0.35 * share, 0.4 * share))


@pytest.mark.parametrize(
    ("rows", "model", "end", "chance", "tolerance"),
    [
        (RUBIN, exchangeable(normal(0, 50), half_cauchy(25)), "lower", 0.9488, 1e-3),
        ([LIVER[0], LIVER[4]], exchangeable(normal(0, 4), half_normal(0.5)), "upper", 0.9975, 2e-4),
    ],
)
def test_chance_of_the_sign_of_mu_as_in_bayesmeta(rows, model, end, chance, tolerance):
    """An interval ends at 0 when its tail holds the rest of the published probability."""
    fits = [
        published("normal", rows, model, "quadrature", checks={"interval": 2 * level - 1})
        for level in (chance - tolerance, chance + tolerance)
    ]
    assert getattr(fits[0].mu, end) * getattr(fits[1].mu, end) < 0


@both_engines
def test_liver_transplants_as_in_roever_2020(engine):
    """J Stat Softw 93(6)."""
    model = exchangeable(normal(0, 4), half_normal(0.5))
    fit = published("normal", LIVER, model, engine, checks={"interval": 0.98})
    assert_near(fit.tau, (0.3811, 0.2594), (0.015, 0.015))
    assert_near(fit.tau, (0.3445, 1.1092), (0.015, 0.06), ("median", "upper"))
    assert_near(fit.mu, (-1.5764, 0.3295), (0.015, 0.015))
    assert_near(fit.new_theta, (-1.5764, 0.5672, -1.5702), [0.03] * 3, ("mean", "sd", "median"))
    assert_near(fit.theta[0], (-1.7779, 0.4229), (0.02, 0.02))
    assert_near(fit.theta[1], (-1.2340, 0.4489), (0.02, 0.02))


@both_engines
@pytest.mark.parametrize(
    ("levels", "values"),
    [
        (["daclizumab", "basiliximab"], (-3.46, -2.31, -1.16)),
        (["basiliximab", "daclizumab"], (-2.04, -1.283, -0.53)),  # -1.38 is a misprint
    ],
)
def test_liver_transplants_by_drug_as_in_roever_and_friede_2023(engine, levels, values):
    """Comput Methods Programs Biomed 229:107303. Wide normal priors stand in for flat ones."""
    covariates = {"drug": {"levels": levels, "prior": normal(0, 100)}}
    model = exchangeable(normal(0, 100), half_normal(0.5), covariates=covariates)
    fit = published("normal", LIVER, model, engine, columns={"drug": DRUG})
    assert_near(fit.mu, values, (0.08, 0.04, 0.08), FIELDS[2:])


@both_engines
@pytest.mark.parametrize(
    ("scale", "tau", "new_rate"),
    [
        (1, (0.387, 0.215, 0.0399, 0.359, 0.897), (0.255, 0.0864, 0.106, 0.247, 0.461)),
        (0.5, (0.335, 0.172, 0.0397, 0.320, 0.718), (0.259, 0.0776, 0.129, 0.250, 0.442)),
    ],
)
def test_spondylitis_as_in_the_rbest_introduction(engine, scale, tau, new_rate):
    fit = published("binomial", SPONDYLITIS, exchangeable(normal(0, 2), half_normal(scale)), engine)
    assert_near(fit.tau, tau, (0.02, 0.015, 0.015, 0.02, 0.06))
    assert_near(fit.new_effect, new_rate, (0.008, 0.006, 0.015, 0.008, 0.03))


@both_engines
def test_crohns_disease_as_in_the_rbest_introduction(engine):
    rows = [(mean, 88 / patients**0.5) for mean, patients in CROHN]
    fit = published("normal", rows, exchangeable(normal(0, 88), half_normal(44)), engine)
    assert_near(fit.tau, (14.30, 9.99, 1.35, 12.20, 38.40), (0.6, 0.8, 0.4, 0.8, 3.5))
    assert_near(fit.new_effect, (-50.0, 19.3, -93.1, -48.6, -13.8), (1.0, 1.5, 6.5, 0.8, 6.5))


@both_engines
def test_sarcoma_exnex_as_in_bhmbasket(engine):
    """Its vignette repeats Neuenschwander et al. 2016, Pharm Stat 15:123."""
    model = trials.exnex(0.5, normal(-1.734, 0.128**-0.5), mu=normal(-1.735, 0.146**-0.5))
    means = (0.1508, 0.0529, 0.1270, 0.1885, 0.2051, 0.1314, 0.1767, 0.1786, 0.1302, 0.1573)
    sds = (0.0629, 0.0590, 0.0678, 0.0601, 0.0655, 0.0509, 0.0573, 0.1040, 0.1138, 0.0581)
    medians = (0.1475, 0.0268, 0.1271, 0.1802, 0.1941, 0.1308, 0.1703, 0.1614, 0.1210, 0.1535)
    effects = published("binomial", SARCOMA, model, engine).effects
    for effect, *values in zip(effects, means, sds, medians, strict=True):
        assert_near(effect, values, (0.006, 0.008, 0.008), ("mean", "sd", "median"))


@both_engines
def test_thalls_example_as_in_trialr(engine):
    variance = {"dist": "inverse_gamma", "shape": 2, "scale": 20}
    model = exchangeable(normal(-1.3863, 10**0.5), tau_squared=variance)
    decision = {"threshold": 0.3, "probability": 0.9}
    fit = published("binomial", THALL, model, engine, decision=decision)
    assert_near(fit.mu, (-0.04, 1.41), (0.08, 0.08))
    assert_near(fit.tau, (3.31, 1.20), (0.06, 0.15))
    means = (0.502, 0.154, 0.774, 0.433, 0.923, 0.491, 0.494, 0.637, 0.230, 0.495)
    sds = (0.381, 0.186, 0.251, 0.168, 0.098, 0.378, 0.265, 0.222, 0.254, 0.379)
    chances = (0.603, 0.181, 0.922, 0.761, 1.000, 0.595, 0.716, 0.912, 0.310, 0.600)
    for effect, *values in zip(fit.effects, means, sds, strict=True):
        assert_near(effect, values, (0.025, 0.015))
    assert [each.probability for each in fit.decisions] == pytest.approx(chances, abs=0.03)
