# A plan to start from. Replace the baskets, the columns and the priors with your own, then run
# `loboo-stan check` on this file.
title: My basket trial

endpoint:
  type: normal

baskets:                            # the protocol's: the table must hold exactly these labels
  A: {null_value: 0, planned_se: 0.3}
  B: {null_value: 0, planned_se: 0.3}
  C: {null_value: 0, planned_se: 0.3}

data:
  path: data.csv                    # relative to this file; also .xlsx, .xpt, .sas7bdat, .parquet
  columns:                          # the header of each column in your table
    basket: basket
    estimate: estimate              # a mean or a difference; ratios have a template of their own
    se: se                          # or `variance`; or `sd` and `n`; or `lower` and `upper`

models:
  primary:                          # one or more; the first is the primary analysis
    structure: exchangeable         # exchangeable | exnex | pooled | independent
    # reference: null_value         # effects are measured from this constant, or from a number
    priors:                         # in the estimate's units; these are placeholders, not advice
      mu: {dist: normal, mean: 0, sd: 10}
      tau: {dist: half_normal, scale: 1}

# decision:                         # each basket's posterior probability of beating a threshold
#   threshold: null_value
#   probability: 0.9
#   better: higher

# simulation:                       # for `loboo-stan simulate`, before there are data
#   sizes: planned_se
#   scenarios:                      # each basket's true value
#     one_differs: [0, 0, 1]

# new_baskets:                      # to predict, though the trial does not study them
#   Unstudied: {null_value: 0}      # with `size`, also its outcome
