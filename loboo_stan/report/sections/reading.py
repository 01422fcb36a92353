"""How to read the checks, and what they cannot show."""

from collections.abc import Iterator

from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.schema import Plan
from loboo_stan.report.document import Block, Bullets, Paragraph

NO_VERDICT = "The checks describe how well the model predicts. None is a pass-or-fail test."


def guide(plan: Plan) -> Iterator[Block]:
    items = [
        "The log score rewards a prediction for being both close and sharp. Higher is better. It "
        "means little alone, and serves to compare models on the same data.",
        "Folds share data, so they are not independent tests, and no correction for multiplicity "
        "is made.",
        "A surprising basket is a finding to explain. It is not a reason to drop the basket.",
    ]
    if plan.holdout.method == "exact":
        items[:0] = [
            "The interval says what the other baskets led one to expect. Even under a correct "
            "model some baskets fall outside, so their number is set beside the number expected.",
            "The predictive p-value says how unusual the outcome was under that prediction. A "
            "small one means that the basket was surprising, given the others and the priors.",
            "Several surprises in one direction matter more than one.",
        ]
    yield Paragraph(f"{NO_VERDICT} No verdict on a model is given.")
    yield Bullets(items)


def limits(plan: Plan) -> Iterator[Block]:
    yield Paragraph(
        "An unsurprising result does not show that the model is right, or that the baskets are "
        "exchangeable. A wide prior on τ makes everything unsurprising, and few baskets say little "
        "about τ. A flaw common to all baskets goes unseen, and a basket singled out for being "
        f"unusual is not a random new one. {endpoint_of(plan).wording.size_caveat}".strip()
    )
