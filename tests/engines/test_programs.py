"""The Stan programs, and the folders that they run in."""

import re
import tempfile

import pytest

from loboo_stan.toolchain.sources import program_names, program_sources
from tests.results import trials


@pytest.mark.parametrize("name", program_names())
def test_a_program_is_at_most_150_lines_of_code_with_its_includes(name):
    text = b"\n".join(program_sources(name).values()).decode()
    code = re.sub(r"//[^\n]*|/\*.*?\*/", "", text, flags=re.DOTALL)
    lines = [line for line in code.splitlines() if line.strip() and "#include" not in line]
    assert len(lines) <= 150
    assert max(map(len, lines)) <= 110


def test_a_temporary_folder_with_a_comma_changes_nothing(tmp_path, monkeypatch):
    def fitted():
        return trials.primary(
            "binomial", [(8, 19), (2, 10)], None, "stan", computation=trials.SHORT
        )

    usual, folder = fitted(), tmp_path / "Doe, Jane"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert fitted() == usual
    assert {fit.fitted_by for fit in usual.diagnostics} == {"stan"}
