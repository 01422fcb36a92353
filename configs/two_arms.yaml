# Two arms of counts, with the exact likelihood: the empty cell of Gras (2008) needs no correction.
# Each fold hides one study's treated arm, and keeps its control arm.
# Data: Crins et al. 2014, Pediatr Transplant 18:839. See data/SOURCES.md.
title: Acute rejection after liver transplants in children

endpoint:
  type: binomial

baskets:
  - Heffron (2003)
  - Gibelli (2004)
  - Schuller (2005)
  - Ganschow (2005)
  - Spada (2006)
  - Gras (2008)

data:
  path: data/crins_counts.csv
  columns:
    events: events_treated
    n: n_treated
    control_events: events_control
    control_n: n_control

models:
  primary:
    structure: exchangeable
    priors:
      mu: {dist: normal, mean: 0, sd: 2.82}         # the mean log odds ratio
      tau: {dist: half_normal, scale: 0.5}
      control: {dist: normal, mean: 0, sd: 10}      # each control arm's log odds

decision:
  threshold: 1                      # an odds ratio
  probability: 0.9
  better: lower
