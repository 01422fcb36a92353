"""The commands that come before any fit."""

import json
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from loboo_stan import plan as plans
from loboo_stan.bundle.writing import Destination, write_new_file
from loboo_stan.cli.output import console, say
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan import examples
from loboo_stan.plan.program_template import write_program_template

if TYPE_CHECKING:
    from loboo_stan.plan.lock import LockStatus


def init(options: Namespace) -> None:
    if options.program and options.example is not None:
        remedy = (
            "Give one of the two. The examples nested_classes and exnex_components have programs."
        )
        raise InputError(Fault("`--program` does not go with `--example`.", remedy))
    if options.example == "list":
        say(*examples.example_names())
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
    from loboo_stan.plan.columns import analysed_names, data_of
    from loboo_stan.plan.endpoint import endpoint_of
    from loboo_stan.plan.programs import file_of, programs_of
    from loboo_stan.workflows import planning

    checked = planning.check(plans.load_plan(options.config))
    plan = checked.plan
    if checked.data is not None:
        from loboo_stan.report.sections import data
        from loboo_stan.report.terminal import print_blocks

        print_blocks(data.blocks(checked.data, endpoint_of(plan)), console())
        say("", "The plan and its data are valid.")
    elif checked.design is not None:
        outcome = analysed_names(plan)[1]
        say(
            f"The plan is valid, and so is its design of {len(checked.design.labels)} baskets.",
            f"The table has no outcomes under {outcome!r}: it serves `simulate`, but not `run`.",
        )
    elif path := data_of(plan).path:
        say(f"The plan is valid. The data ({path}) are not all there, and were not checked.")
    else:
        say("The plan is valid. It names no data.")
    say(f"Models: {', '.join(plan.models)}. Engine: {plan.computation.engine}.")
    for name, model in programs_of(plan).items():
        say(f"The program of {name!r}, {file_of(model)}, is valid Stan and fits the plan.")
    _say_lock(checked.lock)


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
    _say_lock(written.lock)
    if written.lock.state != "unlocked":
        say(
            f"Lock file: {lock_path(config)}",
            "Quote the hash in the protocol. The lock alone cannot prove when it was made, or that "
            "nobody had seen the outcomes.",
        )


def _say_lock(lock: "LockStatus") -> None:
    say(f"Plan: {lock.state}. Hash: {lock.hash}")
    if lock.warning:
        say(lock.warning)
    for number, entry in enumerate(lock.history[1:], 1):
        say(f"Amendment {number}, {entry.time}: {entry.reason}")
        say(*(f"  {change}" for change in entry.changes))
