// Baskets nested in disease classes. A basket's log odds of response vary about its class's mean,
// and the classes' means vary about an overall one. So it borrows most from its own class.
data {
  int<lower=0> J;                            // training baskets
  array[J] int<lower=0> n;
  array[J] int<lower=0> events;
  array[J] int<lower=1> disease_class;       // text comes as 1, 2, ... in alphabetical order
  int<lower=0> H;                            // baskets to predict
  array[H] int<lower=1> disease_class_new;

  real mu_mean;
  real<lower=0> mu_sd;
  real<lower=0> tau_between_scale;
  real<lower=0> tau_within_scale;
}
transformed data {
  // A class with no training basket still has a mean, which the other classes predict.
  int K = max(append_array(disease_class, disease_class_new));
}
parameters {
  real mu;
  real<lower=0> tau_between;
  real<lower=0> tau_within;
  // The offsets and multipliers help the sampler, and do not change the model.
  vector<offset=mu, multiplier=tau_between>[K] class_mean;
  vector<offset=class_mean[disease_class], multiplier=tau_within>[J] theta;
}
model {
  mu ~ normal(mu_mean, mu_sd);
  tau_between ~ normal(0, tau_between_scale);
  tau_within ~ normal(0, tau_within_scale);
  class_mean ~ normal(mu, tau_between);
  theta ~ normal(class_mean[disease_class], tau_within);
  events ~ binomial_logit(n, theta);
}
generated quantities {
  vector[H] theta_new_mean = class_mean[disease_class_new];
  vector[H] theta_new_sd = rep_vector(tau_within, H);
  array[H] real theta_new = normal_rng(theta_new_mean, theta_new_sd);
}
