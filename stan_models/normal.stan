// An estimate with a known standard error in each basket, with true mean = reference + effect.
functions {
  #include include/functions.stan
}
data {
  #include include/data.stan
  vector<lower=0>[J] se;
  vector[J] estimate;
  vector<lower=0>[H] se_new;
}
transformed data {
  // For tuning only: a rough estimate of each effect, and its precision.
  vector[J] own = estimate - reference;
  vector[J] information = inv_square(se);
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
    log_ex[j] += normal_lpdf(estimate[j] | reference[j] + theta_ex, se[j]);
    log_nex[j] += normal_lpdf(estimate[j] | reference[j] + theta_nex[j], se[j]);
  }
}
model {
  #include include/priors.stan
  if (exnex) target += log_sum_exp(log_ex, log_nex);
  else estimate ~ normal(reference + (pooled ? centre : theta), se);
}
generated quantities {
  #include include/effects.stan
  array[H] real estimate_new = normal_rng(reference_new + effect_new, se_new);
  vector[F] true_mean, log_lik, estimate_rep;
  for (j in 1 : F) {
    true_mean[j] = reference[j] + effect[j];
    log_lik[j] = normal_lpdf(estimate[j] | true_mean[j], se[j]);
    estimate_rep[j] = normal_rng(true_mean[j], se[j]);
  }
}
