# Could the other five baskets have predicted each basket's response to vemurafenib?
# Data: Hyman et al. 2015, N Engl J Med 373:726. See data/SOURCES.md.
title: Vemurafenib in BRAF V600 non-melanoma cancers

endpoint:
  type: binomial

baskets: [NSCLC, CRC (vemu), CRC (vemu+cetu), Bile Duct, ECD or LCH, ATC]

data:
  path: data/vemurafenib.csv
  columns: {basket: basket, events: responders, n: patients}

models:
  primary:
    structure: exchangeable
    priors:                                   # on the logit scale
      mu: {dist: normal, mean: -1, sd: 2}     # centred on a response rate of 27%
      tau: {dist: half_normal, scale: 1}

decision:                                     # is P(response rate > 15%) at least 0.9?
  threshold: 0.15
  probability: 0.9
