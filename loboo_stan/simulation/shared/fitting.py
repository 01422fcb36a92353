"""Each trial goes to a shared grid on which it passes its own error check, or is fitted alone."""

import numpy as np

from loboo_stan.fits.quadrature.conjugate import is_conjugate
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.findings import FIELDS, Findings
from loboo_stan.simulation.shared.conjugate import by_tau_rows
from loboo_stan.simulation.shared.lattice import information, own_effects
from loboo_stan.simulation.shared.posteriors import by_lattice
from loboo_stan.simulation.single import fit_singly
from loboo_stan.simulation.trials import Trials

TOLERANCE = 5e-4
"""The largest estimated error of any probability or log score of a trial on a shared grid."""
FEWEST_SHARING = 6
FEWEST_AFTER_REFUSAL = 40
"""A grid that is too large, or serves no trial, costs about as much as this many single fits."""
FINEST = 2
BAND = 8.0
"""Trials whose information differs by more than this factor need grids of different steps."""


def fit_together(design: Design, model: str, trials: Trials) -> tuple[Findings, int]:
    """Also returns how many trials had to be fitted alone."""
    variant, table = design.variants[model], np.zeros(trials.outcome.shape, FIELDS)
    order = np.argsort(own_effects(variant, trials.outcome).mean(axis=1), kind="stable")
    sharpness = np.log(information(variant, trials.outcome[order]).sum(axis=1))
    band = np.floor((sharpness - sharpness.min()) / np.log(BAND))
    waiting = [(order[band == each], 1) for each in np.unique(band)]
    alone: list[int] = []
    while waiting:
        rows, finer = waiting.pop()
        some, fewest = trials.take(rows), FEWEST_SHARING
        try:
            with np.errstate(all="ignore"):  # whatever is not a number fails the check below
                if is_conjugate(variant.hierarchy):
                    found = by_tau_rows(design, variant, some)
                else:
                    found = by_lattice(design, variant, some, finer)
                passed = (found.error < TOLERANCE).all(axis=1)
                table[rows[passed]] = found.table(design)[passed]
            if finer == FINEST and not passed.any():
                fewest = FEWEST_AFTER_REFUSAL
            left, finer = rows[~passed], FINEST
        except UnresolvedError:
            left, fewest = rows, FEWEST_AFTER_REFUSAL
        # Trials that lie closer together need a smaller grid.
        for part in np.array_split(left, 2 if 2 * len(left) > len(rows) else 1):
            if len(np.unique(trials.outcome[part], axis=0)) < fewest:
                alone += part.tolist()
            else:
                waiting.append((part, finer))
    singly = fit_singly(design, model, trials.take(np.array(alone, dtype=int)), "quadrature")
    table[alone] = singly.table
    return Findings(table, {alone[k]: p for k, p in singly.problems.items()}), len(alone)
