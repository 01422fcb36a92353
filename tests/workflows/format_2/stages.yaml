title: Two stages
endpoint: {type: binomial}
baskets:
  A: {null_rate: 0.1}
  B: {null_rate: 0.1}
  C: {null_rate: 0.2}
data:
  rows: [{basket: A, events: 3, n: 6}, {basket: B, events: 0, n: 6}, {basket: C, events: 2, n: 6}]
models:
  primary:
    structure: exchangeable
    priors: {mu: {dist: normal, mean: -1, sd: 2}, tau: {dist: half_normal, scale: 0.5}}
design:
  size: 12
  looks: [{size: 6, futility: {responders: 0}}]
decision: {threshold: null_rate, probability: 0.9}
computation: {engine: quadrature}
simulation:
  trials: 300
  scenarios: {sweep: {inactive: null_rate, active: 0.45, counts: [0, 2]}}
  calibrate: {scenario: sweep_0, error_rate: 0.1}
