"""What the other baskets lend a basket: its held-out effect is the prior that they give it."""

from dataclasses import replace

from loboo_stan.endpoints.conjugate_priors import Conjugate
from loboo_stan.engines.posterior import Posterior
from loboo_stan.numerics.estimates import Estimate, errors, value_of
from loboo_stan.predictions.sample_size import SampleSize, sample_size
from loboo_stan.records.held_out import BasketCheck


def with_borrowed(
    check: BasketCheck, fold: Posterior, index: int, conjugate: Conjugate
) -> BasketCheck:
    basket = fold.fold.held_out.take([index])
    worth = SampleSize(Estimate(0.0), Estimate(0.0))
    if basket.weight[0] > 0:
        worth = sample_size(fold, basket, conjugate)
    return replace(
        check,
        borrowed=value_of(worth.elir),
        borrowed_moment=value_of(worth.moment),
        mcse=check.mcse | errors(borrowed=worth.elir, borrowed_moment=worth.moment),
    )
