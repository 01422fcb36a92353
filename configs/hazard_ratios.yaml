# Hazard ratios with their intervals, as a paper would print them.
# The numbers are SYNTHETIC: they describe no real trial.
title: A synthetic randomised basket trial, from its hazard ratios

endpoint:
  type: normal
  scale: ratio
  name: hazard ratio

baskets: [Lung, Ovarian, Biliary, Colorectal, Thyroid]

data:
  columns: {estimate: HR, lower: from, upper: to}
  confidence: 0.95
  rows:
    - [basket,     HR,   from, to]
    - [Lung,       0.62, 0.44, 0.87]
    - [Ovarian,    0.71, 0.47, 1.07]
    - [Biliary,    0.55, 0.31, 0.97]
    - [Colorectal, 1.08, 0.74, 1.57]
    - [Thyroid,    0.66, 0.33, 1.31]

models:
  primary:
    structure: exchangeable
    priors:
      mu: {dist: normal, mean: 0, sd: 1}            # the mean log hazard ratio
      tau: {dist: half_normal, scale: 0.5}

decision:
  threshold: 1                      # a hazard ratio
  probability: 0.9
  better: lower
