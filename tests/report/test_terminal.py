import subprocess
import sys

import pytest
from rich.cells import cell_len

from loboo_stan.report.terminal import print_results
from tests.report.analyses import EXAMPLES, PLANS, bundle_of
from tests.report.documents import printed


def output_of(name):
    return printed(print_results, bundle_of(name).results)


@pytest.mark.parametrize("name", [*PLANS, *EXAMPLES])
def test_piped_output_fits_80_columns_and_cuts_nothing(name):
    output = output_of(name)
    assert max(map(cell_len, output.splitlines())) <= 80
    assert "…" not in output
    assert "\x1b" not in output


def test_a_plain_plan_prints_the_held_out_table_and_little_else():
    lines = output_of("worked_example").splitlines()
    assert lines[0] == "Held-out predictions"
    assert " ".join(lines[6].split()) == "D 2.20 0.12 -2.32 to 2.55 0.094 -2.54 inside"
    assert len(lines) <= 16
    assert len(output_of("stan").splitlines()) <= 26


def test_extras_are_printed_when_asked_for():
    output = output_of("model_comparison")
    for title in ("by approach", "K-fold elpd", "Comparison of", "P(EX)", "Decisions under each"):
        assert title in output
    assert "Joint scores" in output_of("kfold")
    assert "Where a decision tips" in output_of("tipping")
    assert output_of("psis").startswith("PSIS log scores")
    assert "has no totals" in output_of("failing")


def test_printing_loads_no_plotting_or_word_library():
    heavy = "{'matplotlib', 'docx', 'pandas'} & set(sys.modules)"
    code = f"import sys, loboo_stan.report.terminal; print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
