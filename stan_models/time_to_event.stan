// Time at risk until each basket's events, under a constant hazard. The effect is the log hazard,
// less that of the reference, which is a median time.
functions {
  #include include/functions.stan
}
data {
  #include include/data.stan
  array[J] int<lower=0> events;
  vector<lower=0>[J] time;
  array[H] int<lower=0> events_new;
}
transformed data {
  // time ~ gamma(events, hazard) has the likelihood of events ~ poisson(time * hazard). That also
  // serves a basket with no event, for which the time until the first is predicted.
  vector[J] baseline = log(fmax(time * log2() ./ reference, 1e-300));

  // For tuning only: a rough estimate of each effect, and its precision.
  vector[J] observed = ceil(fmin(time, 1));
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
  vector[H] time_new = to_vector(gamma_rng(fmax(events_new, 1), log2()))
                       .* reference_new .* exp(fmin(-effect_new, 300));
  vector[F] median = head(reference, F) .* exp(fmin(-effect, 300)), log_lik, time_rep;
  for (j in 1 : F) {
    log_lik[j] = poisson_log_lpmf(events[j] | baseline[j] + effect[j])
                 + (events[j] ? log(events[j] / time[j]) : 0);
    time_rep[j] = gamma_rng(max(events[j], 1), log2()) * median[j];
  }
}
