# Ten sarcoma subtypes with 2 to 29 patients each.
# Data: Chugh et al. 2009, J Clin Oncol 27:3148. See data/SOURCES.md.
title: Imatinib in ten subtypes of sarcoma

endpoint:
  type: binomial

baskets:
  - Angiosarcoma
  - Ewing
  - Fibrosarcoma
  - Leiomyosarcoma
  - Liposarcoma
  - MFH
  - Osteosarcoma
  - MPNST
  - Rhabdomyosarcoma
  - Synovial

data:
  path: data/imatinib_sarcoma.csv
  columns: {basket: basket, events: responders, n: patients}

models:
  primary:
    structure: exchangeable
    priors:                                          # on the logit scale
      mu: {dist: normal, mean: -1.735, sd: 2.617}    # centred on a response rate of 15%
      tau: {dist: half_normal, scale: 1}

checks:
  interval: 0.9
  tail: lower           # the worry is a subtype that responds less than the others predict
