"""Seeded random plans, from ordinary to awkward, for the validation scripts and the tests."""

import numpy as np

SIZES = {"small": (1, 8), "usual": (8, 40), "large": (200, 5000), "mixed": (1, 3000)}


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def spread_prior(rng, unit):
    power = int(rng.choice([1, 2], p=[0.7, 0.3]))
    scale = float(log_uniform(rng, 0.1, 3) * unit) ** power
    shape = float(log_uniform(rng, 0.5, 4))
    choices = [
        {"dist": "half_normal", "scale": scale},
        {"dist": "half_normal", "scale": scale},
        {"dist": "half_cauchy", "scale": scale},
        {"dist": "half_student_t", "df": 2 * shape, "scale": scale},
        {"dist": "exponential", "rate": 1 / scale},
        {"dist": "uniform", "lower": float(rng.choice([0, 0.2])) * scale, "upper": 2 * scale},
        {"dist": "lognormal", "meanlog": float(np.log(scale)), "sdlog": shape / 3},
        {"dist": "gamma", "shape": shape, "rate": shape / scale},
        {"dist": "inverse_gamma", "shape": shape, "scale": scale},
        {"dist": "fixed", "value": scale},
    ]
    return {"tau" if power == 1 else "tau_squared": choices[rng.integers(len(choices))]}


def location_prior(rng, unit, widest):
    centre, sd = float(rng.normal() * unit / 2), float(log_uniform(rng, 0.7, widest) * unit)
    if rng.random() < 0.15:
        return {"dist": "student_t", "df": int(rng.choice([3, 7])), "location": centre, "scale": sd}
    return {"dist": "normal", "mean": centre, "sd": sd}


def random_rows(rng, endpoint, unit):
    count = int(rng.choice([2, 3, 4, 5, 6, 8]))
    size = np.round(log_uniform(rng, *SIZES[rng.choice(list(SIZES))], count))
    x = rng.normal(size=count).round(2)
    eta = rng.normal(-1, 1.2) + log_uniform(rng, 0.05, 1.5) * rng.normal(size=count) + 0.3 * x
    eta[0] += rng.choice([0, 0, 3, -6, 6])
    if endpoint == "normal":
        size = 2 * unit / np.sqrt(size)
        outcome = rng.normal(eta * unit, size)
    elif endpoint == "binomial":
        outcome = rng.binomial(size.astype(int), 1 / (1 + np.exp(-eta)))
    else:
        outcome = rng.poisson(size * np.exp(eta))
    reference = rng.uniform(0.1, 0.4, count).round(2) * unit
    columns = {"y": outcome, "size": size, "x": x, "reference": reference}
    return [
        {"basket": f"B{j + 1}", "group": "ab"[j % 2]} | {k: v[j].item() for k, v in columns.items()}
        for j in range(count)
    ]


def random_plan(seed):
    """From seed 1,000 on, with control arms, ratios or survival times."""
    rng = np.random.default_rng(seed)
    plan = plain_plan(rng, seed)
    return plan if seed < 1000 else on_a_log_scale(rng, plan)


def on_a_log_scale(rng, plan):
    kind, data, model = plan["endpoint"]["type"], plan["data"], plan["models"]["primary"]
    rows, threshold = data["rows"], float(log_uniform(rng, 0.5, 2))
    if kind == "normal" and not 1e-3 < max(abs(row["y"]) for row in rows) < 30:
        return on_a_log_scale(rng, plain_plan(rng, plan["computation"]["seed"]))
    if kind == "normal":
        plan["endpoint"]["scale"] = "ratio"
        for row in rows:
            row["y"] = float(np.exp(row["y"]))
    elif rng.random() < (0.6 if kind == "poisson" else 0.2):
        plan["endpoint"]["type"] = "time_to_event"
        data["columns"] = {"basket": "basket", "events": "y", "time": "size"}
        threshold /= plan["decision"]["threshold"]
    else:
        model.pop("reference", None)
        sd = float(rng.choice([0.3, 2, 2, 10, 10, 100]))
        model["priors"]["control"] = {"dist": "normal", "mean": -1, "sd": sd}
        rate, size = rng.normal(-1.5, 1), "control_n" if kind == "binomial" else "control_exposure"
        for row in rows:
            row[size] = int(np.ceil(row["size"] * rng.choice([0.3, 1, 1, 1, 20])))
            odds = np.exp(rate + 0.5 * rng.normal())
            count = rng.binomial(row[size], odds / (1 + odds))
            row["control_events"] = int(
                count if kind == "binomial" else rng.poisson(row[size] * odds)
            )
    plan["decision"]["threshold"] = threshold
    return plan


def plain_plan(rng, seed):
    endpoint = str(rng.choice(["binomial", "normal", "poisson"], p=[0.5, 0.3, 0.2]))
    unit = float(rng.choice([1, 1, 1e-5, 1e4])) if endpoint == "normal" else 1.0
    rows = random_rows(rng, endpoint, unit)
    structures = {"exchangeable": 0.62, "exnex": 0.26, "pooled": 0.08, "independent": 0.04}
    structure = str(rng.choice(list(structures), p=list(structures.values())))
    priors, holdout = {}, {"keep": []}
    model = {"structure": structure, "priors": priors}
    if structure != "independent":
        priors["mu"] = location_prior(rng, unit, widest=rng.choice([4, 4, 4, 100]))
        if rng.random() < 0.15:
            model["covariates"] = {"x": {"prior": location_prior(rng, unit, widest=2)}}
            holdout["keep"].append("x")
    if structure in ("exchangeable", "exnex"):
        priors |= spread_prior(rng, unit)
        if rng.random() < 0.1:
            model["effects"] = {"dist": "student_t", "df": int(rng.choice([3, 4, 10]))}
    if structure in ("exnex", "independent"):
        sd = float(rng.uniform(1.5, 4) * unit)
        priors["nonexchangeable"] = {"dist": "normal", "mean": -unit, "sd": sd}
    if structure == "exnex":
        model["exchangeable_weight"] = float(rng.choice([0.5, 0.8, 0.95]))
    if rng.random() < 0.25:
        model["reference"] = "reference"
        holdout["keep"].append("reference")
    if len(rows) > 3 and rng.random() < 0.15:
        holdout |= {"scheme": "groups", "by": "group"}
    own = [row["y"] if endpoint == "normal" else row["y"] / row["size"] for row in rows]
    threshold = float(np.median(own))  # among the baskets, so that some decisions are close
    if endpoint != "normal":
        threshold = float(np.clip(threshold, 0.02, 0.98 if endpoint == "binomial" else None))
    roles = {"normal": ("estimate", "se"), "binomial": ("events", "n")}
    outcome, size = roles.get(endpoint, ("events", "exposure"))
    return {
        "endpoint": {"type": endpoint},
        "data": {"rows": rows, "columns": {"basket": "basket", outcome: "y", size: "size"}},
        "models": {"primary": model},
        "holdout": holdout,
        "decision": {
            "threshold": threshold,
            "probability": float(rng.choice([0.5, 0.8, 0.95])),
            "better": str(rng.choice(["higher", "lower"], p=[0.8, 0.2])),
        },
        "computation": {"seed": seed},
    }
