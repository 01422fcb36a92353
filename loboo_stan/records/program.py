"""What is recorded of a model only if it is the user's own Stan program."""

from dataclasses import dataclass

from loboo_stan.records.posterior import Summary


@dataclass(frozen=True)
class ProgramResults:
    integrated: bool
    """The program gives `theta_new_mean` and `theta_new_sd`, so a new effect is integrated out."""
    levels: dict[str, list[str]]
    """Of each text column that it reads, in the order of their codes from 1."""
    parameters: dict[str, Summary]
    """Its own variables in the full-data fit, by element."""
    fewest_draws: int
    """That must carry a score or a tail, for it to count as supported."""
    unsupported: dict[str, list[str]]
    """By basket, the fields of its held-out check that the draws cannot support."""
    unlike_full_fit: list[str]
    """Baskets whose held-out effect, once updated by their outcome, is not the full-data fit's."""
