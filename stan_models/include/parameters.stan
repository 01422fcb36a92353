// The offsets and multipliers are tuning. Deleting them leaves the posterior as it is.
real<lower=tau_bounds[1], upper=tau_bounds[2]> tau;
vector<offset=tail(ridge, K),
       multiplier=inv_sqrt(leverage * inv(noise + tau ^ 2) + tail(penalty, K))>[K] beta;
real<offset=mu_mean(own - x * beta, noise + tau ^ 2, mu_location, mu_scale),
     multiplier=inv_sqrt(sum(inv(noise + tau ^ 2)) + penalty[1])> mu;

// Each basket's effect if it is exchangeable, and under EXNEX its effect if it is not.
vector<offset=head(effect_mean(own, information, mu + x * beta, outlying + tau ^ 2), E),
       multiplier=head(effect_sd(information, outlying + tau ^ 2), E)>[E] theta;
vector<offset=head(nex_offset, M), multiplier=head(nex_multiplier, M)>[M] theta_nex;
