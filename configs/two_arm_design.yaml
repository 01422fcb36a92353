# A randomised design: each basket has a treated and a control arm, and its effect is an odds ratio.
# Use this plan with `simulate`.
title: A randomised design with four baskets

estimand:
  population: Adults with the target alteration, in each of four tumour types
  variable: Objective response by week 24
  intercurrent events: A patient who stops treatment before a response is a non-responder
  summary: The odds ratio of response, treated against control, in each basket

endpoint:
  type: binomial

baskets: [Lung, Breast, Bladder, Gastric]

models:
  primary:
    structure: exchangeable
    priors:
      mu:                           # the mean log odds ratio
        {dist: normal, mean: 0, sd: 2, reason: "Centred on no effect, and weak"}
      tau:
        {dist: half_normal, scale: 0.5, reason: The drug has the same target in every basket}
      control:                      # each control arm's log odds
        {dist: normal, mean: -1, sd: 2, reason: Control arms do not borrow from each other}

decision:
  threshold: 1                      # an odds ratio
  probability: 0.95

simulation:
  trials: 2000
  sizes: [40, 40, 40, 40]           # treated patients
  control_sizes: 20
  scenarios:
    no_effect: {control_rate: 0.2, ratio: 1}
    two_active: {control_rate: [0.2, 0.3, 0.2, 0.15], ratio: [4, 4, 1, 1]}
