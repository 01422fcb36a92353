"""Are a program's stated Monte Carlo errors right? The exchangeable model as a plain program, over
many seeds, against the built-in one by quadrature.

    python scripts/program_agreement.py [SEEDS]

z is the difference in stated errors. With 16 batches its sd should be near 1.07.
"""

import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import loboo_stan
from loboo_stan.numerics.estimates import UNKNOWN_ERROR
from loboo_stan.plan.program_template import write_program_template

TRIALS = {
    "vemurafenib": [(8, 19), (0, 10), (1, 26), (1, 8), (6, 14), (2, 7)],
    "one apart": [(12, 20), (2, 20), (3, 20), (1, 20), (2, 20)],
}
BUILT_IN = {
    "structure": "exchangeable",
    "priors": {
        "mu": {"dist": "normal", "mean": -1, "sd": 2},
        "tau": {"dist": "half_normal", "scale": 1},
    },
}


def programs() -> dict[str, str]:
    """The one that `init --program` writes, and the same with its new effects only drawn."""
    with tempfile.TemporaryDirectory() as folder:
        text = write_program_template("binomial", Path(folder, "plain.yaml"))[1].read_text()
    drawn = re.sub(r"  vector\[H\] theta_new_(mean|sd).*\n", "", text)
    drawn = drawn.replace("theta_new_mean, theta_new_sd", "rep_vector(mu, H), tau")
    return {"integrated": text, "drawn": drawn}


def fitted(trial: list[tuple[int, int]], model: dict[str, Any], **computation: Any) -> Any:
    rows = [["basket", "events", "n"], *([f"B{j}", *row] for j, row in enumerate(trial))]
    plan = {
        "endpoint": {"type": "binomial"},
        "data": {"rows": rows},
        "models": {"primary": model},
        "decision": {"threshold": 0.15, "probability": 0.9, "better": "higher"},
        "computation": computation,
    }
    return loboo_stan.run(plan, jobs=1).results.models["primary"]


def pairs(ours: Any, exact: Any) -> Iterator[tuple[str, Any, Any, str]]:
    """Each kind of number, with the two records that hold one and its field."""
    for a, b in zip(ours.baskets, exact.baskets, strict=True):
        yield "log score", a, b, "log_score"
        yield "smaller tail", a, b, "p_lower" if b.p_lower < b.p_upper else "p_upper"
        yield from (("predictive mean and sd", a, b, field) for field in ("mean", "sd"))
        yield from (("borrowed", a, b, field) for field in ("borrowed", "borrowed_moment"))
    yield from (("elpd, lppd, p_loo", ours, exact, f) for f in ("elpd", "lppd", "p_loo"))
    own, other = ours.full_fit, exact.full_fit
    for a, b in zip(own.decisions, other.decisions, strict=True):
        yield "decision", a, b, "probability"
    shared = ours.program.parameters
    summaries = [*own.effects, own.new_effect, shared["mu"], shared["tau"]]
    for a, b in zip(
        summaries, [*other.effects, other.new_effect, other.mu, other.tau], strict=True
    ):
        yield from (("posterior mean and sd", a, b, field) for field in ("mean", "sd"))
        yield from (("posterior quantile", a, b, field) for field in ("lower", "median", "upper"))


def main(seeds: int) -> None:
    constants = {"mu_mean": -1, "mu_sd": 2, "tau_scale": 1}
    for form, text in programs().items():
        model = {"program": "plain.stan", "sources": {"plain.stan": text}, "constants": constants}
        z, marked, failed = defaultdict(list), defaultdict(int), 0
        for trial in TRIALS.values():
            exact = fitted(trial, BUILT_IN, engine="quadrature")
            for seed in range(seeds):
                try:
                    ours = fitted(trial, model, seed=seed)
                except loboo_stan.UntrustedResultError:
                    failed += 1
                    continue
                marked["unlike the full fit"] += len(ours.program.unlike_full_fit)
                for kind, a, b, field in pairs(ours, exact):
                    value, truth = getattr(a, field), getattr(b, field)
                    if value is None or truth is None or a.mcse[field] == UNKNOWN_ERROR:
                        marked[kind] += truth is not None
                    else:
                        z[kind].append((value - truth) / np.hypot(a.mcse[field], b.mcse[field]))
        print(f"{form}: {failed} runs failed; marked or left out: {dict(marked)}")
        for kind, found in (z | {"all": [v for each in z.values() for v in each]}).items():
            size = np.abs(found)
            print(
                f"  {kind:24} {len(found):6} values, mean z {np.mean(found):5.2f}, sd "
                f"{np.std(found):.2f}, {np.mean(size > 3):.1%} beyond 3, largest {size.max():.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
