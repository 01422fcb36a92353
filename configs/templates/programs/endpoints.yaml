# The lines of exchangeable.stan that differ by endpoint.
binomial:
  data: |
    array[J] int<lower=0> n;
    array[J] int<lower=0> events;
  rough: |
    vector[J] yes = to_vector(events) + 0.5;
    vector[J] no = to_vector(n) + 1 - yes;
    vector[J] rough = log(yes ./ no);
    vector[J] noise = inv(yes) + inv(no);
  model: |
    events ~ binomial_logit(n, theta);
poisson:
  data: |
    vector<lower=0>[J] exposure;
    array[J] int<lower=0> events;
  rough: |
    vector[J] noise = inv(to_vector(events) + 0.5);
    vector[J] rough = -log(noise .* (exposure + 0.01 * mean(exposure)));
  model: |
    events ~ poisson(exposure .* exp(theta));
normal:
  data: |
    vector[J] estimate;  // a ratio comes as its log
    vector<lower=0>[J] se;
  rough: |
    vector[J] rough = estimate;
    vector[J] noise = square(se);
  model: |
    estimate ~ normal(theta, se);
time_to_event:
  data: |
    array[J] int<lower=0> events;
    vector<lower=0>[J] time;
  rough: |
    vector[J] noise = inv(to_vector(events) + 0.5);
    vector[J] rough = -log(noise .* (time + 0.01 * mean(time)));
  model: |
    events ~ poisson(time .* exp(theta));
binomial_arms:
  data: |
    array[J] int<lower=0> n;
    array[J] int<lower=0> events;
    array[J] int<lower=0> control_n;
    array[J] int<lower=0> control_events;
    real control_mean;  // of the model's priors.control
    real<lower=0> control_sd;
  rough: |
    vector[J] yes = to_vector(events) + 0.5;
    vector[J] no = to_vector(n) + 1 - yes;
    vector[J] control_yes = to_vector(control_events) + 0.5;
    vector[J] control_no = to_vector(control_n) + 1 - control_yes;
    vector[J] rough = log(yes ./ no) - log(control_yes ./ control_no);
    vector[J] noise = inv(yes) + inv(no) + inv(control_yes) + inv(control_no);
  control: |
    vector[J] control;
  model: |
    control ~ normal(control_mean, control_sd);
    control_events ~ binomial_logit(control_n, control);
    events ~ binomial_logit(n, control + theta);
poisson_arms:
  data: |
    vector<lower=0>[J] exposure;
    array[J] int<lower=0> events;
    vector<lower=0>[J] control_exposure;
    array[J] int<lower=0> control_events;
    real control_mean;  // of the model's priors.control
    real<lower=0> control_sd;
  rough: |
    vector[J] treated = to_vector(events) + 0.5;
    vector[J] untreated = to_vector(control_events) + 0.5;
    vector[J] rough = log(treated ./ (exposure + 0.01 * mean(exposure)))
                      - log(untreated ./ (control_exposure + 0.01 * mean(exposure)));
    vector[J] noise = inv(treated) + inv(untreated);
  control: |
    vector[J] control;
  model: |
    control ~ normal(control_mean, control_sd);
    control_events ~ poisson(control_exposure .* exp(control));
    events ~ poisson(exposure .* exp(control + theta));
