# Each basket's hazard ratio, from a Cox model of its patients. The bundle holds no patient's row.
# Data: the Veterans' Administration lung cancer trial. See data/SOURCES.md.
title: Test against standard treatment of lung cancer, by cell type

endpoint:
  type: normal
  scale: ratio
  name: hazard ratio

baskets: [squamous, smallcell, adeno, large]

data:
  path: data/veteran.csv
  columns: {time: days, event: died, arm: arm}      # from ADTTE: time: AVAL, censored: CNSR
  patients: {treated: test, control: standard}

models:
  primary:
    structure: exchangeable
    priors:
      mu: {dist: normal, mean: 0, sd: 2}            # the mean log hazard ratio
      tau: {dist: half_normal, scale: 0.5}

decision:
  threshold: 1                      # a hazard ratio
  probability: 0.9
  better: lower
