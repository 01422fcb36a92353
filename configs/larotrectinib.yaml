# What response can be expected of larotrectinib in a tumour type that was not studied?
# The counts are derived from changes in tumour size, and are not the trials' confirmed responses.
# See data/SOURCES.md.
title: Larotrectinib in TRK fusion cancers

endpoint:
  type: binomial

data:
  path: data/larotrectinib.csv
  columns: {basket: basket, events: responders, n: patients}

models:
  primary:
    structure: exchangeable
    priors:                                   # on the logit scale
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 1}

decision:                                     # is P(response rate > 30%) above 0.9?
  threshold: 0.3
  probability: 0.9

new_baskets:
  Unstudied: {size: 20, robust_weight: 0.2}   # 20 patients; a robust prior that is 20% vague
