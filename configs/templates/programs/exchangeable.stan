// A program to start from: exchangeable baskets. Change it, then run `loboo-stan check` on the plan.
// It is fitted once to all baskets, and once without each. It never gets a held-out outcome.
data {
  int<lower=0> J;  // training baskets
${data}  int<lower=0> H;  // baskets to predict
  // A constant of `baskets`, or a column in holdout.keep, comes as X[J] and X_new[H].

  // The model's `constants`
  real mu_mean;
  real<lower=0> mu_sd;
  real<lower=0> tau_scale;
}
transformed data {
  // Each basket's rough estimate of its own theta, and the variance of that. They only help the
  // sampler, through the offset and multiplier below, which cannot change the model.
${rough}}
parameters {
  real mu;
  real<lower=0> tau;
${control}  // Needed: each basket's whole value on the $link scale.
  vector<offset=mu + (rough - mu) * tau^2 ./ (tau^2 + noise),
         multiplier=tau * sqrt(noise ./ (tau^2 + noise))>[J] theta;
}
model {
  mu ~ normal(mu_mean, mu_sd);
  tau ~ normal(0, tau_scale);
  theta ~ normal(mu, tau);
${model}}
generated quantities {
  // Optional: the normal distribution of a new effect. With it, scores and tails are more precise.
  vector[H] theta_new_mean = rep_vector(mu, H);
  vector[H] theta_new_sd = rep_vector(tau, H);
  // Needed: the effect of each basket to predict.
  array[H] real theta_new = normal_rng(theta_new_mean, theta_new_sd);
}
