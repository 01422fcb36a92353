"""One worksheet's rows, and the cells whose value is not in the file or not what is shown.

openpyxl's streaming API drops formulas, merges and hidden rows, and its other API takes several
times the time and memory, so this uses the parser that lies under both.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from loboo_stan.baskets.cells import Flaw, to_cell
from loboo_stan.baskets.formats import number_formats
from loboo_stan.baskets.formats.grid import Row

_FORMULA = "f"
_FLAWS_BY_TYPE = {
    _FORMULA: Flaw(
        "the cell holds a formula that was never calculated.",
        "Open the workbook in a spreadsheet program, recalculate it and save it.",
    ),
    "d": Flaw("the cell holds a date.", "Give it the format Text or General, and type it again."),
}
_MERGED = Flaw("the cell is merged with another.", "Unmerge them, and fill in each.")


class Sheet(WorkSheetParser):
    def __init__(self, worksheet: Any, *, awaits_calculation: bool) -> None:
        book = worksheet.parent
        super().__init__(
            worksheet._get_source(),
            worksheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        self._worksheet = worksheet
        # Libraries that cannot calculate write no result, or 0 and a request to recalculate.
        self._no_results = ("", "0") if awaits_calculation else ("",)
        self._formats: dict[int, str] = {}
        self._flaws: dict[int, dict[int, Flaw]] = defaultdict(dict)

    def parse_row(self, row: Any) -> tuple[int, list[dict[str, Any]]]:
        number, cells = super().parse_row(row)
        if next(row.iter(FORMULA_TAG), None) is not None:
            for element, cell in zip(row, cells, strict=True):
                result = element.findtext(VALUE_TAG)
                is_text = element.get("t") == "str" and result is not None
                uncalculated = not is_text and (result or "") in self._no_results
                if uncalculated and element.find(FORMULA_TAG) is not None:
                    cell.update(data_type=_FORMULA, value="=")
        return number, cells

    def rows(self) -> Iterator[Row]:
        with self.source:
            for number, cells in self.parse():
                filled = [cell for cell in cells if cell["value"] is not None]
                if not filled:
                    continue
                row = [""] * max(cell["column"] for cell in filled)
                for cell in filled:
                    row[cell["column"] - 1] = to_cell(cell["value"])
                    is_plain = cell["data_type"] in ("s", "n") and not cell["style_id"]
                    if not is_plain and (flaw := self._flaw(cell)):
                        self._flaws[cell["column"] - 1][number] = flaw
                yield number, row

    def _flaw(self, cell: dict[str, Any]) -> Flaw | None:
        if cell["data_type"] == "e":
            return Flaw(f"the cell holds the error {cell['value']!r:.20}.", "Correct it.")
        if (style := cell["style_id"]) not in self._formats:
            self._formats[style] = ReadOnlyCell(self._worksheet, **cell).number_format
        by_type = _FLAWS_BY_TYPE.get(cell["data_type"])
        return by_type or number_formats.flaw_of(self._formats[style], cell["value"])

    def flaws(self, index: int, lines: Sequence[int]) -> dict[int, Flaw]:
        """Of one column, by line. Merges are known once every row has been read."""
        found = dict(self._flaws[index])
        for merge in self.merged_cells.mergeCell if self.merged_cells else ():
            if merge.min_col <= index + 1 <= merge.max_col:
                first = merge.min_row + (index + 1 == merge.min_col)  # which holds the value
                covered = lines[bisect_left(lines, first) : bisect_right(lines, merge.max_row)]
                found |= dict.fromkeys(covered, _MERGED)
        return found

    def is_hidden(self, line: int) -> bool:
        return self.row_dimensions.get(str(line), {}).get("hidden") in ("1", "true")
