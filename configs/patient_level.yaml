# Baskets counted from CDISC ADaM tables. The data are SYNTHETIC: no row is a real patient.
# `check` shows how many rows each rule excludes. The bundle holds counts only.
title: A synthetic basket trial, counted from ADSL and ADRS

endpoint:
  type: binomial

baskets: [Thyroid, Biliary, Ovarian, Colorectal, Lung]

data:
  path: data/synthetic_adsl.csv               # one row a subject: the denominators
  columns: {basket: COHORT, patient: USUBJID, response: AVALC}
  patients:
    population: {FASFL: Y}
    records:
      path: data/synthetic_adrs.csv           # the responses
      where: {PARAMCD: BOR, ANL01FL: Y}       # must leave at most one row a patient
    responders: [CR, PR]                      # SD, PD and NE are standard; list any other code
    missing: keep                             # NE, or no record, counts as no response

models:
  primary:
    structure: exchangeable
    reference: 0.15                           # effects are log odds ratios to a rate of 15%
    priors:
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 1}
