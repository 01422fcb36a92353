// Responders out of n patients, on the logit scale. Counts are reals, so that none overflows.
functions {
  real log_likelihood(real events, real n, real eta) {
    return events * eta - n * log1p_exp(eta);
  }

  real slope(real events, real n, real eta) {
    return events - n * inv_logit(eta);
  }

  real information(real events, real n, real eta) {
    return n * inv_logit(eta) * inv_logit(-eta);
  }

  // 1 if the likelihood only falls as eta rises, -1 if it only rises, else 0.
  int falling_side(real events, real n) {
    return (events == 0) - (events == n);
  }

  // The eta at which a one-sided likelihood equals exp(-depth).
  real eta_at_depth(real events, real n, real depth) {
    return falling_side(events, n) * log(expm1(depth / n));
  }

  real outcome_rng(data real n, real eta) {
    return binomial_rng(to_int(n), inv_logit(eta));
  }

  #include include/counts.stanfunctions
  #include include/priors.stanfunctions
  #include include/basket.stanfunctions
  #include include/transport.stanfunctions
}
#include include/hierarchy.stan
