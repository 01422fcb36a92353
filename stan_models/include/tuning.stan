// Tuning: see functions.stan. A basket far from the rest may be nonexchangeable or, under
// Student-t effects, outlying. Either way it says less about mu and beta.
vector[J] distance = square(own - quantile(own, 0.5));
vector[J] outlying = (effects_df > 0) / (effects_df + 1) * distance
                     .* inv_logit(distance .* information - 12);
vector[J] noise = inv(information .* exchangeable_weight + 1e-100) + outlying
                  + (1 - exchangeable_weight) .* distance;
vector[J] nex_offset = effect_mean(own, information, nex_mean, inv_square(nex_sd));
vector[J] nex_multiplier = inv_sqrt(information + inv_square(nex_sd));

// Ridge regression of the baskets' own estimates.
matrix[J, K + 1] design = append_col(ones_vector(J), x);
vector[K + 1] penalty = inv_square(append_row(mu_scale, beta_scale));
vector[K + 1] ridge = add_diag(design' * diag_pre_multiply(inv(noise), design), penalty)
                      \ (design' * (own ./ noise) + penalty .* append_row(mu_location, beta_location));
matrix[K, J] leverage = square(x - rep_matrix(ones_row_vector(J) * x / J, J))';
