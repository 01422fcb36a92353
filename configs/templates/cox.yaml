# A plan to start from. Replace the baskets, the columns and the priors with your own, then run
# `loboo-stan check` on this file.
title: My basket trial

endpoint:
  type: normal
  scale: ratio
  name: hazard ratio                # what reports call it

baskets: [A, B, C]                  # the protocol's: the table must hold exactly these labels

data:
  path: data.csv                    # relative to this file; also .xlsx, .xpt, .sas7bdat, .parquet
  columns:                          # the header of each column in your table
    basket: basket
    patient: USUBJID
    arm: TRTP
    time: AVAL
    censored: CNSR                  # 0 is an event; or `event`, for a column in which 1 is
  patients:
    population: {PARAMCD: OS, ITTFL: Y}             # must leave one row a patient
    treated: Drug
    control: Placebo

models:
  primary:                          # one or more; the first is the primary analysis
    structure: exchangeable         # exchangeable | exnex | pooled | independent
    priors:                         # of log hazard ratios; these are placeholders, not advice
      mu: {dist: normal, mean: 0, sd: 1}
      tau: {dist: half_normal, scale: 0.5}

# decision:                         # each basket's posterior probability of beating a threshold
#   threshold: 1                    # a hazard ratio
#   probability: 0.9
#   better: lower

# new_baskets:                      # to predict, though the trial does not study them
#   Unstudied: {}                   # with `size`, also its outcome
