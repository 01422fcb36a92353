# Event rates: strokes over person-years in the control arms of six trials.
# EAFT alone enrolled patients after a stroke, so when it is held out, the model with that
# covariate has only the prior to say what secondary prevention does.
# Data: Hart et al. 1999, Ann Intern Med 131:492. See data/SOURCES.md.
title: Strokes in the control arms of six warfarin trials

endpoint:
  type: poisson

baskets:                            # the table's column `prevention` must agree with these
  AFASAK: {prevention: primary}
  SPAF:   {prevention: primary}
  BAATAF: {prevention: primary}
  CAFA:   {prevention: primary}
  SPINAF: {prevention: primary}
  EAFT:   {prevention: secondary}

data:
  path: data/stroke_control.csv     # its columns are named basket, events and exposure already

models:
  exchangeable:
    structure: exchangeable
    reference: 0.05                 # effects are log ratios to 0.05 strokes a person-year
    priors: &priors
      mu: {dist: normal, mean: 0, sd: 1}
      tau: {dist: half_normal, scale: 0.5}
  prevention:
    structure: exchangeable
    reference: 0.05
    covariates:
      prevention:
        levels: [primary, secondary]          # the first is the baseline
        prior: {dist: normal, mean: 0, sd: 1}
    priors: *priors
