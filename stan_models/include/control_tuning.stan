// Tuning: each control arm's rough posterior, and so each rough effect and its precision.
vector[J + H] alone = tail(rough, J + H), alpha_sd = inv_sqrt(tail(precision, J + H) + control_sd ^ -2);
vector[J + H] alpha_mean = alone + (control_mean - alone) .* square(alpha_sd / control_sd);
vector[J] share = 1 - inv(1 + head(precision, J) .* square(head(alpha_sd, J)));
vector[J] own = head(rough, J) - head(alpha_mean, J), information = head(precision, J) .* (1 - share);
