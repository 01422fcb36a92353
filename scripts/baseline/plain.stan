// What one would write first: non-centred effects, and one simulated effect for the new basket.
data {
  int baskets;
  array[baskets] int responders, patients;
  int hidden_responders, hidden_patients;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[baskets] raw;
}
model {
  mu ~ normal(-1, 2);
  tau ~ std_normal();
  raw ~ std_normal();
  responders ~ binomial_logit(patients, mu + tau * raw);
}
generated quantities {
  real score = binomial_logit_lpmf(hidden_responders | hidden_patients, normal_rng(mu, tau));
}
