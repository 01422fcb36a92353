# Which way of borrowing predicts best, and does the conclusion depend on the prior?
# Data: Hyman et al. 2015, N Engl J Med 373:726. See data/SOURCES.md.
title: Four models of the vemurafenib trial

endpoint:
  type: binomial

baskets: [NSCLC, CRC (vemu), CRC (vemu+cetu), Bile Duct, ECD or LCH, ATC]

data:
  path: data/vemurafenib.csv
  columns: {basket: basket, events: responders, n: patients}

models:
  exchangeable:                     # the first model is the primary analysis
    structure: exchangeable
    priors:
      mu: {dist: normal, mean: -1, sd: 2}
      tau: {dist: half_normal, scale: 1}
  exnex:                            # each basket may stand apart from the rest
    structure: exnex
    exchangeable_weight: 0.5
    priors:
      mu: {dist: normal, mean: -1, sd: 2}
      tau: {dist: half_normal, scale: 1}
      nonexchangeable: {dist: normal, mean: -1, sd: 2}
  pooled:                           # one response rate for all
    structure: pooled
    priors:
      mu: {dist: normal, mean: -1, sd: 2}
  independent:                      # no borrowing
    structure: independent
    priors:
      nonexchangeable: {dist: normal, mean: -1, sd: 2}

checks:
  kfold: {folds: 3, repeats: 3}     # K-fold scores beside the held-out ones, over three partitions

decision:
  threshold: 0.15
  probability: 0.9

sensitivity:                        # the primary model again, under other priors
  priors:
    strong_borrowing: {tau: {dist: half_normal, scale: 0.25}}
    moderate_borrowing: {tau: {dist: half_normal, scale: 0.5}}
    weak_borrowing: {tau: {dist: half_normal, scale: 2}}
