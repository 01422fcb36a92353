# Five invented baskets in Simon's two-stage design for rates of 0.1 against 0.3.
# Ovarian passed its look, and then had no more responders. Held out, it has a lower tail of 0.19;
# taking its 29 patients as fixed would give 0.04.
# With each basket's counts after 10 patients in the rows, `run --look 1` is the interim analysis.
title: A two-stage trial with a stop for futility

endpoint:
  type: binomial

baskets: [Lung, Breast, Ovarian, Colorectal, Thyroid]

data:
  rows:
    - {basket: Lung, events: 11, n: 29}
    - {basket: Breast, events: 9, n: 29}
    - {basket: Ovarian, events: 2, n: 29}
    - {basket: Colorectal, events: 0, n: 10}
    - {basket: Thyroid, events: 12, n: 29}

models:
  primary:
    structure: exchangeable
    priors:
      mu: {dist: normal, mean: -1, sd: 2}
      tau: {dist: half_normal, scale: 0.5}

design:
  size: 29                        # patients of a basket that is not stopped
  looks:
    - size: 10
      futility: {responders: 1}   # stop with this many or fewer

decision:
  responders: 6                   # this many or more meet the rule
  threshold: 0.1                  # optional here: the probability of beating it is reported too
