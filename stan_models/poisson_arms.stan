// Events in two arms of each basket. The control arm's log rate is alpha, and the treated arm's is
// alpha + effect, so the effect is a log rate ratio. A held-out basket keeps its control arm.
functions {
  #include include/functions.stan
}
data {
  #include include/data.stan
  vector<lower=0>[J] exposure, control_exposure;
  array[J] int<lower=0> events, control_events;
  vector<lower=0>[H] exposure_new, control_exposure_new;
  array[H] int<lower=0> control_events_new;
  real control_mean, control_sd;
}
transformed data {
  vector[J] baseline = log(exposure + 1e-300), control_baseline = log(control_exposure + 1e-300);
  vector[H] baseline_new = log(exposure_new + 1e-300);

  // For tuning only: a rough log rate of every arm, the treated ones first, and its precision.
  vector[2 * J + H] size = append_row(exposure, append_row(control_exposure, control_exposure_new));
  vector[2 * J + H] y = to_vector(append_array(events, append_array(control_events, control_events_new)));
  vector[2 * J + H] rough = log((y + 0.5) ./ (size + 1e-60)), precision = (y + 0.5) .* ceil(fmin(size, 1));
  #include include/control_tuning.stan
  #include include/transformed_data.stan
  #include include/tuning.stan
}
parameters {
  #include include/parameters.stan
  #include include/control_parameters.stan
}
transformed parameters {
  #include include/exnex.stan
  for (j in 1 : M) {
    real theta_ex = pooled ? mu + x[j] * beta : theta[j];
    real alpha_ex = level[j] - share[j] * theta_ex, alpha_nex = level[j] - share[j] * theta_nex[j];
    log_ex[j] += normal_lpdf(alpha_ex | control_mean, control_sd)
                 + poisson_log_lpmf(control_events[j] | control_baseline[j] + alpha_ex)
                 + poisson_log_lpmf(events[j] | baseline[j] + alpha_ex + theta_ex);
    log_nex[j] += normal_lpdf(alpha_nex | control_mean, control_sd)
                  + poisson_log_lpmf(control_events[j] | control_baseline[j] + alpha_nex)
                  + poisson_log_lpmf(events[j] | baseline[j] + alpha_nex + theta_nex[j]);
  }
}
model {
  #include include/priors.stan
  vector[J] log_ratio = pooled ? centre : theta, alpha = level - share .* log_ratio;
  if (exnex) target += log_sum_exp(log_ex, log_nex);
  else target += normal_lupdf(alpha | control_mean, control_sd)
                 + poisson_log_lupmf(control_events | control_baseline + alpha)
                 + poisson_log_lupmf(events | baseline + alpha + log_ratio);
  alpha_new ~ normal(control_mean, control_sd);
  control_events_new ~ poisson_log(log(control_exposure_new + 1e-300) + alpha_new);
}
generated quantities {
  #include include/effects.stan
  // Stan cannot draw a count of a mean above 1e9.
  array[H] int events_new = poisson_log_rng(fmin(baseline_new + alpha_new + effect_new, log(1e9)));
  vector[F] control = head(level, F) - head(share, F) .* effect, rate_ratio = exp(effect), log_lik;
  array[F] int events_rep = poisson_log_rng(fmin(head(baseline, F) + control + effect, log(1e9)));
  for (j in 1 : F) log_lik[j] = poisson_log_lpmf(events[j] | baseline[j] + control[j] + effect[j]);
}
