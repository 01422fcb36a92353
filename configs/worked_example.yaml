# Four invented baskets, small enough to check by hand.
# With D held out, mu has mean 0.1176 and variance 0.2941, so the predictive variance is
# 1 + 0.25 + 0.2941 = 1.5441, the 95% interval [-2.318, 2.553] and the two-sided tail 0.0938.
title: Worked example with four baskets

endpoint:
  type: normal

baskets: [A, B, C, D]

data:
  rows:
    - {basket: A, estimate: 0.2, se: 1}
    - {basket: B, estimate: -0.1, se: 1}
    - {basket: C, estimate: 0.4, se: 1}
    - {basket: D, estimate: 2.2, se: 1}

models:
  primary:
    structure: exchangeable
    priors:
      mu: {dist: normal, mean: 0, sd: 1}
      tau_squared: {dist: fixed, value: 0.25}   # a known variance between baskets

checks:
  interval: 0.95
  tail: two_sided
