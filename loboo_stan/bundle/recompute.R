# Works out the held-out table and the decisions from data.csv, and prints them beside the reported
# ones in baskets.csv. It needs only base R, and writes nothing. In the bundle's folder:
#
#     Rscript recompute.R           by its own sums, for each model without covariates
#     Rscript recompute.R FOLDER    from the draws of plain CmdStan runs: README.md has the steps
#
# Either way gives a basket's effect theta as values with weights, from which all else follows.

# ---- The plan: compare it with config.yaml. Text in place of a number names a column. ----------

plan <- NULL

# ---- The data and the likelihood ---------------------------------------------------------------

read_table <- function(path) {  # text may have a ' in front, to keep spreadsheets from running it
  cells <- read.csv(path, colClasses = "character", na.strings = NULL, encoding = "UTF-8",
                    header = FALSE)
  cells[] <- lapply(cells, sub, pattern = "^'", replacement = "")
  setNames(cells[-1, ], unlist(cells[1, ]))
}
data <- read_table("data.csv")  # the label, the outcome, the size, and other columns
y <- as.numeric(data[[2]])
size <- as.numeric(data[[3]])   # patients, exposure, standard error or events
J <- length(y)
by_basket <- function(x) rep_len(as.numeric(if (is.character(x)) data[[x]] else x), J)

# Of an outcome, given eta = link(reference) + theta. `own` and `se` only serve to place the grid.
#if binomial
endpoint <- list(
  link = qlogis, own = qlogis((y + 0.5) / (size + 1)),
  se = sqrt(1 / (y + 0.5) + 1 / (size - y + 0.5)),
  mean = function(n, eta) n * plogis(eta),
  log_density = function(y, n, eta) dbinom(y, n, plogis(eta), log = TRUE),
  cdf = function(y, n, eta, ...) pbinom(y, n, plogis(eta), ...))
#end
#if poisson
endpoint <- list(
  link = log, own = log((y + 0.5) / ifelse(size > 0, size, 1)), se = 1 / sqrt(y + 0.5),
  mean = function(t, eta) t * exp(pmin(eta, 500)),
  log_density = function(y, t, eta) dpois(y, endpoint$mean(t, eta), log = TRUE),
  cdf = function(y, t, eta, ...) ppois(y, endpoint$mean(t, eta), ...))
#end
#if normal
endpoint <- list(
  link = identity, own = y, se = size,
  mean = function(se, eta) eta,
  log_density = function(y, se, eta) dnorm(y, eta, se, log = TRUE),
  cdf = function(y, se, eta, ...) pnorm(y, eta, se, ...))
#end
#if ratio
endpoint$link <- log  # thresholds and references are ratios; y and its checks are their logs
#end
#if time_to_event
# y is the time at risk until the last event. With none, the first is known only to come later.
hazard <- function(eta) exp(pmin(pmax(eta, -300), 300))
endpoint <- list(
  link = function(median) log(log(2) / median), own = log((size + 0.5) / ifelse(y > 0, y, 1)),
  se = 1 / sqrt(size + 0.5),
  mean = function(d, eta) max(d, 1) / hazard(eta),
  log_density = function(y, d, eta) {
    if (d > 0) dgamma(y, d, hazard(eta), log = TRUE) else -y * hazard(eta)
  },
  cdf = function(y, d, eta, ...) pgamma(y, max(d, 1), hazard(eta), ...))
#end
counts <- plan$endpoint %in% c("binomial", "poisson")

baseline <- function(model) {
  if (is.null(model$reference)) rep(0, J) else endpoint$link(by_basket(model$reference))
}

#if one_arm
# A function f of eta, or one that gives a log, at each of basket j's effects theta.
given <- function(model, j, theta, f, in_logs = FALSE) f(baseline(model)[j] + theta)
#end
#if control_arm
# eta = alpha + theta, where alpha is the control arm's value on the link scale.
control_y <- as.numeric(data[[4]])
control_size <- as.numeric(data[[5]])
treated_se <- endpoint$se
#end
#if binomial_arms
endpoint$link <- log
endpoint$own <- endpoint$own - qlogis((control_y + 0.5) / (control_size + 1))
endpoint$se <- sqrt(treated_se^2 + 1 / (control_y + 0.5) + 1 / (control_size - control_y + 0.5))
#end
#if poisson_arms
endpoint$own <- endpoint$own - log((control_y + 0.5) / ifelse(control_size > 0, control_size, 1))
endpoint$se <- sqrt(treated_se^2 + 1 / (control_y + 0.5))
#end
#if control_arm

# Evenly spaced values of alpha, weighted by its posterior from the control arm alone.
control_arm <- function(model, j) {
  prior <- model$priors$control
  log_weight <- function(alpha) pmax(dnorm(alpha, prior$mean, prior$sd, log = TRUE) +
                                       endpoint$log_density(control_y[j], control_size[j], alpha), -1e15)
  alpha <- prior$mean + c(-1, 1) * (30 + 20 * prior$sd)
  for (narrowing in 1:3) {
    alpha <- seq(min(alpha), max(alpha), length.out = 4001)
    logs <- log_weight(alpha)
    alpha <- range(alpha[logs > max(logs) - 150]) + c(-1, 1) * diff(alpha[1:2])
  }
  step <- min(0.5, 0.7 * treated_se[j], diff(alpha) / 80)
  alpha <- seq(alpha[1], alpha[2], length.out = min(4001, diff(alpha) / step + 1))
  list(alpha = alpha, weight = proportions(exp(log_weight(alpha) - max(logs))))
}

# A function f of eta, or one that gives a log, averaged over alpha at each of basket j's effects
# theta. They are in ascending order, and where they are many, most are interpolated.
given <- function(model, j, theta, f, in_logs = FALSE) {
  control <- control_arm(model, j)
  knots <- unique(theta[round(seq(1, length(theta), length.out = max(200, length(theta) / 40)))])
  values <- matrix(f(outer(control$alpha, knots, "+")), ncol = length(knots))
  logs <- pmax(log(drop(control$weight %*% if (in_logs) exp(values) else values)), -1e4)
  logs <- splinefun(knots, logs, "monoH.FC")(theta)
  if (in_logs) logs else exp(logs)
}
#end

log_likelihood <- function(model, j, theta) {
  given(model, j, theta, function(eta) endpoint$log_density(y[j], size[j], eta), in_logs = TRUE)
}

# ---- From a basket's effect, as list(theta, weight), to what is reported -----------------------

#if looks
# The outcomes that looks allow, in stage-wise order, with the orders of patients that give each.
allowed <- function(course) {
  paths <- 1  # by responders so far, of baskets that go on
  low <- high <- NULL
  last <- list(size = course$size, at_most = course$size, at_least = Inf)
  for (look in c(course$looks, list(last))) {
    while (length(paths) <= look$size) paths <- c(paths, 0) + c(0, paths)
    reached <- data.frame(y = 0:look$size, n = look$size, paths)[paths > 0, ]
    low <- rbind(low, reached[reached$y <= look$at_most, ])
    high <- rbind(reached[reached$y >= look$at_least, ], high)
    paths[0:look$size <= look$at_most | 0:look$size >= look$at_least] <- 0
  }
  rbind(low, high)
}

with_looks <- function(j, eta, average) {
  ends <- allowed(plan$stopping[[j]])
  log_p <- plogis(eta, log.p = TRUE)
  log_q <- plogis(-eta, log.p = TRUE)
  chance <- with(ends, mapply(function(y, n, paths) {
    average(exp(log(paths) + y * log_p + (n - y) * log_q))
  }, y, n, paths))
  at <- 1 + colSums(outer(head(cumsum(chance), -1), (1 + c(-1, 1) * plan$interval) / 2, "<"))
  own <- which(ends$y == y[j] & ends$n == size[j])
  tails <- c(lower = sum(chance[1:own]), upper = sum(chance[own:length(chance)]))
  c(mean = sum(chance * ends$y), lower = ends$y[at[1]], lower_size = ends$n[at[1]],
    upper = ends$y[at[2]], upper_size = ends$n[at[2]],
    tail_probability = c(tails, two_sided = min(1, 2 * tails))[[plan$tail]],
    log_score = log(chance[own]))
}

#end
held_out_check <- function(model, j, effect) {
  average <- function(values) sum(effect$weight * values)
#if looks
  if (!is.null(plan$stopping[[j]]$size)) {
    return(with_looks(j, baseline(model)[j] + effect$theta, average))
  }
#end
  expected <- function(f) average(given(model, j, effect$theta, f))
  cdf <- function(at, ...) expected(function(eta) endpoint$cdf(at, size[j], eta, ...))
  end <- function(level) {  # the smallest outcome whose cumulative probability reaches the level
#if time_to_event
    if (size[j] == 0 && level < 0.5) return(0)
#end
    unit <- if (plan$endpoint == "normal") size[j] else mean(y) / 100
    ends <- if (counts) c(-1, 1) else range(y) + c(-1, 1) * unit
    for (doubling in 1:50) {
      short <- c(cdf(ends[1]) >= level, cdf(ends[2]) < level)
      if (!any(short)) break
      ends <- ends + c(-1, 1) * short * diff(ends)
    }
    if (any(short)) return(c(-Inf, Inf)[short])
    for (halving in 1:80) {
      if (diff(ends) <= if (counts) 1 else 1e-6 * unit) break
      middle <- if (counts) floor(mean(ends)) else mean(ends)
      ends[1 + (cdf(middle) >= level)] <- middle
    }
    ends[2]
  }
  tails <- c(lower = cdf(y[j]), upper = cdf(y[j] - counts, lower.tail = FALSE))
#if time_to_event
  if (size[j] == 0) tails["lower"] <- 1  # no time at risk is too short to have had no event
#end
  c(mean = expected(function(eta) endpoint$mean(size[j], eta)),
    lower = end((1 - plan$interval) / 2), upper = end((1 + plan$interval) / 2),
    tail_probability = c(tails, two_sided = min(1, 2 * tails))[[plan$tail]],
    log_score = log(average(exp(log_likelihood(model, j, effect$theta)))))
}

decision <- function(model, j, effect) {
  if (is.null(plan$decision$threshold)) return(NULL)
  bound <- endpoint$link(by_basket(plan$decision$threshold)[j]) - baseline(model)[j]
  cumulative <- cumsum(effect$weight) - effect$weight / 2  # theta is in ascending order
  below <- approx(effect$theta, cumulative, bound, yleft = 0, yright = 1, ties = "ordered")$y
#if time_to_event
  below <- 1 - below  # the median falls as theta rises
#end
  c(decision_probability = if (plan$decision$better == "higher") 1 - below else below)
}

is_met <- function(model, j, probability) {
  stopped <- c(plan$stopping[[j]]$stopped, "no")[1]
  if (stopped %in% c("futility", "efficacy")) return(stopped == "efficacy")
  if (is.null(model$cut_off)) y[j] >= plan$decision$responders[j] else probability > model$cut_off
}

# ---- By sums over grids of theta, mu and tau ---------------------------------------------------

# Cells that are narrow near the baskets' estimates and the priors' centres, and widen further out.
effect_grid <- function(model, cells) {
  own <- endpoint$own - baseline(model)
  precision <- endpoint$se^-2
  some <- order(own)[unique(round(seq(1, J, length.out = 15)))]
  priors <- lapply(Filter(length, c(model$priors["mu"], unique(own_priors(model)))), location_scale)
  centre <- c(own[some], weighted.mean(own, precision), sapply(priors, `[[`, "location"))
  width <- c(endpoint$se[some], sum(precision)^-0.5, sapply(priors, `[[`, "scale"))
  share <- c(rep(2 / length(some), length(some)), rep(1, 1 + length(priors)))
  reach <- 1e4 * (max(width) + diff(range(centre)))
  far <- asinh(reach / min(width))
  x <- sort(centre + outer(width, sinh(seq(-far, far, by = 0.05))))
  x <- x[abs(x - mean(centre)) < reach]
  position <- colSums(share * asinh(outer(-centre, x, "+") / width))
  at <- splinefun(position, x, "monoH.FC", ties = mean)
  steps <- function(k) at(min(position) + diff(range(position)) * k / cells)
  list(theta = steps(1:cells - 0.5), edges = c(-Inf, steps(2:cells - 1), Inf), reach = reach)
}

location_scale <- function(prior) {  # a normal is a Student-t with infinite degrees of freedom
  if (prior$dist == "normal") list(location = prior$mean, scale = prior$sd, df = Inf) else prior
}

own_priors <- function(model) {  # each basket's nonexchangeable prior, which constants may set
  own <- model$priors$nonexchangeable
  one <- function(mean, sd) list(dist = "normal", mean = mean, sd = sd)
  if (length(own)) Map(one, by_basket(own$mean), by_basket(own$sd))
}

# The probability of each cell (rows) about each location (columns), precise in both tails.
in_cells <- function(grid, location, scale, df) {
  z <- outer(grid$edges, location, "-") / scale
  above <- z >= 0
  pmax(diff(above) + diff(pt(-abs(z), df) * (1 - 2 * above)), 0)
}
prior_in_cells <- function(grid, prior) {
  with(location_scale(prior), drop(in_cells(grid, location, scale, df)))
}

# Values of tau with their prior weights: Gauss-Legendre in log tau, and one value for each end.
tau_grid <- function(model, reach, fineness, more_taus) {
  power <- if (is.null(model$priors[["tau_squared"]])) 1 else 2
  p <- model$priors[[c("tau", "tau_squared")[power]]]
  if (is.null(p)) return(list(tau = 0, weight = 1))
  if (p$dist == "fixed") return(list(tau = p$value^(1 / power), weight = 1))
  half_t <- function(df) list(d = function(x) 2 * dt(x / p$scale, df) / p$scale,
                              above = function(x) 2 * pt(-x / p$scale, df))
  usual <- function(d, cdf, ...) list(d = function(x) d(x, ...),
                                      above = function(x) cdf(x, ..., lower.tail = FALSE))
  prior <- switch(p$dist,
    half_normal = half_t(Inf), half_cauchy = half_t(1), half_student_t = half_t(p$df),
    uniform = usual(dunif, punif, p$lower, p$upper), exponential = usual(dexp, pexp, p$rate),
    lognormal = usual(dlnorm, plnorm, p$meanlog, p$sdlog),
    gamma = usual(dgamma, pgamma, p$shape, p$rate),
    inverse_gamma = list(d = function(x) dgamma(1 / x, p$shape, p$scale) / x^2,
                         above = function(x) pgamma(1 / x, p$shape, p$scale)))
  density <- function(log_tau) prior$d(exp(power * log_tau)) * exp(power * log_tau)
  trial <- seq(-150, 150, by = 0.01)
  ends <- if (p$dist == "uniform") log(c(p$lower, p$upper)) / power else
    range(trial[density(trial) > 10^(-50 * fineness)]) + c(-0.01, 0.01)
  # Below these limits tau acts as 0, and above them as infinity.
  ends[1] <- max(ends[1], min(log(min(endpoint$se) / (100 * fineness)), ends[2] - 5))
  limit <- max(log(reach * fineness / 10), ends[1] + 10)
  largest <- if (ends[2] > limit) 1e100 else exp(ends[2])
  ends[2] <- min(ends[2], limit)
  n <- ceiling(max(20, diff(ends) * (1.5 + sqrt(J) / 2)) * fineness * more_taus)
  jacobi <- diag(0, n)
  jacobi[cbind(2:n, 2:n - 1)] <- (2:n - 1) / sqrt(4 * (2:n - 1)^2 - 1)
  rule <- eigen(jacobi, symmetric = TRUE)  # Golub and Welsch (1969)
  log_tau <- mean(ends) + diff(ends) / 2 * rule$values
  weight <- rule$vectors[1, ]^2 * density(log_tau)
  above <- prior$above(exp(power * ends))
  list(tau = c(0, exp(log_tau), largest),
       weight = c(1 - above[1], weight / sum(weight) * (above[1] - above[2]), above[2]))
}

# Divides each cell's weight among its parts, along the slope of the log weights.
subdivided <- function(weight, parts) {
  logs <- log(pmax(weight, 1e-320))
  slope <- pmin(pmax(c(0, diff(logs, lag = 2) / 2, 0), -20), 20)
  shares <- exp(outer((1:parts - 0.5) / parts - 0.5, slope))
  c(t(t(shares) * weight / colSums(shares)))
}

by_sums <- function(model, fineness, more_taus) {
  fine <- effect_grid(model, 10000 * fineness)
  taus <- tau_grid(model, fine$reach, fineness, more_taus)
  parts <- if (all(taus$tau == 0)) 1 else 25  # unless pooled, mu and theta need a matrix of cells
  grid <- effect_grid(model, 10000 * fineness / parts)
  likelihood <- function(j) exp(log_likelihood(model, j, fine$theta))
  log_lik <- sapply(1:J, log_likelihood, model = model, theta = grid$theta)
  lik <- exp(log_lik)

  # A basket is exchangeable with probability w, and otherwise has the nonexchangeable prior.
  w <- by_basket(switch(model$structure, exnex = model$exchangeable_weight, independent = 0, 1))
  alone <- if (all(w == 1)) matrix(0, 1, J) else sapply(own_priors(model), prior_in_cells, grid = fine)
  lik_alone <- sapply(1:J, function(j) (1 - w[j]) * sum(alone[, j] * likelihood(j)))

  # One column for each fit: without each basket, without none, and without each fold of the plan.
  folds <- lapply(model$folds, function(fold) as.integer(fold$rows))
  hidden <- unique(c(as.list(1:J), list(NULL), folds))
  training <- sapply(hidden, function(rows) !1:J %in% rows)
  new_theta <- matrix(0, length(grid$theta), length(hidden))
  peak <- rep(-Inf, length(hidden))  # each column is kept divided by exp(peak)
  underflows <- rep(FALSE, length(hidden))
  in_logs <- parts == 1 && all(w == 1)
  if (any(w > 0)) for (k in which(taus$weight > 0)) {
    tau <- taus$tau[k]
    df <- if (is.null(model$effects$df)) Inf else model$effects$df
    given_mu <- if (tau > 0) in_cells(grid, grid$theta, tau, df)  # p(theta | mu, tau)
    marginal <- if (tau > 0) crossprod(given_mu, lik) else lik    # p(y_j | mu, tau)
    log_marginal <- pmax(if (in_logs) log_lik else log(t(w * t(marginal) + lik_alone)), -1e15)
    log_prior <- pmax(log(taus$weight[k]) + log(prior_in_cells(grid, model$priors$mu)), -1e15)
    log_posterior <- log_prior + log_marginal %*% training
    new_peak <- pmax(peak, apply(log_posterior, 2, max))
    top <- max.col(t(log_posterior), "first")
    tiny <- rowSums(log_marginal[top, ] * t(training) < -650) > 0 & !in_logs
    underflows <- ifelse(new_peak > peak, tiny | log_prior[top] < -650, underflows)
    posterior <- exp(sweep(log_posterior, 2, new_peak))
    new_theta <- sweep(new_theta, 2, exp(peak - new_peak), "*") +
      if (tau > 0) given_mu %*% posterior else posterior
    peak <- new_peak
  }

  predicted <- function(j, column) {
    shared <- if (w[j] > 0) subdivided(proportions(new_theta[, column]), parts) else 0
    w[j] * shared + (1 - w[j]) * alone[, j]
  }
  effect <- function(weight) list(theta = fine$theta, weight = proportions(weight))
  lapply(1:J, function(j) {
    # Baskets that conflict by a factor near 1e-250 are beyond the range of these sums.
    with_own <- predicted(j, j) * likelihood(j)
    fold <- Position(function(rows) j %in% rows, hidden, right = TRUE)
    if (sum(with_own) < 1e-250 || any(underflows[c(j, J + 1, fold)])) return(NULL)
    c(held_out_check(model, j, effect(predicted(j, fold))), decision(model, j, effect(with_own)))
  })
}

# The numerical error is taken as the change from grids of half the size.
summed <- function(model, more_taus = 1) {
  both <- function(fine, coarse) if (length(fine) && length(coarse)) cbind(fine, abs(fine - coarse))
  found <- Map(both, by_sums(model, 2, more_taus), by_sums(model, 1, more_taus))
  # Data that push tau far into its prior's tail leave it a narrow posterior.
  rough <- any(unlist(lapply(found, function(basket) basket["log_score", 2])) > 0.01)
  if (rough && more_taus == 1) summed(model, 5) else found
}

# ---- From CmdStan's draws ----------------------------------------------------------------------

read_draws <- function(folder, fit) {
  files <- list.files(file.path(folder, fit), "^draws.*[.]csv$", full.names = TRUE)
  draws <- do.call(rbind, lapply(files, read.csv, comment.char = "#"))
  if (any(draws$divergent__ > 0)) cat(fit, "has", sum(draws$divergent__), "divergent draws.\n")
  draws
}

# The numerical error is the standard error from ten batches of consecutive draws.
sampled <- function(model, folder) {
  estimate <- function(rule, j, theta) {
    if (is.null(theta)) return(NULL)
    on <- function(x) rule(model, j, list(theta = sort(x), weight = rep(1 / length(x), length(x))))
    batches <- do.call(cbind, lapply(split(theta, cut(seq_along(theta), 10)), on))
    if (length(batches)) cbind(on(theta), apply(batches, 1, sd) / sqrt(10))
  }
  full <- read_draws(folder, model$full_fit)
  found <- vector("list", J)
  for (fold in model$folds) {
    draws <- read_draws(folder, fold$fit)
    for (h in seq_along(fold$rows)) {
      j <- fold$rows[h]
      found[j] <- list(rbind(estimate(held_out_check, j, draws[[paste0("effect_new.", h)]]),
                             estimate(decision, j, full[[paste0("effect.", j)]])))
    }
  }
  found
}

# ---- Beside the reported numbers ---------------------------------------------------------------

show <- function(model, found, reported) {
  by_psis <- plan$method == "psis" && plan$scheme == "leave_one_basket_out"
  if (by_psis) cat("The plan reports only log scores, and most by PSIS, which is approximate.\n")
  line <- function(...) cat(sprintf("    %-22s %12s %12s %11s %9s\n", ...))
  line("", "R", "reported", "difference", "R's error")
  for (j in 1:J) {
    missing <- if (is.null(found[[j]])) " was not worked out: no draws, or sums that underflow."
    cat("  ", encodeString(data[[1]][j], quote = '"'), missing, "\n", sep = "")
    for (name in rownames(found[[j]])) {
      here <- found[[j]][name, ]
      columns <- c(name, if (name == "log_score" && by_psis) c("psis_refit", "psis_psis"))
      there <- na.omit(as.numeric(unlist(reported[j, intersect(columns, names(reported))])))[1]
      if (name == "mean" && is.na(there)) next  # it may not exist, which no finite sum can tell
      line(name, sprintf("%.6g", here[1]), sprintf("%.6g", there), sprintf("%.2g", here[1] - there),
           sprintf("%.2g", here[2]))
    }
    if (!is.null(plan$decision) && !is.null(found[[j]])) {
      met <- is_met(model, j, found[[j]][match("decision_probability", rownames(found[[j]])), 1])
      line("decision_met", met, reported$decision_met[j], "", "")
    }
  }
}

folder <- commandArgs(trailingOnly = TRUE)[1]
if (!is.na(folder) && !dir.exists(file.path(folder, "fits"))) stop("There is no fits/ in ", folder)
reported <- read_table("baskets.csv")  # J rows for each model in turn
for (m in seq_along(plan$models)) {
  model <- plan$models[[m]]
  cat("\nModel ", encodeString(model$name, quote = '"'), ": ", sep = "")
  if (model$structure == "program") {
    cat("it is the analyst's own Stan program, which this script leaves out. See README.md.\n")
  } else if (!is.na(folder) && model$structure != "independent") {
    cat("from draws. R's error is a Monte Carlo standard error. It understates the error of\n",
        "a tail or log score that few draws reach, and of a mean that rare draws rule.\n", sep = "")
    show(model, sampled(model, folder), reported[(m - 1) * J + 1:J, ])
  } else if (length(model$covariates)) {
    cat("it has covariates, so it needs CmdStan's draws. README.md has the steps.\n")
  } else {
    cat("by sums. R's error is the change from grids of half the size: a guide, not a bound.\n")
    show(model, summed(model), reported[(m - 1) * J + 1:J, ])
  }
}
if (!is.null(plan$stopping)) {
  cat("\nNot checked: each basket's stop and its bounds as counts, which this script's opening takes\n",
      "from the report. Compare a rule by count with config.yaml.\n", sep = "")
}
if (!is.null(plan$interim_look)) {
  cat("Not checked: what the rules say at this look, and the predictive probabilities.\n")
}
cat("\nThe reported numbers have errors of their own, in the _mcse columns of baskets.csv.\n",
    "A count's end can be one off, where its cumulative probability is very near the level.\n",
    "An interval's end of Inf is beyond this script's reach; the report's 1e100 means unbounded.\n",
    sep = "")
