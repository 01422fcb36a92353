// alpha is sampled as level = alpha + share * effect, a weighted mean of the two arms that the data
// leave uncorrelated with the effect. That is a shift, and needs no Jacobian.
vector<offset=head(alpha_mean, J) + share .* own, multiplier=head(alpha_sd, J) .* sqrt(1 - share)>[J] level;
vector<offset=tail(alpha_mean, H), multiplier=tail(alpha_sd, H)>[H] alpha_new;
