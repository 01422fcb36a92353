int FIXED = 1, UNIFORM = 2, HALF_NORMAL = 3, HALF_CAUCHY = 4, HALF_STUDENT_T = 5;
int EXPONENTIAL = 6, LOGNORMAL = 7, GAMMA = 8, INVERSE_GAMMA = 9;

// A fixed tau is held between bounds that differ in the tenth digit.
vector[2] tau_bounds = [0, positive_infinity()]';
if (tau_family == UNIFORM) tau_bounds = tau_parameters;
if (tau_family == FIXED) tau_bounds = tau_parameters[1] * [1, 1 + 1e-9]';
tau_bounds = tau_bounds .^ inv(tau_power) + [0, 1e-60]';

int pooled = tau_family == FIXED && tau_parameters[1] == 0;  // every theta is then its centre
int exnex = min(exchangeable_weight) < 1;
int E = J * !pooled, M = J * exnex, F = J * full_output;  // lengths of what a model may not need
