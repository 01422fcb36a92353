# Locked in format 1. Neither this plan nor its lock is ever written again.
title: Essai à six paniers
endpoint: {type: binomial}
data:
  path: adsl.xpt
  columns: {basket: COHORT, patient: USUBJID, response: AVALC}
  patients:
    population: {FASFL: Y}
    records: {path: adrs.xpt, where: {PARAMCD: BOR}}
    responders: [CR, PR]
models:
  primary:
    structure: exnex
    exchangeable_weight: 0.5
    reference: NULLRATE
    effects: {dist: student_t, df: 4}
    covariates:
      CLASS: {levels: [solid, blood], prior: {dist: student_t, df: 3, location: 0, scale: 1}}
    priors:
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 1}
      nonexchangeable: {dist: normal, mean: 0, sd: 2.5}
  pooled:
    structure: pooled
    priors: {mu: {dist: normal, mean: -1, sd: 2}}
holdout: {keep: [NULLRATE, CLASS]}
checks: {kfold: {folds: 3}}
decision: {threshold: 0.15, probability: 0.9}
sensitivity:
  grid: {tau_squared: [{dist: inverse_gamma, shape: 2, scale: 20}]}
simulation:
  sizes: [20, 20, 20]
  scenarios: {all_null: [0.15, 0.15, 0.15], varied: {center: 0.2, tau: 0.5}}
  calibrate: {scenario: all_null, error_rate: 0.1}
