# A plan to start from. Replace the columns and the priors with your own, then run
# `loboo-stan check` on this file.
title: My basket trial

endpoint:
  type: binomial

data:
  path: data.csv                    # relative to this file; also .xlsx, .xpt, .sas7bdat, .parquet
  columns:                          # the header of each column in your table
    basket: basket
    events: responders              # how many responded
    n: patients                     # out of how many

models:
  primary:                          # one or more; the first is the primary analysis
    structure: exchangeable         # exchangeable | exnex | pooled | independent
    # reference: 0.15               # effects are measured from this number, or from a kept column
    priors:                         # on the logit scale; these are placeholders, not advice
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 1}

# decision:                         # each basket's posterior probability of beating a threshold
#   threshold: 0.15
#   probability: 0.9
#   better: higher

# simulation:                       # for `loboo-stan simulate`, before there are data
#   sizes: [20, 20, 20]
#   scenarios:                      # each basket's true value
#     one_differs: [0.15, 0.15, 0.4]
