# A plan to start from. Replace the baskets, the columns and the priors with your own, then run
# `loboo-stan check` on this file.
title: My basket trial

endpoint:
  type: time_to_event

baskets:                            # the protocol's: the table must hold exactly these labels
  A: {null_median: 6, planned_events: 20}
  B: {null_median: 6, planned_events: 20}
  C: {null_median: 6, planned_events: 20}

data:
  path: data.csv                    # relative to this file; also .xlsx, .xpt, .sas7bdat, .parquet
  columns:                          # the header of each column in your table
    basket: basket
    events: events                  # how many patients had the event
    time: time                      # all patients' time at risk, in the units of the medians

models:
  primary:                          # one or more; the first is the primary analysis
    structure: exchangeable         # exchangeable | exnex | pooled | independent
    reference: null_median          # effects are measured from this constant, or from a number
    priors:                         # of log hazard ratios; these are placeholders, not advice
      mu: {dist: normal, mean: 0, sd: 1}
      tau: {dist: half_normal, scale: 0.5}

# decision:                         # each basket's posterior probability of beating a threshold
#   threshold: null_median
#   probability: 0.9
#   better: higher                  # a longer median

# simulation:                       # for `loboo-stan simulate`, before there are data
#   sizes: planned_events
#   scenarios:                      # each basket's true median
#     one_differs: [6, 6, 10]

# new_baskets:                      # to predict, though the trial does not study them
#   Unstudied: {null_median: 6}     # with `size`, also its outcome
