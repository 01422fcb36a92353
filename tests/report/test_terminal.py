import subprocess
import sys
from functools import partial

import pytest
from rich.cells import cell_len

from loboo_stan.report.terminal import print_results
from tests.report.analyses import EXAMPLES, PLANS, bundle_of
from tests.report.documents import printed


def output_of(name):
    bundle = bundle_of(name)
    return printed(partial(print_results, bundle.plan, bundle.baskets), bundle.results)


@pytest.mark.parametrize("name", [*PLANS, *EXAMPLES])
def test_piped_output_fits_80_columns_and_cuts_nothing(name):
    output = output_of(name)
    assert max(map(cell_len, output.splitlines())) <= 80
    assert "…" not in output
    assert "\x1b" not in output


def test_the_finding_comes_first_and_then_the_tables():
    lines = [" ".join(line.split()) for line in output_of("worked_example").splitlines()]
    assert lines[0].startswith("No basket fell outside")
    assert "D 2.20 0.12 -2.32 to 2.55 0.094 either inside" in lines
    assert len(lines) <= 45
    assert output_of("no power").startswith("The check had no power")
    assert output_of("surprising").startswith('"E" had more responders')


def test_extras_are_printed_when_asked_for():
    output = output_of("model_comparison")
    for title in ("K-fold elpd", "Stacking", "exchangeable part of EXNEX", "Decisions under each"):
        assert title in output
    assert "Joint scores" in output_of("kfold")
    assert "under other priors" in output_of("tipping")
    assert "PSIS log scores" in output_of("psis")
    assert "has no totals" in output_of("failing")


def test_printing_loads_no_plotting_or_word_library():
    heavy = "{'matplotlib', 'docx', 'pandas'} & set(sys.modules)"
    code = f"import sys, loboo_stan.report.terminal; print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
