// Events over an exposure, on the log scale. Counts are reals, so that none overflows.
functions {
  // Capped, so that a hopeless term of a mixture stays finite and has a gradient.
  real log_likelihood(real events, real exposure, real eta) {
    return exposure == 0 ? 0 : events * eta - exposure * exp(fmin(eta, 300));
  }

  real slope(real events, real exposure, real eta) {
    return events - exposure * exp(eta);
  }

  real information(real events, real exposure, real eta) {
    return exposure * exp(eta);
  }

  // 1 if the likelihood only falls as eta rises, else 0.
  int falling_side(real events, real exposure) {
    return events == 0 && exposure > 0;
  }

  // The eta at which a one-sided likelihood equals exp(-depth).
  real eta_at_depth(real events, real exposure, real depth) {
    return log(depth / exposure);
  }

  real outcome_rng(real exposure, real eta) {
    real expected = exposure * exp(eta);
    // Stan's generator stops at 2^30, where the normal limit holds.
    return expected < 1e9 ? poisson_rng(expected) : round(normal_rng(expected, sqrt(expected)));
  }

  #include include/counts.stanfunctions
  #include include/priors.stanfunctions
  #include include/basket.stanfunctions
  #include include/transport.stanfunctions
}
#include include/hierarchy.stan
