// Events over an exposure in each basket, with log(rate) = log(reference) + effect.
functions {
  #include include/functions.stan
}
data {
  #include include/data.stan
  vector<lower=0>[J] exposure;
  array[J] int<lower=0> events;
  vector<lower=0>[H] exposure_new;
}
transformed data {
  vector[J] baseline = log(fmax(exposure .* reference, 1e-300));
  vector[H] baseline_new = log(fmax(exposure_new .* reference_new, 1e-300));
  real largest = log(1e9);  // Stan cannot draw a count of a higher mean

  // For tuning only: a rough estimate of each effect, and its precision.
  vector[J] observed = ceil(fmin(exposure, 1));
  vector[J] own = (log(to_vector(events) + 0.5) - baseline) .* observed;
  vector[J] information = (to_vector(events) + 0.5) .* observed;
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
    log_ex[j] += poisson_log_lpmf(events[j] | baseline[j] + theta_ex);
    log_nex[j] += poisson_log_lpmf(events[j] | baseline[j] + theta_nex[j]);
  }
}
model {
  #include include/priors.stan
  if (exnex) target += log_sum_exp(log_ex, log_nex);
  else events ~ poisson_log(baseline + (pooled ? centre : theta));
}
generated quantities {
  #include include/effects.stan
  array[H] int events_new = poisson_log_rng(fmin(baseline_new + effect_new, largest));
  vector[F] rate, log_lik;
  array[F] int events_rep;
  for (j in 1 : F) {
    rate[j] = reference[j] * exp(effect[j]);
    log_lik[j] = poisson_log_lpmf(events[j] | baseline[j] + effect[j]);
    events_rep[j] = poisson_log_rng(fmin(baseline[j] + effect[j], largest));
  }
}
