# Before any data: how will the decision rule and the held-out check behave?
# Use this plan with `simulate`.
title: A design with six baskets of 20 patients

endpoint:
  type: binomial

baskets:                            # null_rate is the response rate under standard care
  A: {null_rate: 0.15, planned: 20}
  B: {null_rate: 0.15, planned: 20}
  C: {null_rate: 0.15, planned: 20}
  D: {null_rate: 0.15, planned: 20}
  E: {null_rate: 0.15, planned: 20}
  F: {null_rate: 0.15, planned: 20}

models:
  primary:
    structure: exchangeable
    reference: null_rate
    priors:
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 1}

decision:
  threshold: null_rate
  probability: 0.9

simulation:
  trials: 10000
  sizes: planned
  scenarios:                        # each basket's true response rate
    all_null: [0.15, 0.15, 0.15, 0.15, 0.15, 0.15]
    all_active: [0.35, 0.35, 0.35, 0.35, 0.35, 0.35]
    one_active: [0.15, 0.15, 0.15, 0.15, 0.15, 0.45]
    one_null: [0.35, 0.35, 0.35, 0.35, 0.35, 0.15]
  curve:                            # power and detection as F departs from five null baskets
    scenario: all_null
    basket: F
    values: [0.05, 0.15, 0.25, 0.35, 0.45, 0.6]
  calibrate:                        # the probability at which 10% of null trials claim any basket
    scenario: all_null
    error_rate: 0.1
    control: family_wise
  # audit: 5                        # refit the first five trials of each scenario with Stan
