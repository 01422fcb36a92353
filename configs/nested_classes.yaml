# A model of your own: 24 diseases nested in three classes, beside the plain exchangeable model.
# Data: Heinrich et al. 2008, Clin Cancer Res 14:2717. See data/SOURCES.md.
title: Imatinib in 24 diseases of three classes (B2225)

endpoint:
  type: binomial

data:
  path: data/imatinib_b2225.csv
  columns: {basket: basket, events: responders, n: patients}

models:
  nested:
    program: programs/nested_classes.stan
    constants:                      # the priors, on the logit scale
      mu_mean: -1.735               # centred on a response rate of 15%
      mu_sd: 2
      tau_between_scale: 1
      tau_within_scale: 2
  exchangeable:
    structure: exchangeable
    priors:
      mu: {dist: normal, mean: -1.735, sd: 2}
      tau: {dist: half_normal, scale: 2}

holdout:
  keep: [disease_class]             # known of a basket before its outcomes are

checks:
  interval: 0.9
