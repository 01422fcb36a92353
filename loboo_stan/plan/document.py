"""YAML as mappings, lists and source text, with the line of every key."""

from dataclasses import dataclass, field
from typing import Any, NoReturn

import yaml

from loboo_stan import limits
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan.mistakes import KeyPath, dotted
from loboo_stan.plan.scalars import NUMBER, Unquoted

_BACKSLASH_REMEDY = "A path with backslashes needs single quotes, or none. "
_SYNTAX_REMEDY = (
    "Use plain spaces, not tabs or no-break spaces; close every bracket and quote; "
    "and put quotes around text that holds ': ' or starts with a symbol."
)


@dataclass
class Document:
    """No scalar is interpreted here: only the schema knows whether `010` is a label or a number."""

    name: str
    content: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    _values: int = 0

    def read(self, text: bytes) -> None:
        if len(text) > limits.PLAN_BYTES:
            problem = f"the plan is larger than the limit of {limits.PLAN_BYTES:,} bytes."
            self._stop(problem, "Name the YAML plan, and keep a large table in its own file.")
        try:
            self._screen(text)
            root = yaml.compose(text, Loader=yaml.CBaseLoader)
        except yaml.MarkedYAMLError as error:
            mark, start = error.problem_mark, error.context_mark
            context = f" ({error.context} from line {start.line + 1})" if start else ""
            problem = f"this is not valid YAML: {error.problem}{context}."
            escaped = "quoted scalar" in (error.context or "") and b"\\" in text
            remedy = f"{_BACKSLASH_REMEDY * escaped}{_SYNTAX_REMEDY}"
            self._stop(problem, remedy, mark.line + 1 if mark else None)
        except yaml.reader.ReaderError as error:
            line = text.count(b"\n", 0, error.position) + 1
            self._stop(f"this is not UTF-8 text: {error.reason}.", "Save the plan as UTF-8.", line)
        if not isinstance(root, yaml.MappingNode):
            self._stop(
                "this holds no plan.", "Start from the one that `loboo-stan init` writes.", 1
            )
        self.lines[()] = root.start_mark.line + 1
        self.content = self._convert(root, (), 0)

    def _stop(self, problem: str, remedy: str, line: int | None = None) -> NoReturn:
        raise InputError(Fault(problem, remedy, self.name, line))

    def _screen(self, text: bytes) -> None:
        """Refuse from the event stream what would exhaust the stack when composed."""
        depth = aliases = 0
        for event in yaml.parse(text, Loader=yaml.CBaseLoader):
            line = event.start_mark.line + 1 if event.start_mark else 1
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            self._check_depth(depth, line)
            if aliases > limits.PLAN_ALIASES:
                problem = f"there are more aliases than the limit of {limits.PLAN_ALIASES:,}."
                self._stop(problem, "Write the values out.", line)
            if getattr(event, "tag", None):
                remedy = "Remove it, or put quotes around text that starts with '!'."
                self._stop("a plan takes no YAML tags.", remedy, line)

    def _check_depth(self, depth: int, line: int) -> None:
        if depth > limits.PLAN_DEPTH:
            problem = f"the nesting is deeper than the limit of {limits.PLAN_DEPTH} levels."
            self._stop(problem, "Look for stray brackets, or an alias inside its own anchor.", line)

    def _convert(self, node: yaml.Node, path: KeyPath, depth: int) -> Any:
        line = node.start_mark.line + 1
        self._check_depth(depth, line)
        self._values += 1
        if self._values > limits.PLAN_VALUES:
            problem = f"the plan expands to more than the limit of {limits.PLAN_VALUES:,} values."
            self._stop(problem, "Use fewer aliases, and keep a large table in its own file.", line)
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else Unquoted(node.value)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path, depth)
        for index, item in enumerate(node.value):
            self.lines[*path, index] = item.start_mark.line + 1
        return [self._convert(item, (*path, i), depth + 1) for i, item in enumerate(node.value)]

    def _mapping(self, node: yaml.MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        content: dict[str, Any] = {}
        seen: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                self._stop("a key must be text.", "Remove the extra brackets.", line)
            here = (*path, key.value)
            if key.value in seen:
                problem = f"{dotted(here)}: is given twice, on lines {seen[key.value]} and {line}."
                self.faults.append(Fault(problem, "Keep one of them.", self.name, line))
            elif key.value == "<<" and not key.style:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        self._stop("'<<' merges mappings only.", "Name a mapping's anchor.", line)
                    own_lines = {(*path, name): number for name, number in seen.items()}
                    for name, merged in self._convert(source, path, depth + 1).items():
                        content.setdefault(name, merged)
                    self.lines |= own_lines
            else:
                self.lines[here] = line
                content[key.value] = self._convert(value, here, depth + 1)
            seen.setdefault(key.value, line)
        return content


class _Writer(yaml.CSafeDumper):
    """Quotes text such as `1e-3`, which YAML 1.1 leaves bare and a plan would read as a number."""


_Writer.add_implicit_resolver("tag:yaml.org,2002:float", NUMBER, list("+-.0123456789"))


def to_yaml(content: dict[str, Any]) -> bytes:
    return yaml.dump(content, Dumper=_Writer, sort_keys=False, allow_unicode=True, encoding="utf-8")
