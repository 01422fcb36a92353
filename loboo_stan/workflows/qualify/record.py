"""The dated record of a qualification, as JSON and for people."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from loboo_stan.bundle.checksums import with_checksums
from loboo_stan.bundle.contents import strict_json
from loboo_stan.bundle.provenance import Software
from loboo_stan.bundle.software import flat_software
from loboo_stan.report.columns import words
from loboo_stan.report.document import Block, Column, Document, Heading, Paragraph, Table
from loboo_stan.version import FORMAT

Value = float | str | None


@dataclass(frozen=True)
class Finding:
    case: str
    source: str
    engine: str
    quantity: str
    expected: Value
    observed: Value
    tolerance: float = 0

    @property
    def agrees(self) -> bool:
        if isinstance(self.expected, int | float) and isinstance(self.observed, int | float):
            return abs(self.observed - self.expected) <= self.tolerance
        return self.observed == self.expected

    def __str__(self) -> str:
        return (
            f"{self.case}, {self.engine}: {self.quantity} is {_shown(self.observed)}, where "
            f"{_shown(self.expected)} ± {self.tolerance:g} was expected."
        )


@dataclass(frozen=True)
class Qualification:
    started: str
    finished: str
    software: Software
    findings: tuple[Finding, ...]
    path: Path | None = None

    @property
    def ok(self) -> bool:
        return all(finding.agrees for finding in self.findings)

    @property
    def summary(self) -> str:
        agreeing = sum(finding.agrees for finding in self.findings)
        return f"{agreeing} of {len(self.findings)} observed values agree with those expected."

    def by_case(self) -> dict[str, list[Finding]]:
        cases: dict[str, list[Finding]] = {}
        for finding in self.findings:
            cases.setdefault(finding.case, []).append(finding)
        return cases


def record_files(record: Qualification) -> Iterator[tuple[str, bytes]]:
    from loboo_stan.report.formats import html

    content = {"format": FORMAT, "ok": record.ok} | vars(record)
    content["findings"] = [vars(f) | {"agrees": f.agrees} for f in record.findings]
    del content["path"]
    page = Document("Qualification of loboo_stan", f"Run at {record.started}.", [*_blocks(record)])
    files = {"qualification.json": strict_json(content), "qualification.html": html.render(page)}
    return with_checksums(files.items())


def _blocks(record: Qualification) -> Iterator[Block]:
    yield Heading("Summary")
    yield Paragraph(record.summary, warning=not record.ok)
    yield Paragraph(
        "This record shows how one installation computed these cases on this date. It is evidence "
        "for your own validation procedure, and does not by itself show compliance with any rule."
    )
    yield Heading("Expected against observed")
    for case, findings in record.by_case().items():
        columns = [
            words("Quantity", (f.quantity for f in findings)),
            words("Engine", (f.engine for f in findings)),
            Column("Expected", [_shown(f.expected) for f in findings]),
            Column("Observed", [_shown(f.observed) for f in findings]),
            Column("Tolerance", [_shown(f.tolerance) for f in findings]),
            words("Agrees", ("yes" if f.agrees else "NO" for f in findings)),
        ]
        yield Table(case, columns, [findings[0].source])
    yield Heading("Software")
    versions = flat_software(record.software)
    yield Table("Versions", [words("Item", versions), words("Version or hash", versions.values())])


def _shown(value: Value) -> str:
    return "missing" if value is None else value if isinstance(value, str) else f"{value:.6g}"
