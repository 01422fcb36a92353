// Responders in two arms of each basket. The control arm's logit is alpha, and the treated arm's is
// alpha + effect, so the effect is a log odds ratio. A held-out basket keeps its control arm.
functions {
  #include include/functions.stan
}
data {
  #include include/data.stan
  array[J] int<lower=0> n, events, control_n, control_events;
  array[H] int<lower=0> n_new, control_n_new, control_events_new;
  real control_mean, control_sd;
}
transformed data {
  // For tuning only: a rough logit of every arm, the treated ones first, and its precision.
  vector[2 * J + H] size = to_vector(append_array(n, append_array(control_n, control_n_new)));
  vector[2 * J + H] y = to_vector(append_array(events, append_array(control_events, control_events_new)));
  vector[2 * J + H] rough = logit((y + 0.5) ./ (size + 1)), precision = size ./ (2 + 2 * cosh(rough));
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
                 + binomial_logit_lpmf(control_events[j] | control_n[j], alpha_ex)
                 + binomial_logit_lpmf(events[j] | n[j], alpha_ex + theta_ex);
    log_nex[j] += normal_lpdf(alpha_nex | control_mean, control_sd)
                  + binomial_logit_lpmf(control_events[j] | control_n[j], alpha_nex)
                  + binomial_logit_lpmf(events[j] | n[j], alpha_nex + theta_nex[j]);
  }
}
model {
  #include include/priors.stan
  vector[J] log_ratio = pooled ? centre : theta, alpha = level - share .* log_ratio;
  if (exnex) target += log_sum_exp(log_ex, log_nex);
  else target += normal_lupdf(alpha | control_mean, control_sd)
                 + binomial_logit_lupmf(control_events | control_n, alpha)
                 + binomial_logit_lupmf(events | n, alpha + log_ratio);
  alpha_new ~ normal(control_mean, control_sd);
  control_events_new ~ binomial_logit(control_n_new, alpha_new);
}
generated quantities {
  #include include/effects.stan
  array[H] int events_new = binomial_rng(n_new, inv_logit(alpha_new + effect_new));
  vector[F] control = head(level, F) - head(share, F) .* effect, odds_ratio = exp(effect), log_lik;
  array[F] int events_rep = binomial_rng(head(n, F), inv_logit(control + effect));
  for (j in 1 : F) log_lik[j] = binomial_logit_lpmf(events[j] | n[j], control[j] + effect[j]);
}
