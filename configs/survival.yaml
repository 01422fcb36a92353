# Survival in one arm, reported as medians under a constant hazard, beside Kaplan-Meier's.
# Data: the Veterans' Administration lung cancer trial. See data/SOURCES.md.
title: Survival with lung cancer on standard treatment, by cell type

endpoint:
  type: time_to_event
  name: median survival in days

baskets: [squamous, smallcell, adeno, large]

data:
  path: data/veteran.csv
  columns: {time: days, event: died}                # from ADTTE: time: AVAL, censored: CNSR
  patients:
    population: {arm: standard}

models:
  primary:
    structure: exchangeable
    reference: 90                   # effects are log hazard ratios to a median of 90 days
    priors:
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 0.5}

decision:
  threshold: 60                     # a median, in days
  probability: 0.9
