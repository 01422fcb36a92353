"""What the manual names exists, and what exists is in the manual."""

import re
import shlex
import tomllib

import pytest

import loboo_stan
from loboo_stan.cli.arguments import parser
from tests.docs.pages import FENCE, PAGES, ROOT, text_of


def anchors(path):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", path.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_resolves(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCE.sub("", text_of(page))):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in text_of("README.md")] == []


def test_every_command_shown_has_real_options():
    whole = "\n".join(map(text_of, PAGES))
    shown = re.findall(r"(?:^|`)loboo-stan ([^`\n]+)", whole, re.MULTILINE)
    with_arguments = [shlex.split(re.sub(r"[][]", "", line), comments=True) for line in shown]
    handlers = {parser().parse_args(words).handler for words in with_arguments if words[1:]}
    assert {"running.run", "reviewing.verify", "installing.setup"} <= handlers


def test_the_api_page_names_everything_public():
    named = set(re.findall(r"\w+", text_of("docs/api.md")))
    kinds = (loboo_stan.Result, loboo_stan.SimulationResult)
    public = [*loboo_stan.__all__, *(name for kind in kinds for name in vars(kind))]
    assert [name for name in public if not name.startswith("_") and name not in named] == []


def test_the_architecture_page_has_the_enforced_order():
    settings = tomllib.loads(text_of("pyproject.toml"))
    _main, *layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    table = text_of("docs/architecture.md").split("| Package |")[1].split("\n\n")[0]
    rows = [re.findall(r"\w+", row.split("|")[1]) for row in table.splitlines()[2:]]
    assert rows == [layer.split(" | ") for layer in reversed(layers)]


def test_the_changelog_has_this_release():
    assert f"\n## {loboo_stan.__version__} " in text_of("CHANGELOG.md")
