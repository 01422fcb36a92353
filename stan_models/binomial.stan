// Responders out of n patients in each basket, with logit(rate) = logit(reference) + effect.
functions {
  #include include/functions.stan
}
data {
  #include include/data.stan
  array[J] int<lower=0> n;
  array[J] int<lower=0, upper=n> events;
  array[H] int<lower=0> n_new;
}
transformed data {
  vector[J] baseline = logit(reference);

  // For tuning only: a rough estimate of each effect, and its precision.
  vector[J] rough_rate = (to_vector(events) + 0.5) ./ (to_vector(n) + 1);
  vector[J] own = logit(rough_rate) - baseline;
  vector[J] information = to_vector(n) .* rough_rate .* (1 - rough_rate);
  #include include/transformed_data.stan
  #include include/tuning.stan
}
parameters {
  #include include/parameters.stan
}
transformed parameters {
  #include include/exnex.stan
  for (j in 1 : M) {
    real theta_ex = pooled ? mu + x[j] * beta : theta[j];
    log_ex[j] += binomial_logit_lpmf(events[j] | n[j], baseline[j] + theta_ex);
    log_nex[j] += binomial_logit_lpmf(events[j] | n[j], baseline[j] + theta_nex[j]);
  }
}
model {
  #include include/priors.stan
  if (exnex) target += log_sum_exp(log_ex, log_nex);
  else events ~ binomial_logit(n, baseline + (pooled ? centre : theta));
}
generated quantities {
  #include include/effects.stan
  array[H] int events_new = binomial_rng(n_new, inv_logit(logit(reference_new) + effect_new));
  vector[F] rate, log_lik;
  array[F] int events_rep;
  for (j in 1 : F) {
    rate[j] = inv_logit(baseline[j] + effect[j]);
    log_lik[j] = binomial_logit_lpmf(events[j] | n[j], baseline[j] + effect[j]);
    events_rep[j] = binomial_rng(n[j], rate[j]);
  }
}
