mu ~ normal_or_t(mu_df, mu_location, mu_scale);
for (k in 1 : K) beta[k] ~ normal_or_t(beta_df[k], beta_location[k], beta_scale[k]);

// tau is positive, so a density about 0 is its half. Its bounds alone make it fixed or uniform.
real spread = tau ^ tau_power, a = tau_parameters[1], b = tau_parameters[2];
target += (tau_power - 1) * log(tau);  // the Jacobian of tau squared
if (tau_family == HALF_NORMAL) spread ~ normal(0, a);           // scale
if (tau_family == HALF_CAUCHY) spread ~ cauchy(0, a);           // scale
if (tau_family == HALF_STUDENT_T) spread ~ student_t(a, 0, b);  // df, scale
if (tau_family == EXPONENTIAL) spread ~ exponential(a);         // rate
if (tau_family == LOGNORMAL) spread ~ lognormal(a, b);          // meanlog, sdlog
if (tau_family == GAMMA) spread ~ gamma(a, b);                  // shape, rate
if (tau_family == INVERSE_GAMMA) spread ~ inv_gamma(a, b);      // shape, scale

vector[J] centre = centres(mu, x, beta);
if (!exnex && !pooled) {  // under EXNEX, this is part of log_ex
  if (effects_df == 0) theta ~ normal(centre, tau);
  else theta ~ student_t(effects_df, centre, tau);
}
