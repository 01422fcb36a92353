# A trial in which the check finds something: six cohorts do not foresee the seventh.
# Data: Subbiah et al. 2023, Nat Med 29:1103. See data/SOURCES.md.
# The priors and the decision rule are examples, and not those of the trial's protocol.
title: Dabrafenib with trametinib in BRAF V600E cancers (ROAR)

endpoint:
  type: binomial

baskets:
  - Anaplastic thyroid
  - Biliary tract
  - GIST
  - Small intestine
  - Low-grade glioma
  - High-grade glioma
  - Hairy cell leukaemia

data:
  path: data/roar.csv
  columns: {basket: basket, events: responders, n: patients}

models:
  primary:
    structure: exchangeable
    priors:                                   # on the logit scale
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 1}

decision:                                     # is P(response rate > 40%) above 0.9?
  threshold: 0.4
  probability: 0.9
