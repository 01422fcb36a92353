// Student-t, or normal if df is 0.
real normal_or_t_lpdf(real y, real df, real location, real scale) {
  return df == 0 ? normal_lupdf(y | location, scale) : student_t_lupdf(y | df, location, scale);
}

// Tuning: posterior means and sds, were each likelihood normal. They serve only as offsets,
// multipliers and pseudo-priors, which remove the funnel in tau and cannot change the posterior.

real mu_mean(vector residual, vector variance, real location, real scale) {
  return (sum(residual ./ variance) + location / scale ^ 2) / (sum(inv(variance)) + scale ^ -2);
}

vector effect_mean(vector own, vector information, vector centre, vector variance) {
  return centre + (own - centre) .* information ./ (information + inv(variance));
}

vector effect_sd(vector information, vector variance) {
  return inv_sqrt(information + inv(variance));
}
