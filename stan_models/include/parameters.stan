// The offsets and multipliers are tuning. Deleting them leaves the posterior as it is.
real<lower=tau_bounds[1], upper=tau_bounds[2]> tau;
vector<offset=tail(ridge, K),
       multiplier=(K ? inv_sqrt(leverage * precisions(noise, tau) + penalty[2 :]) : beta_scale)>[K] beta;
real<offset=mu_mean(own, x, beta, precisions(noise, tau), mu_location, penalty[1]),
     multiplier=inv_sqrt(sum(precisions(noise, tau)) + penalty[1])> mu;

// Each basket's effect if it is exchangeable, and under EXNEX its effect if it is not.
vector<offset=head(effect_mean(own, information, centres(mu, x, beta), precisions(outlying, tau)), E),
       multiplier=inv_sqrt(head(information + precisions(outlying, tau), E))>[E] theta;
vector<offset=head(nex_offset, M), multiplier=head(nex_multiplier, M)>[M] theta_nex;
