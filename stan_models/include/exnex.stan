// EXNEX: the log density of each basket's being exchangeable, and of its not being so. The effect
// that a case leaves unused has a pseudo-prior (Carlin and Chib 1995), which integrates to 1.
vector[M] log_ex, log_nex;
if (exnex) {
  vector[J] centre = centres(mu, x, beta), given_tau = precisions(outlying, tau);
  vector[J] pseudo_mean = effect_mean(own, information, centre, given_tau);
  vector[J] pseudo_sd = inv_sqrt(information + given_tau);
  for (j in 1 : J) {
    log_ex[j] = log(exchangeable_weight[j])
                + (pooled ? 0 : normal_or_t_lpdf(theta[j] | effects_df, centre[j], tau))
                + normal_lpdf(theta_nex[j] | nex_offset[j], nex_multiplier[j]);
    log_nex[j] = log1m(exchangeable_weight[j]) + normal_lpdf(theta_nex[j] | nex_mean[j], nex_sd[j])
                 + (pooled ? 0 : normal_lpdf(theta[j] | pseudo_mean[j], pseudo_sd[j]));
  }
}
