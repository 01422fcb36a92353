"""How the other baskets' estimates and decisions move when a fold is dropped."""

import math
from collections.abc import Iterator

from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.partitions import Group
from loboo_stan.model.variants import Variant
from loboo_stan.records.posterior import FullFit
from loboo_stan.records.sensitivity import Influence
from loboo_stan.results.decisions import decided
from loboo_stan.results.summaries import Interval


def influence(
    variant: Variant, group: Group, fold: Posterior, full: FullFit
) -> Iterator[Influence]:
    found, known = decided(variant, fold), fold.fold.training.known
    for index, row in enumerate(known.rows.tolist()):
        after = Interval.of(found.thetas[index], 0.5)
        after, before = (
            after.as_outcome(fold.model.endpoint, known.offset[index]),
            full.effects[row],
        )
        median, error = float(after.values[1]), float(after.errors[1])
        decision = found.decisions[index] if found.decisions else None
        changed = decision is not None and decision.met != full.decisions[row].met
        mcse = {"median": error, "change": math.hypot(error, before.mcse["median"])}
        label = variant.labels[row]
        yield Influence(group.name, label, median, median - before.median, decision, changed, mcse)
