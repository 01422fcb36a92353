// An estimate with a known standard error. Each basket's effect integrates out exactly.
functions {
  // The number of latent values that a basket's effect needs.
  int latent_effects() {
    return 0;
  }

  real information(real outcome, real se, real eta) {
    return inv_square(se);
  }

  real outcome_rng(real se, real eta) {
    return normal_rng(eta, se);
  }

  real normal_effect_log_density(real z, real centre, real tau, data real outcome,
                                 data real se, data real point) {
    real variance = square(tau) + square(se);
    return -0.5 * (square(outcome - centre) / variance + log(variance));
  }

  real normal_effect_rng(real z, real centre, real tau, data real outcome, data real se,
                         data real point) {
    real trust = square(tau) / (square(tau) + square(se));
    return centre + trust * (outcome - centre) + se * sqrt(trust) * std_normal_rng();
  }

  #include include/priors.stanfunctions
  #include include/basket.stanfunctions
  #include include/transport.stanfunctions
}
#include include/hierarchy.stan
