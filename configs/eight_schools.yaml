# The classic hierarchical example: each school plays the part of a basket.
# Data: Rubin 1981, J Educ Stat 6:377. See data/SOURCES.md.
title: Coaching effects in eight schools

endpoint:
  type: normal

baskets: [A, B, C, D, E, F, G, H]

data:
  path: data/eight_schools.csv      # its columns are named basket, estimate and se already

models:
  primary:
    structure: exchangeable
    priors:                         # in test-score points
      mu: {dist: normal, mean: 0, sd: 5}
      tau: {dist: half_cauchy, scale: 5}
