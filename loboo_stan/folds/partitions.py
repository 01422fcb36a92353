"""Which baskets are held out together. Only labels and grouping columns are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from loboo_stan.folds.seeds import derive_seed
from loboo_stan.plan import Plan


@dataclass(frozen=True)
class Group:
    name: str
    rows: tuple[int, ...]
    folder: str


Partition = tuple[Group, ...]


@dataclass(frozen=True)
class Partitions:
    """Every partition that a plan asks for."""

    headline: Partition
    held_out: Partition
    """The headline, unless that is K-fold, which is shown beside leaving one basket out."""
    kfold: tuple[Partition, ...]

    def groups(self) -> list[Group]:
        """Each set of rows once, under the first name that it has."""
        distinct: dict[tuple[int, ...], Group] = {}
        for partition in (self.headline, self.held_out, *self.kfold):
            for group in partition:
                distinct.setdefault(group.rows, group)
        return list(distinct.values())


def partitions(
    plan: Plan, labels: Sequence[str], categories: Mapping[str, Sequence[str]]
) -> Partitions:
    holdout = plan.holdout
    single = _numbered({label: [row] for row, label in enumerate(labels)}, "")
    request = holdout if holdout.scheme == "kfold" else plan.checks.kfold
    kfold: tuple[Partition, ...] = ()
    if request is not None and request.folds is not None:
        repeats = range(request.repeats if isinstance(request.folds, int) else 1)
        kfold = tuple(_kfold(request.folds, labels, plan.computation.seed, r + 1) for r in repeats)
    if holdout.scheme == "kfold":
        return Partitions(kfold[0], single, kfold)
    if holdout.by is None:
        return Partitions(single, single, kfold)
    members: dict[str, list[int]] = {}
    for row, name in enumerate(categories[holdout.by]):
        members.setdefault(name, []).append(row)
    groups = _numbered(members, "group-")
    return Partitions(groups, groups, kfold)


def _kfold(
    folds: int | list[list[str]], labels: Sequence[str], seed: int, repeat: int
) -> Partition:
    if isinstance(folds, int):  # a hash, unlike a library's shuffle, will order them alike for ever
        shuffled = sorted(labels, key=lambda label: derive_seed(seed, "kfold", repeat, label))
        folds = [shuffled[k::folds] for k in range(folds)]
    row_of = {label: row for row, label in enumerate(labels)}
    members = {f"fold {k + 1}": sorted(row_of[b] for b in fold) for k, fold in enumerate(folds)}
    return _numbered(members, f"kfold-{repeat}-")


def _numbered(members: Mapping[str, list[int]], prefix: str) -> Partition:
    width = max(2, len(str(len(members))))
    return tuple(
        Group(name, tuple(rows), f"{prefix}{number:0{width}}")
        for number, (name, rows) in enumerate(members.items(), start=1)
    )
