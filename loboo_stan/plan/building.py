"""From nested mappings to sections, led by the schema's types, collecting every mistake.

Pydantic's own validation stops short in two ways: it cannot tell which scalars are labels, and it
returns nothing of a plan with a mistake, so the rules across keys could not report in the same go.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NoReturn, Union, get_args, get_origin

from loboo_stan import limits
from loboo_stan.plan import scalars
from loboo_stan.plan.data import Cell, Choice, Constant
from loboo_stan.plan.mistakes import KeyPath, Mistake, listed, nearest, quoted, suggestion
from loboo_stan.plan.scalars import WrongValueError
from loboo_stan.plan.section import Prose, Section, Verbatim

_SCALARS: dict[type, Callable[[Any], Any]] = {
    float: scalars.to_float,
    int: scalars.to_int,
    bool: scalars.to_bool,
    str: scalars.to_text,
}
_BOUNDS: dict[str, tuple[Callable[[Any, Any], bool], str]] = {
    "gt": (operator.gt, "above {:,}"),
    "ge": (operator.ge, "at least {:,}"),
    "lt": (operator.lt, "below {:,}"),
    "le": (operator.le, "at most {:,}"),
    "min_length": (operator.ge, "at least {:,}"),
    "max_length": (operator.le, "at most {:,}"),
}


class AlreadyReportedError(Exception):
    """A rule reached a value that is itself a mistake, so the rule has nothing to add."""


class _Refused:
    """Stands in for a refused value. Any use of it ends the rule that tried."""

    def _end_rule(self, *_: object) -> NoReturn:
        raise AlreadyReportedError

    __getattr__ = __getitem__ = __contains__ = __iter__ = __len__ = __bool__ = _end_rule
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __str__ = _end_rule
    __add__ = __radd__ = __float__ = _end_rule
    __float__ = _end_rule


REFUSED: Any = _Refused()


@dataclass(frozen=True)
class _Form:
    """One of the types that a key may take."""

    kind: Any
    arguments: tuple[Any, ...]
    bounds: dict[str, float]

    @property
    def is_section(self) -> bool:
        return isinstance(self.kind, type) and issubclass(self.kind, Section)


Forms = tuple[_Form, ...]


def _forms(annotation: Any, metadata: Sequence[Any] = ()) -> Forms:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is Cell or annotation is Constant:
        return (_Form(Cell, (), {}),)
    if annotation is Choice or annotation is Verbatim or annotation is Prose:
        return (_Form(annotation, (), {}),)
    if origin is Annotated:
        return _forms(arguments[0], [rule for info in arguments[1:] for rule in info.metadata])
    if origin in (Union, UnionType):
        return tuple(form for member in arguments for form in _forms(member))
    bounds = {key: getattr(rule, key) for rule in metadata for key in _BOUNDS if hasattr(rule, key)}
    if origin in (list, dict):
        arguments = _forms(arguments[-1])
    return (_Form(origin or annotation, arguments, bounds),)


@cache
def _keys(section: type[Section]) -> dict[str, Forms]:
    return {key: _forms(f.annotation, f.metadata) for key, f in section.model_fields.items()}


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1


def _layout(form: _Form) -> str:
    if form.kind is list:
        return "a list, as [a, b]"
    if form.kind is dict:
        return "a mapping, as {name: value}"
    if form.is_section:
        keys = _keys(form.kind)
        return f"a mapping, as {{{'dist' if 'dist' in keys else next(iter(keys))}: ...}}"
    return "a single value"


def _check_bounds(form: _Form, amount: float, found: str, wanted: str) -> None:
    if not all(_BOUNDS[key][0](amount, bound) for key, bound in form.bounds.items()):
        allowed = " and ".join(_BOUNDS[key][1].format(b) for key, b in form.bounds.items())
        in_percent = form.bounds.get("le", form.bounds.get("lt", 2)) <= 1 < amount <= 100
        hint = ": a proportion, not a percentage" if in_percent else ""
        raise WrongValueError(found, f"{wanted} {allowed}{hint}.")


def _stray_key_remedy(key: str, known: Mapping[str, Forms], given: Mapping[Any, Any]) -> str:
    if "reason" in known and "reason" in given and scalars.is_null(given.get(key)):
        return "If this is part of the reason, put quotes around all of it: a comma has ended it."
    if key.isdigit():
        return "If this is the end of a number, write the number with a point and no comma."
    if ":" in key or "=" in key:
        return "Write `key: value`, with a space after the colon."
    within = [name for name, (f, *_) in known.items() if f.is_section and key in _keys(f.kind)]
    if len(within) == 1 and not nearest(key, known):
        return f"Put it under `{within[0]}`."
    return suggestion(key, known)


@dataclass
class Builder:
    mistakes: list[Mistake] = field(default_factory=list)

    def section(self, kind: type[Section], given: Mapping[Any, Any], path: KeyPath) -> Any:
        """A section in which each refused value is REFUSED."""
        keys, fields = _keys(kind), kind.model_fields
        values: dict[str, Any] = {}
        for key, value in islice(given.items(), limits.FAULTS_SHOWN + len(keys)):
            if key not in keys:
                remedy = _stray_key_remedy(str(key), keys, given)
                self._note((*path, str(key)), "is not a key here.", remedy)
                if meant := nearest(str(key), keys):
                    values.setdefault(meant, REFUSED)
            elif value is REFUSED:
                values[key] = value
            elif fields[key].is_required() or not self._is_empty_block(value, keys[key]):
                values[key] = self._value(value, keys[key], (*path, key))
        for key in keys:
            if key not in values and fields[key].is_required():
                self._note(
                    (*path, key),
                    "is missing.",
                    f"Add it. {fields[key].description or self._choices(keys[key])}".strip(),
                )
                values[key] = REFUSED
        return kind.model_construct(**values)

    @staticmethod
    def _choices(forms: Forms) -> str:
        return f"Choose from {listed(forms[0].arguments)}." if forms[0].kind is Literal else ""

    @staticmethod
    def _is_empty_block(value: object, forms: Forms) -> bool:
        """A heading whose lines are all commented out means the same as no heading."""
        return scalars.is_null(value) and (forms[0].is_section or forms[0].kind in (list, dict))

    def _note(self, path: KeyPath, problem: str, remedy: str) -> None:
        if len(self.mistakes) <= limits.FAULTS_SHOWN:
            self.mistakes.append(Mistake(path, problem, remedy))

    def _value(self, value: Any, forms: Forms, path: KeyPath) -> Any:
        if len(self.mistakes) > limits.FAULTS_SHOWN:
            return REFUSED
        if forms[-1].kind is NoneType and scalars.is_null(value):
            return None
        try:
            if isinstance(value, Mapping):
                return self._mapping(value, forms, path)
            if _is_list(value):
                return self._list(value, forms, path)
            return self._scalar(value, forms)
        except WrongValueError as error:
            self._note(path, *error.args)
            return REFUSED

    @staticmethod
    def _wrong_layout(found: str, forms: Forms) -> WrongValueError:
        layouts = dict.fromkeys(_layout(form) for form in forms if form.kind is not NoneType)
        return WrongValueError(f"is {found}.", f"Give {' or '.join(layouts)}.")

    def _mapping(self, given: Mapping[Any, Any], forms: Forms, path: KeyPath) -> Any:
        if sections := [form.kind for form in forms if form.is_section]:
            return self.section(self._choose(sections, given), given, path)
        form = next((form for form in forms if form.kind is dict), None)
        if form is None:
            raise self._wrong_layout("a mapping", forms)
        _check_bounds(form, len(given), f"has {len(given):,} entries.", "Give")
        names = [scalars.to_text(key) for key in given]
        if len(set(names)) < len(names) or any(len(name) > limits.LABEL_LENGTH for name in names):
            remedy = f"Use distinct names of at most {limits.LABEL_LENGTH} characters."
            raise WrongValueError("has a name that is too long, or two that are alike.", remedy)
        entries = zip(names, given.values(), strict=True)
        return {name: self._value(item, form.arguments, (*path, name)) for name, item in entries}

    @staticmethod
    def _choose(sections: list[type[Section]], given: Mapping[Any, Any]) -> type[Section]:
        """Priors are told apart by `dist`, and other sections by their keys."""
        if len(sections) == 1 or "dist" not in _keys(sections[0]):
            return max(sections, key=lambda kind: len(_keys(kind).keys() & given.keys()))
        by_dist = {_keys(kind)["dist"][0].arguments[0]: kind for kind in sections}
        dist = given.get("dist")
        if not isinstance(dist, str):
            raise WrongValueError("names no `dist`.", f"Choose from {listed(by_dist)}.")
        if dist not in by_dist:
            problem = f"dist {quoted(dist)} is not a prior for this parameter."
            raise WrongValueError(problem, suggestion(dist, by_dist))
        return by_dist[dist]

    def _list(self, given: Sequence[Any], forms: Forms, path: KeyPath) -> list[Any]:
        form = next((form for form in forms if form.kind is list), None)
        if form is None:
            raise self._wrong_layout("a list", forms)
        _check_bounds(form, len(given), f"has {len(given):,} entries.", "Give")
        return [self._value(item, form.arguments, (*path, i)) for i, item in enumerate(given)]

    def _scalar(self, value: Any, forms: Forms) -> Any:
        if forms[0].kind is Cell:
            return scalars.to_cell(value)
        if forms[0].kind is Choice:
            return scalars.to_choice(value)
        if forms[0].kind is Verbatim:
            return scalars.to_verbatim(value)
        if forms[0].kind is Prose:
            return scalars.to_prose(value)
        fitting = [form for form in forms if form.kind is Literal or form.kind in _SCALARS]
        empty = value is None or (isinstance(value, str) and not value)
        if empty or not fitting:
            raise self._wrong_layout("empty" if empty else quoted(value), forms)
        # Where a number or a column may stand, the schema lists the number first.
        form = fitting[0] if scalars.is_number(value) else fitting[-1]
        if form.kind is Literal:
            if str(value) not in form.arguments:
                problem = f"{quoted(value)} is not one of the choices."
                raise WrongValueError(problem, suggestion(str(value), form.arguments))
            return str(value)
        result = _SCALARS[form.kind](value)
        _check_bounds(form, result, f"{quoted(value)} is out of range.", "It must be")
        return result
