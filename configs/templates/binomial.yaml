# A plan to start from. Replace the baskets, the columns and the priors with your own, then run
# `loboo-stan check` on this file.
title: My basket trial

endpoint:
  type: binomial

baskets:                            # the protocol's: the table must hold exactly these labels
  A: {null_rate: 0.15, planned: 20}
  B: {null_rate: 0.15, planned: 20}
  C: {null_rate: 0.15, planned: 20}

data:
  path: data.csv                    # relative to this file; also .xlsx, .xpt, .sas7bdat, .parquet
  columns:                          # the header of each column in your table
    basket: basket
    events: responders              # how many responded
    n: patients                     # out of how many

models:
  primary:                          # one or more; the first is the primary analysis
    structure: exchangeable         # exchangeable | exnex | pooled | independent
    # reference: null_rate          # effects are measured from this constant, or from a number
    priors:                         # on the logit scale; these are placeholders, not advice
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 1}

# decision:                         # each basket's posterior probability of beating a threshold
#   threshold: null_rate
#   probability: 0.9
#   better: higher

# design:                           # stopping rules
#   size: planned
#   looks: [{size: 10, futility: {responders: 0}}]  # stop with this many or fewer

# simulation:                       # for `loboo-stan simulate`, before there are data
#   sizes: planned
#   scenarios:                      # each basket's true value
#     one_differs: [0.15, 0.15, 0.4]

# new_baskets:                      # to predict, though the trial does not study them
#   Unstudied: {null_rate: 0.15}    # with `size`, also its outcome
