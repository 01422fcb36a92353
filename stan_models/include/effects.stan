// Whether each training basket is exchangeable, and so its effect.
array[F] int exchangeable;
vector[F] effect;
for (j in 1 : F) {
  exchangeable[j] = exnex ? bernoulli_rng(inv_logit(log_ex[j] - log_nex[j])) : 1;
  effect[j] = exchangeable[j] ? (pooled ? mu + x[j] * beta : theta[j]) : theta_nex[j];
}

// The effect of each basket to predict.
vector[H] effect_new = mu + x_new * beta;
for (h in 1 : H) {
  effect_new[h] += tau * (effects_df == 0 ? std_normal_rng() : student_t_rng(effects_df, 0, 1));
  if (!bernoulli_rng(exchangeable_weight_new[h])) effect_new[h] = normal_rng(nex_mean_new[h], nex_sd_new[h]);
}
