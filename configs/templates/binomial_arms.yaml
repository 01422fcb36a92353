# A plan to start from. Replace the baskets, the columns and the priors with your own, then run
# `loboo-stan check` on this file.
title: My basket trial

endpoint:
  type: binomial

baskets: [A, B, C]                  # the protocol's: the table must hold exactly these labels

data:
  path: data.csv                    # relative to this file; also .xlsx, .xpt, .sas7bdat, .parquet
  columns:                          # the header of each column in your table
    basket: basket
    events: events                  # responders in the treated arm
    n: n                            # its patients
    control_events: control_events
    control_n: control_n

models:
  primary:                          # one or more; the first is the primary analysis
    structure: exchangeable         # exchangeable | exnex | pooled | independent
    priors:                         # of log odds ratios; these are placeholders, not advice
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 0.5}
      control: {dist: normal, mean: 0, sd: 3}       # each control arm's log odds

# decision:                         # each basket's posterior probability of beating a threshold
#   threshold: 1                    # an odds ratio
#   probability: 0.9
#   better: higher

# simulation:                       # for `loboo-stan simulate`, before there are data
#   sizes: [40, 40, 40]
#   control_sizes: 20
#   scenarios:                      # the true control rates and odds ratios
#     one_differs: {control_rate: 0.3, ratio: [1, 1, 3]}

# new_baskets:                      # to predict, though the trial does not study them
#   Unstudied: {}                   # with `size`, also its outcome
