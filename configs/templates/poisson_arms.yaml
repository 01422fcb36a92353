# A plan to start from. Replace the baskets, the columns and the priors with your own, then run
# `loboo-stan check` on this file.
title: My basket trial

endpoint:
  type: poisson

baskets: [A, B, C]                  # the protocol's: the table must hold exactly these labels

data:
  path: data.csv                    # relative to this file; also .xlsx, .xpt, .sas7bdat, .parquet
  columns:                          # the header of each column in your table
    basket: basket
    events: events                  # events in the treated arm
    exposure: exposure              # its time at risk
    control_events: control_events
    control_exposure: control_exposure

models:
  primary:                          # one or more; the first is the primary analysis
    structure: exchangeable         # exchangeable | exnex | pooled | independent
    priors:                         # of log rate ratios; these are placeholders, not advice
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 0.5}
      control: {dist: normal, mean: 0, sd: 5}       # each control arm's log rate

# decision:                         # each basket's posterior probability of beating a threshold
#   threshold: 1                    # a rate ratio
#   probability: 0.9
#   better: lower

# simulation:                       # for `loboo-stan simulate`, before there are data
#   sizes: [50, 50, 50]
#   control_sizes: 50
#   scenarios:                      # the true control rates and rate ratios
#     one_differs: {control_rate: 0.4, ratio: [1, 1, 0.5]}

# new_baskets:                      # to predict, though the trial does not study them
#   Unstudied: {}                   # with `size`, also its outcome
