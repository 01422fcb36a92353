# Before any data: how will the decision rule and the held-out check behave?
# Use this plan with `simulate`.
title: A design with six baskets of 20 patients

endpoint:
  type: binomial

models:
  primary:
    structure: exchangeable
    reference: 0.15                 # the response rate under standard care
    priors:
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 1}

decision:
  threshold: 0.15
  probability: 0.9

simulation:
  trials: 10000
  sizes: [20, 20, 20, 20, 20, 20]
  labels: [A, B, C, D, E, F]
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
