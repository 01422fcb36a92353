// The hierarchical model. On the link scale, basket j has the value reference[j] + theta[j], and
//   theta[j] ~ normal or Student-t(design[j] * coefficients, tau)  with exchangeable_weight[j],
//   theta[j] ~ normal(apart_mean, apart_sd)                        otherwise.
// Pooled models fix tau at 0, and independent ones have every weight 0.
data {
  // The training baskets. A held-out basket is not among them.
  int<lower=0> J;
  int<lower=0> P;
  array[J] real outcome;
  array[J] real<lower=0> basket_size;
  array[J] real reference;
  matrix[J, P] design;
  array[J] real<lower=0, upper=1> exchangeable_weight;

  // The priors: see priors.stanfunctions.
  array[P] real prior_location;
  array[P] real<lower=0> prior_scale;
  array[P] real<lower=0> prior_df;
  int<lower=FIXED(), upper=INVERSE_GAMMA()> spread_family;
  real spread_shape;
  real spread_scale;
  int<lower=1, upper=2> spread_power;
  real<lower=0> effects_df;
  real apart_mean;
  real<lower=0> apart_sd;

  // The parametrisation, made from the training baskets. It cannot change the posterior.
  int<lower=1> K;
  int<lower=4> knots;
  matrix[anchor_start(K + 1, P), knots] transport;
  real axis_low;
  real axis_high;
  array[J] real point;
  array[J] real apart_point;

  // What to draw besides: the baskets' effects; and new baskets' effects, then their outcomes.
  int<lower=0, upper=1> draw_effects;
  int<lower=0> H;
  matrix[H, P] new_design;
  array[H] real<lower=0, upper=1> new_weight;
  int<lower=0, upper=H> replicates;
  array[replicates] real new_size;
  array[replicates] real new_reference;
}
transformed data {
  int has_z = latent_effects() && (spread_family != FIXED() || spread_scale > 0
                                   || min(append_array(exchangeable_weight, {1})) < 1);
  int has_v = effects_df > 0;
  vector[J] references = to_vector(reference);
}
parameters {
  real u;
  vector[P] w;
  vector[has_z * J] z;
  vector[has_v * J] v;
}
transformed parameters {
  real coordinate;
  real tau;
  matrix[P, K] by_anchor;
  vector[K] anchor_log_density;
  {
    vector[rows(transport) + 1] splined = spline(u, transport);
    // Outside the part that matters, the axis rushes to infinity, which tames a vague prior.
    real below = exp(axis_low - splined[1]);
    real above = exp(splined[1] - axis_high);
    coordinate = splined[1] - below + above;
    tau = tau_at(coordinate, spread_family, spread_shape, spread_scale, spread_power);
    for (k in 1 : K) {
      vector[P + 1] placed = from_anchor(w, splined, k);
      vector[J] centre = P == 0 ? references : references + design * head(placed, P);
      real total = placed[P + 1] + log(splined[rows(splined)] * (1 + below + above))
                   + coordinate_log_density(coordinate, spread_family, spread_shape,
                                            spread_scale, spread_power);
      for (p in 1 : P) {
        by_anchor[p, k] = placed[p];
        total += coefficient_log_density(placed[p], prior_location[p], prior_scale[p], prior_df[p]);
      }
      if (K > 1) {
        total += log_claim(head(placed, P), splined, k, K);
      }
      for (j in 1 : J) {
        real z_j = has_z ? z[j] : 0;
        real v_j = has_v ? v[j] : 0;
        real together = exchangeable_weight[j] == 0 ? 0
                        : exchangeable_log_density(z_j, v_j, centre[j], tau, outcome[j],
                                                   basket_size[j], point[j], effects_df);
        if (exchangeable_weight[j] == 1) {
          total += together;
        } else {
          real apart = apart_log_density(z_j, v_j, reference[j] + apart_mean, apart_sd, outcome[j],
                                         basket_size[j], apart_point[j], effects_df);
          total += exchangeable_weight[j] == 0 ? apart
                   : log_mix(exchangeable_weight[j], together, apart);
        }
      }
      anchor_log_density[k] = total;
    }
  }
}
model {
  target += K == 1 ? anchor_log_density[1] : log_sum_exp(anchor_log_density);
}
generated quantities {
  vector[P] coefficients = col(by_anchor, K == 1 ? 1 : categorical_rng(softmax(anchor_log_density)));
  vector[draw_effects * J] theta;
  vector[H] theta_new;
  vector[replicates] outcome_new;
  for (j in 1 : draw_effects * J) {
    real z_j = has_z ? z[j] : 0;
    real v_j = has_v ? v[j] : 0;
    real centre = reference[j] + dot_product(design[j], coefficients);
    int exchangeable = exchangeable_weight[j] == 1;
    if (exchangeable_weight[j] > 0 && exchangeable_weight[j] < 1) {
      real log_odds = logit(exchangeable_weight[j])
                      + exchangeable_log_density(z_j, v_j, centre, tau, outcome[j], basket_size[j],
                                                 point[j], effects_df)
                      - apart_log_density(z_j, v_j, reference[j] + apart_mean, apart_sd, outcome[j],
                                          basket_size[j], apart_point[j], effects_df);
      exchangeable = bernoulli_rng(inv_logit(log_odds));
    }
    theta[j] = (exchangeable
                ? exchangeable_rng(z_j, v_j, centre, tau, outcome[j], basket_size[j], point[j],
                                   effects_df)
                : normal_effect_rng(z_j, reference[j] + apart_mean, apart_sd, outcome[j],
                                    basket_size[j], apart_point[j]))
               - reference[j];
  }
  for (h in 1 : H) {
    theta_new[h] = bernoulli_rng(new_weight[h])
                   ? dot_product(new_design[h], coefficients)
                     + tau * (has_v ? student_t_rng(effects_df, 0, 1) : std_normal_rng())
                   : normal_rng(apart_mean, apart_sd);
  }
  for (h in 1 : replicates) {
    outcome_new[h] = outcome_rng(new_size[h], new_reference[h] + theta_new[h]);
  }
}
