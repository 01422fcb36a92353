// Student-t, or normal if df is 0.
real normal_or_t_lpdf(real y, real df, real location, real scale) {
  return df == 0 ? normal_lupdf(y | location, scale) : student_t_lupdf(y | df, location, scale);
}

// Each basket's mu + x * beta. With no covariates, repeating mu is only quicker.
vector centres(real mu, matrix x, vector beta) {
  return cols(x) ? mu + x * beta : rep_vector(mu, rows(x));
}

// Tuning: posterior means and sds, were each likelihood normal. They serve only as offsets,
// multipliers and pseudo-priors, which remove the funnel in tau and cannot change the posterior.

// 1 / (noise + tau^2).
vector precisions(vector noise, real tau) {
  return max(noise) > 0 ? 1 ./ (noise + square(tau)) : rep_vector(inv_square(tau), rows(noise));
}

real mu_mean(vector own, matrix x, vector beta, vector weight, real location, real precision) {
  return (weight' * own - weight' * x * beta + precision * location) / (sum(weight) + precision);
}

vector effect_mean(vector own, vector information, vector centre, vector precision) {
  return fma(own - centre, information ./ (information + precision), centre);
}
