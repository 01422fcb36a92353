// EXNEX with several exchangeable components (Neuenschwander et al. 2016, Pharm Stat 15:123).
// A basket's log odds of response come from one of C normal components, each with its own unknown
// mean and sd, or else from a fixed normal prior that borrows nothing.
data {
  int<lower=0> J;                  // training baskets
  array[J] int<lower=0> n;
  array[J] int<lower=0> events;
  int<lower=0> H;                  // baskets to predict

  int<lower=1> C;
  simplex[C + 1] weight;           // prior probability of each component, then of standing alone
  vector[C] mu_mean;
  vector<lower=0>[C] mu_sd;
  real<lower=0> tau_scale;
  real alone_mean;
  real<lower=0> alone_sd;
}
parameters {
  vector[C] mu;
  vector<lower=0>[C] tau;
  // Each basket has a standardised effect in every component. Stan cannot sample which one is its
  // own, so that choice is summed out below.
  array[J] vector[C + 1] z;
}
transformed parameters {
  array[J] vector[C + 1] log_odds;
  array[J] vector[C + 1] log_joint;  // of the component and the basket's responders
  for (j in 1 : J) {
    log_odds[j] = append_row(mu, alone_mean) + append_row(tau, alone_sd) .* z[j];
    log_joint[j] = log(weight) + events[j] * log_odds[j] - n[j] * log1p_exp(log_odds[j]);
  }
}
model {
  mu ~ normal(mu_mean, mu_sd);
  tau ~ normal(0, tau_scale);
  for (j in 1 : J) {
    z[j] ~ std_normal();
    target += log_sum_exp(log_joint[j]);
  }
}
generated quantities {
  array[J] vector[C + 1] membership;  // its mean is the posterior probability of each component
  vector[J] theta;
  for (j in 1 : J) {
    membership[j] = softmax(log_joint[j]);
    theta[j] = log_odds[j][categorical_rng(membership[j])];
  }

  vector[H] theta_new_mean;
  vector[H] theta_new_sd;
  for (h in 1 : H) {
    int c = categorical_rng(weight);
    theta_new_mean[h] = c <= C ? mu[c] : alone_mean;
    theta_new_sd[h] = c <= C ? tau[c] : alone_sd;
  }
  array[H] real theta_new = normal_rng(theta_new_mean, theta_new_sd);
}
