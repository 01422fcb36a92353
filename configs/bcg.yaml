# Does a trial's latitude help to predict its result? Latitude is known before any outcome is,
# so it is kept for the held-out trial.
# Data: Colditz et al. 1994, JAMA 271:698. See data/SOURCES.md.
title: BCG vaccine against tuberculosis, by latitude

endpoint:
  type: normal                      # log risk ratios

baskets:
  - Aronson 1948
  - Ferguson & Simes 1949
  - Rosenthal et al 1960
  - Hart & Sutherland 1977
  - Frimodt-Moller et al 1973
  - Stein & Aronson 1953
  - Vandiviere et al 1973
  - TPT Madras 1980
  - Coetzee & Berjak 1968
  - Rosenthal et al 1961
  - Comstock et al 1974
  - Comstock & Webster 1969
  - Comstock et al 1976

data:
  path: data/bcg.csv

models:
  latitude:
    structure: exchangeable
    covariates:
      latitude:
        center: 33                  # mu is the log risk ratio at 33 degrees
        scale: 10                   # and the coefficient is its change over 10 degrees
        prior: {dist: normal, mean: 0, sd: 1}
    priors: &priors
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 0.5}
  no_covariate:
    structure: exchangeable
    priors: *priors                 # the same as above

holdout:
  keep: [latitude]
