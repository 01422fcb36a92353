"""The commands that come before any fit."""

import json
from argparse import Namespace
from pathlib import Path

from loboo_stan import plan as plans
from loboo_stan.bundle.writing import Destination, write_new_file
from loboo_stan.cli.output import console, say
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan import examples
from loboo_stan.plan.program_template import write_program_template


def init(options: Namespace) -> None:
    if options.program and options.example is not None:
        remedy = (
            "Give one of the two. The examples nested_classes and exnex_components have programs."
        )
        raise InputError(Fault("`--program` does not go with `--example`.", remedy))
    if options.example == "list":
        titles = examples.example_titles()
        say(*(f"{name:<{max(map(len, titles))}}  {title}" for name, title in titles.items()))
    elif options.example is not None:
        say(examples.write_example(options.example, Path(options.path or ".")))
    else:
        path = Path(options.path or ".")
        path = path / "config.yaml" if path.is_dir() or not path.suffix else path
        if options.program:
            say(*write_program_template(options.endpoint, path))
        else:
            say(write_new_file(path, plans.template(options.endpoint).encode()))


def schema(_options: Namespace) -> None:
    print(json.dumps(plans.json_schema(), indent=1))


def check(options: Namespace) -> None:
    from loboo_stan.workflows import planning

    checked = planning.check(plans.load_plan(options.config))
    checked.print_data(console())
    say(*checked.lines())


def plan(options: Namespace) -> None:
    from loboo_stan.plan.lock import lock_path
    from loboo_stan.workflows import planning

    config = Path(options.config)
    written = planning.write_plan(
        plans.load_plan(config),
        Destination.chosen(options.out, f"{config.stem}-plan"),
        lock=options.lock,
        amend=options.amend,
        simulation=options.simulation,
    )
    say(f"Analysis-plan text: {written.word}", f"and as Markdown:    {written.markdown}")
    if keys := written.changed_since_simulation:
        say(f"The simulation's figures may not hold: its plan differs in {', '.join(keys)}.")
    if written.how_to_adopt:
        say(written.how_to_adopt)
    say(*written.advice, *planning.lock_lines(written.lock))
    if written.lock.state != "unlocked":
        say(
            f"Lock file: {lock_path(config)}",
            "Quote the hash in the protocol. The lock alone cannot prove when it was made, or that "
            "nobody had seen the outcomes.",
        )
