"""The bundle's README.md, for a reviewer who has nothing else."""

import json
import shlex
from collections.abc import Mapping

from loboo_stan.bundle import layout
from loboo_stan.bundle.reading import Bundle
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.programs import archive_folder, file_of, programs_of
from loboo_stan.records.diagnostics import FitDiagnostics
from loboo_stan.toolchain.programs import FLAGS, USERS_FLAGS

_INTRODUCTION = """\
# A loboo_stan bundle

This holds one {kind} of a basket trial, made by loboo_stan {version} on {date}
(bundle format {format}). Each basket's outcomes were hidden in turn, and predicted from the rest.
Start with `report.html`, which opens in any browser with no network.

The plan was **{lock_state}**. Its hash, to compare with the one in the protocol, is

    {plan_hash}

A lock cannot prove when it was made, or that nobody had seen the outcomes.

| path | holds |
|---|---|
| `results.json`, `baskets.csv` | every reported number; one row a model and basket |
| `config.yaml`, `plan.json` | the plan as written; as run, with every default filled in |
| `config.lock.json` | the lock and its amendments, if the plan was locked |
| `data.csv` | the baskets as analysed{logs} |
| `fits/` | {fits} |
| `stan/` | the model in Stan: start with `{program}` |
| `provenance.json`, `requirements.txt` | times, hashes, overrides and software versions |

## Confirm the numbers

To install the software as it was, use Python {python}, `pip install -r requirements.txt`, and
the wheel or source of loboo_stan {version}. Then, in this folder:

    sha256sum -c SHA256SUMS    # has any file changed?
    loboo-stan verify .        # do the numbers follow from the plan, the data and the fits?
    loboo-stan reproduce .     # does a new run give the same numbers?

`verify` needs no compiler or network, and writes nothing. The digest that it prints is also that
of `sha256sum SHA256SUMS`: compare it with the one that was filed elsewhere, or pass that one as
`--digest DIGEST`. It exits with 0 if all is well, and with 1 if a check failed. It exits with 4 if
none failed but it could make some only partly, as when another release made the bundle; it names
them. A digest that matches vouches for those too, and the status is then 0.
"""

_LOGS = ", with each ratio as its log; so are the held-out checks in `baskets.csv`"
_FITS = {
    "analysis": "each fit's labelled input, its draws or nodes, and its diagnostics",
    "simulation": "what Stan found in each trial that it fitted, if any",
}

_USERS_PROGRAM = """
## Model {number} is the analyst's own program

Read it in `stan/{folder}/`. `verify` works its numbers out again from the stored draws, and runs
none of it. `reproduce` compiles and runs it only with `--trust-program`, and `recompute.R` leaves
it out. With `CMDSTAN` set to the folder of CmdStan {cmdstan}, these repeat one of its fits on a copy:

    (own=$(mktemp -d) && cp -R stan/{folder}/. {fit}/*.json "$own" && cd "$own" && cp {file} again.stan &&
     make -C "$CMDSTAN" STANCFLAGS=--include-paths="$own" CXXFLAGS_PROGRAM={flags} "$own/again" &&
     ./again {arguments} && echo "$own")

In `input.json`, `_baskets` and `_baskets_new` name the baskets in the order of `theta` and
`theta_new`, and `_levels` lists each text column's values in the order of their codes.
"""  # noqa: E501

_BASE_R = """
## Work out the table and the decisions in R

`recompute.R` needs R 4.0.1 or later, with no package and nothing of loboo_stan. Read it first: it
opens with the plan's values. It works out each basket's held-out mean, interval, tail probability
and log score, and its decision, from `data.csv`. It prints them beside the reported ones, with its
own numerical error.

    Rscript recompute.R

That sums over grids. A model with covariates needs draws instead, by the steps below.
"""

_PLAIN_CMDSTAN = """
## Rerun one fit with plain CmdStan

Read the sources in `stan/` first, since this compiles them. Set `CMDSTAN` to the folder of CmdStan
{cmdstan}, and run these in this folder. They work on a copy, and leave the bundle as it is.
conda's CmdStan needs its compiler too: activate its environment, or put its `bin` on `PATH` and
name the compiler in `CXX`.

    bundle=$PWD && work=$(mktemp -d) && cp -R stan/. fits {fit}/*.json "$work" && cd "$work"
    make -C "$CMDSTAN" STANCFLAGS=--include-paths="$work" CXXFLAGS_PROGRAM={flags} "$work/{program}"
    ./{program} {arguments}

This samples `{fit}`, and writes `draws_1.csv` and so on, one file a chain.
{sameness}

In `input.json`, `_baskets` names the baskets that were fitted, in the order of Stan's `effect`,
and `_baskets_new` those that are predicted, in the order of `effect_new` and `{outcome}_new`.
`_priors` has the priors in words.
"""

_SAME_DRAWS = """\
With the same CmdStan, compiler and platform, they hold the same draws as its `draws.nc`, whose
`theta` and `theta_new` are their `effect` and `effect_new`; otherwise they agree within Monte Carlo
error. Each sampled fit has its own `init.json`, and its `command` in `diagnostics.json`."""

_NO_DRAWS = """\
No fit of this bundle was sampled, so there are no draws to match. The run agrees with the reported
numbers within Monte Carlo error."""

_TAIL = """
### From that run to a reported tail

That fit predicts basket number {row} of `data.csv` without the help of its outcome, {observed}.
Stan drew that outcome as `{column}`. The tails are the shares of draws at or beyond it:

    Rscript -e 'y <- unlist(lapply(Sys.glob("draws*.csv"), function(f) read.csv(f, comment.char = "#")${column})); c(mean(y <= {observed}), mean(y >= {observed}))'

`baskets.csv` reports them as `p_lower` = {p_lower:.4g} and `p_upper` = {p_upper:.4g}. Its
`tail_probability`, {tail_probability:.4g}, is {rule}.
A share of 4,000 draws has an error of up to about 0.01. The reported values are more precise,
because the basket's effect and outcome are integrated out instead of drawn.
"""  # noqa: E501
_NO_TAIL = """
Stan draws `events_new` at the design's size, with no looks, so its shares are not the reported
tails. `recompute.R` applies the looks to the draws of the effect.
"""
_TAIL_RULES = {
    "two_sided": "twice the smaller of them, but at most 1",
    "lower": "the first",
    "upper": "the second",
}

_EVERY_FIT = """
### The whole table from draws

This samples every fit, and then works out the table and the decisions from those draws.

    for fit in "$work"/fits/*/*/; do (cd "$fit" && "$work/{program}" {arguments} > log.txt); done
    cd "$bundle" && Rscript recompute.R "$work"

Draws cannot reach a far tail. Where `diagnostics.json` has a `stand_in_reason`, quadrature stood in
for Stan, whose draws of that fit may be poor. Prefer the script's sums wherever they can be had.
"""
_ANY_FIT = (
    "random seed=1 data file=input.json output file=draws.csv method=sample adapt delta=0.95 "
    "num_chains=4"
)


def readme(bundle: Bundle, fit_files: Mapping[str, bytes]) -> bytes:
    """Of `fit_files`, only the diagnostics are read."""
    made = bundle.provenance
    text = _INTRODUCTION.format(
        kind=bundle.kind,
        fits=_FITS[bundle.kind],
        logs=_LOGS if endpoint_of(bundle.plan).logged_outcome else "",
        program=_first_source(bundle.plan),
        version=made.software.loboo_stan,
        date=made.started[:10],
        format=made.format,
        lock_state=made.lock_state,
        plan_hash=made.plan_hash,
        python=made.software.python,
    )
    if bundle.kind == "analysis":
        text += _users_programs(bundle, fit_files)
    if bundle.kind == "analysis" and len(programs_of(bundle.plan)) < len(bundle.plan.models):
        text += _BASE_R + _plain_cmdstan(bundle, fit_files)
    return text.encode()


def _first_source(plan: Plan) -> str:
    name, model = next(iter(plan.models.items()))
    if model.program is None:
        return f"{endpoint_of(plan).program}.stan"
    return f"{archive_folder(plan, name)}/{file_of(model)}"


def _users_programs(bundle: Bundle, fit_files: Mapping[str, bytes]) -> str:
    """Models go by their numbers, so that no name is ever part of a command."""
    text = ""
    for name, model in programs_of(bundle.plan).items():
        fit = bundle.results.models[name].diagnostics[-1].fit
        command = json.loads(fit_files[fit + layout.DIAGNOSTICS]).get("command")
        text += _USERS_PROGRAM.format(
            number=list(bundle.plan.models).index(name) + 1,
            folder=archive_folder(bundle.plan, name),
            file=shlex.quote(file_of(model)),
            cmdstan=bundle.provenance.software.cmdstan,
            fit=shlex.quote(fit),
            flags=shlex.quote(USERS_FLAGS),
            arguments=shlex.join(command) if command else _ANY_FIT,
        )
    return text


def _plain_cmdstan(bundle: Bundle, fit_files: Mapping[str, bytes]) -> str:
    """Of the first fit that was sampled, if any was, and by choice one that hid a basket."""
    commands = {
        name.removesuffix(layout.DIAGNOSTICS): json.loads(fit_files[name]).get("command")
        for name in fit_files
        if name.endswith(layout.DIAGNOSTICS)
    }
    models = bundle.results.models
    built_in = [name for name in models if name not in programs_of(bundle.plan)]
    fits = ((name, fit) for name in built_in for fit in models[name].diagnostics)
    model, chosen = min(fits, key=lambda each: (not commands[each[1].fit], not each[1].held_out))
    endpoint, command = endpoint_of(bundle.plan), commands[chosen.fit]
    program = endpoint.program
    rerun = _PLAIN_CMDSTAN.format(
        cmdstan=bundle.provenance.software.cmdstan or "2.37 or later",
        program=program,
        outcome=endpoint.outcome_role,
        fit=shlex.quote(chosen.fit),
        flags=shlex.quote(FLAGS),
        arguments=shlex.join(command) if command else _ANY_FIT,
        sameness=_SAME_DRAWS if command else _NO_DRAWS,
    )
    every_fit = _EVERY_FIT.format(program=program, arguments=_ANY_FIT)
    return rerun + _tail(bundle, model, chosen) + every_fit


def _tail(bundle: Bundle, model: str, fit: FitDiagnostics) -> str:
    """Baskets go by their rows, so that no label is ever part of a command."""
    independent = bundle.plan.models[model].structure == "independent"
    predicted = bundle.baskets.labels if independent else fit.held_out
    checks = bundle.results.models[model].baskets
    check = next((c for c in checks if c.basket in predicted and c.size > 0), None)
    if check is None:
        return ""
    if bundle.plan.design is not None and endpoint_of(bundle.plan).counts_responders:
        return _NO_TAIL
    outcome = endpoint_of(bundle.plan).outcome_role
    return _TAIL.format(
        row=bundle.baskets.labels.index(check.basket) + 1,
        observed=f"{check.observed:.15g}",
        column=f"{outcome}_new.{predicted.index(check.basket) + 1}",
        p_lower=check.p_lower,
        p_upper=check.p_upper,
        tail_probability=check.tail_probability,
        rule=_TAIL_RULES[bundle.results.tail],
    )
