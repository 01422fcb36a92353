# A model of your own: EXNEX with an inactive and an active exchangeable component.
# Data: Hyman et al. 2015, N Engl J Med 373:726. See data/SOURCES.md.
title: Vemurafenib, with two exchangeable components

endpoint:
  type: binomial

data:
  path: data/vemurafenib.csv
  columns: {basket: basket, events: responders, n: patients}

models:
  two_components:
    program: programs/exnex_components.stan
    constants:                      # the priors, on the logit scale
      C: 2
      weight: [0.25, 0.25, 0.5]     # inactive, active, alone
      mu_mean: [-2.197, -0.847]     # response rates of 10% and 30%
      mu_sd: [3.18, 1.94]
      tau_scale: 1
      alone_mean: -1.386            # 20%
      alone_sd: 2.5

decision:
  threshold: 0.15
  probability: 0.9
  better: higher
