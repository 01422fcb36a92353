"""What a user's program declares, held against what the plan gives it. Nothing is compiled."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from loboo_stan.baskets import Baskets
from loboo_stan.baskets.protocol import with_constants
from loboo_stan.engines.program.fit_input import LARGEST_INT, as_given
from loboo_stan.engines.program.stored import EFFECTS, INTEGRATED
from loboo_stan.errors import Fault, InputError
from loboo_stan.folds.masking import Description
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan import PlanFile
from loboo_stan.plan.columns import masked_names, model_uses
from loboo_stan.plan.constants import listed_baskets
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import listed, nearest, quoted
from loboo_stan.plan.new_baskets import typed_new_baskets
from loboo_stan.plan.programs import CONTROL_PRIOR, NEW, file_of, programs_of
from loboo_stan.plan.scalars import NUMBER
from loboo_stan.toolchain.users_programs import Declared, declarations, fault_at

_COUNTS = {"J": 100_003, "H": 10_007}
"""They change from fit to fit, so lengths are worked out at values that no constant will have."""
_SHAPES = ("a single number", "a list", "a list of lists", "a list of lists of lists")


@dataclass(frozen=True)
class _Given:
    sizes: tuple[str | int, ...]
    values: Floats | None = None
    """If they are known yet."""
    levels: Sequence[str] = ()
    """Of text."""


def program_faults(plan_file: PlanFile, baskets: Baskets | None = None) -> list[Fault]:
    faults: list[Fault] = []
    for name in programs_of(plan_file.plan):
        try:
            faults += _Interface(plan_file, name, baskets).faults()
        except InputError as error:
            faults += error.faults
    return list(dict.fromkeys(faults))


class _Interface:
    def __init__(self, plan_file: PlanFile, name: str, baskets: Baskets | None) -> None:
        self.plan_file, self.name, self.baskets = plan_file, name, baskets
        self.model, self.endpoint = plan_file.plan.models[name], endpoint_of(plan_file.plan)
        self.constants = {k: np.array(v) for k, v in (self.model.constants or {}).items()}
        self.declared = declarations(self.model)
        self.inputs = {k: each for k, each in self.declared.items() if each.block == "inputs"}

    def faults(self) -> Iterator[Fault]:
        given = self._given()
        for name, declared in self.inputs.items():
            if name not in given and name not in EFFECTS:
                yield fault_at(self.model, name, *self._not_given(name, given))
            elif name in given and (found := self._unlike(name, declared, given[name])):
                yield fault_at(self.model, name, *found)
        if (outcome := self.endpoint.outcome_role) not in self.inputs:
            problem = f"the data block lacks `{outcome}`, the training baskets' outcomes."
            yield Fault(problem, "Declare it, with the length J.", file_of(self.model))
        for name in EFFECTS:
            if found := self._output(name):
                yield fault_at(self.model, name, *found)
        yield from self._constants()
        yield from self._new_baskets(given)

    def _given(self) -> dict[str, _Given]:
        plan, data, endpoint = self.plan_file.plan, self.baskets, self.endpoint
        none = np.zeros(len(labels := tuple(listed_baskets(plan))))
        known = Description.of(data or with_constants(plan, Baskets(labels, none, none)))
        columns: dict[str, tuple[Floats | None, Sequence[str]]] = {
            endpoint.size_role: (data.size if data else None, ()),
            **dict.fromkeys(endpoint.control_roles, (None, ())),
        }
        for name in (use.column for use in model_uses(plan, self.name)):
            columns[name] = None, ()
            if name in known.numbers or name in known.categories:
                values, levels = as_given(name, known, None)
                columns[name] = np.array(values), levels
        given = {name: _Given(()) for name in _COUNTS}
        given[endpoint.outcome_role] = _Given(("J",), data.outcome if data else None)
        if endpoint.control_roles:
            given |= dict.fromkeys(CONTROL_PRIOR, _Given(()))
        for name, column in columns.items():
            given |= {name: _Given(("J",), *column), name + NEW: _Given(("H",), *column)}
        return given | {name: _Given(each.shape, each) for name, each in self.constants.items()}

    def _not_given(self, name: str, given: Mapping[str, _Given]) -> tuple[str, str]:
        outcomes = {self.endpoint.outcome_role, *masked_names(self.plan_file.plan)}
        if name.endswith(NEW) and name.removesuffix(NEW) in outcomes:
            return (
                f"`{name}` would be a held-out outcome, which no program is given.",
                "Remove it. The program gives `theta_new`, and the outcome is set against that.",
            )
        remedy = (
            f"Add it to the `constants` of model {quoted(self.name)} or, if each basket has its "
            f"own, to `baskets` or holdout.keep. The plan gives {listed(given, 30)}."
        )
        meant = nearest(name, [each for each in given if each not in self.inputs])
        problem = f"the data block declares `{name}`, which the plan does not give."
        return problem, f"Did you mean `{meant}`? If not: {remedy}" if meant else remedy

    def _unlike(self, name: str, declared: Declared, given: _Given) -> tuple[str, str] | None:
        where = f"model {quoted(self.name)} gives"
        if declared.type not in ("int", "real"):
            return f"`{name}` is a {declared.type}, which a plan cannot give.", "Use real or int."
        if declared.dimensions != len(given.sizes) and 0 not in given.sizes:
            shape = f"has {declared.dimensions} dimension{'s' * (declared.dimensions != 1)}"
            length = f" of length {given.sizes[0]}" if given.sizes else ""
            problem = f"`{name}` {shape}, but {where} {_SHAPES[len(given.sizes)]}{length}."
            return problem, "Make the two agree."
        if not self._has_sizes(declared, given.sizes):
            stated, sizes = (", ".join(map(str, s)) for s in (declared.sizes, given.sizes))
            return (
                f"`{name}` has the size [{stated}], but {where} [{sizes}].",
                "Make the two agree.",
            )
        if given.levels and declared.type != "int":
            remedy = "Declare it as an array of int, or correct the values."
            return f"`{name}` is text, which comes as the codes 1, 2, and so on.", remedy
        values = np.zeros(0) if given.values is None else given.values.ravel()
        wrong = values[(values % 1 != 0) | (np.abs(values) > LARGEST_INT)]
        if declared.type == "int" and len(wrong):
            return f"`{name}` is an int, but {where} {wrong[0]:.15g}.", "Declare it as real."
        if declared.type != "int" and name in _COUNTS:
            return f"`{name}` is a number of baskets.", "Declare it as an int."
        return None

    def _has_sizes(self, declared: Declared, sizes: tuple[str | int, ...]) -> bool:
        """Sums and products of counts are worked out. Any other length is left to Stan."""
        whole = {k: int(v) for k, v in self.constants.items() if not v.ndim} | _COUNTS
        for stated, size in zip(declared.sizes, sizes, strict=False):
            text = re.sub(r"[A-Za-z]\w*", lambda name: str(whole.get(name[0], "?")), stated)
            if re.fullmatch(r"\d+( [-+*] \d+)*", text):
                terms = text.replace(" - ", " + -").split(" + ")
                length = sum(math.prod(map(int, term.split(" * "))) for term in terms)
                if length != (_COUNTS[size] if isinstance(size, str) else size):
                    return False
        return True

    def _output(self, name: str) -> tuple[str, str] | None:
        declared, count = self.declared.get(name), EFFECTS[name]
        remedy = f"Declare `vector[{count}] {name}` as a parameter or a generated quantity."
        if declared is None and name in INTEGRATED:
            if not self.declared.keys() & INTEGRATED:
                return None
            return f"`{name}` is missing.", f"Give both {' and '.join(INTEGRATED)}, or neither."
        if declared is None or declared.block == "inputs":
            baskets = "training" if count == "J" else "held-out"
            scale = f"whole value on the {self.endpoint.wording.link} scale"
            return f"the program does not give `{name}`, each {baskets} basket's {scale}.", remedy
        fits = (declared.type, declared.dimensions) == ("real", 1)
        if not (fits and self._has_sizes(declared, (count,))):
            return f"`{name}` is not {count} real numbers.", remedy
        return None

    def _new_baskets(self, given: Mapping[str, _Given]) -> Iterator[Fault]:
        """Whether a column is text or numbers, only the trial's own values tell."""
        plan = self.plan_file.plan
        columns = [use.column for use in model_uses(plan, self.name)]
        for label, stated in typed_new_baskets(plan).items():
            for name in (name for name in columns if given[name].values is not None):
                value, levels, found = str(stated[name]), given[name].levels, None
                declared = self.inputs.get(name + NEW)
                if alike := [k for k in levels if k != value and k.casefold() == value.casefold()]:
                    found = f"differs from {quoted(alike[0])} only in case.", "Write it in one way."
                elif not levels and not NUMBER.fullmatch(value):
                    found = (
                        f"{quoted(value)} is not a number.",
                        "Give one, as the other baskets do.",
                    )
                elif not levels and declared and declared.type == "int" and float(value) % 1:
                    found = f"{value} is not a whole number.", "The program takes an int."
                if found:
                    yield self.plan_file.fault(("new_baskets", label, name), *found)

    def _constants(self) -> Iterator[Fault]:
        outcomes = np.sort(self.baskets.outcome) if self.baskets else np.zeros(0)
        for name, values in self.constants.items():
            path = ("models", self.name, "constants", name)
            if name not in self.inputs:
                meant = nearest(name, [k for k in self.inputs if k not in self.constants])
                problem = f"the data block of {quoted(file_of(self.model))} does not declare it."
                remedy = f"Did you mean {quoted(meant)}?" if meant else "Declare or remove it."
                yield self.plan_file.fault(path, problem, remedy)
            elif len(set(outcomes)) > 3 and np.array_equal(np.sort(values, axis=None), outcomes):
                problem = "these are the baskets' outcomes, which a held-out fit must not see."
                yield self.plan_file.fault(path, problem, "Remove them.")
