int<lower=1> J;  // training baskets
int<lower=1> H;  // baskets to predict, whose data end in _new. Their outcomes are never given
int<lower=0> K;  // covariates, centred and scaled as planned; one for each level after the first
matrix[J, K] x;
matrix[H, K] x_new;

// With probability exchangeable_weight, an effect is normal_or_t(effects_df, mu + x * beta, tau).
// Otherwise it is normal(nex_mean, nex_sd). Independent baskets have a weight of 0.
vector[J] reference, exchangeable_weight, nex_mean, nex_sd;
vector[H] reference_new, exchangeable_weight_new, nex_mean_new, nex_sd_new;
real<lower=0> effects_df;

real mu_df, mu_location, mu_scale;
vector[K] beta_df, beta_location, beta_scale;
int<lower=1, upper=9> tau_family;  // named in transformed_data.stan
int<lower=1, upper=2> tau_power;   // 2 if the prior is on tau squared
vector[2] tau_parameters;          // as priors.stan names them

int<lower=0, upper=1> full_output;  // also draw the training baskets' effects and replicates
