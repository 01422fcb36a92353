"""The bundle's README.md, for a reviewer who has nothing else."""

import json
import shlex
from collections.abc import Mapping

from loboo_stan.bundle import layout
from loboo_stan.bundle.reading import Bundle
from loboo_stan.toolchain.programs import FLAGS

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
| `data.csv` | the baskets as analysed |
| `fits/` | {fits} |
| `stan/` | the Stan sources, if any ran |
| `provenance.json`, `requirements.txt` | times, hashes, overrides and software versions |

## Confirm the numbers

To install the software as it was, use Python {python}, `pip install -r requirements.txt`, and
the wheel or source of loboo_stan {version}. Then, in this folder:

    sha256sum -c SHA256SUMS    # has any file changed?
    loboo-stan verify .        # do the numbers follow from the plan, the data and the fits?
    loboo-stan reproduce .     # does a new run give the same numbers?

`verify` needs no compiler or network, and writes nothing. The digest that it prints is also that
of `sha256sum SHA256SUMS`: compare it with the one that was filed elsewhere.
"""

_FITS = {
    "analysis": "each fit's input, its draws or nodes, and its diagnostics",
    "simulation": "what Stan found in each trial that it fitted, if any",
}

_PLAIN_CMDSTAN = """
## Rerun one fit with plain CmdStan

Read the sources in `stan/` first, since this compiles them. Set `CMDSTAN` to the folder of CmdStan
{cmdstan}, and run these in this folder. They work on a copy, and leave the bundle as it is.

    work=$(mktemp -d) && cp -R stan/. {input} "$work" && cd "$work"
    make -C "$CMDSTAN" STANCFLAGS=--include-paths="$work" CXXFLAGS_PROGRAM={flags} "$work/{program}"
    ./{program} {arguments}

With the same CmdStan, compiler and platform, the CSV files hold the same draws as
`{fit}/draws.nc`, whose `mu` is their `coefficients.1`; otherwise they agree within Monte
Carlo error. Each fit's `diagnostics.json` has its own `command`. conda's CmdStan needs its compiler
too: activate its environment, or put its `bin` on `PATH` and name the compiler in `CXX`.
"""


def readme(bundle: Bundle, fit_files: Mapping[str, bytes]) -> bytes:
    """Of `fit_files`, only the diagnostics are read."""
    made = bundle.provenance
    text = _INTRODUCTION.format(
        kind=bundle.kind,
        fits=_FITS[bundle.kind],
        version=made.software.loboo_stan,
        date=made.started[:10],
        format=made.format,
        lock_state=made.lock_state,
        plan_hash=made.plan_hash,
        python=made.software.python,
    )
    return (text + _plain_cmdstan(bundle, fit_files)).encode()


def _plain_cmdstan(bundle: Bundle, fit_files: Mapping[str, bytes]) -> str:
    for name in sorted(name for name in fit_files if name.endswith(layout.DIAGNOSTICS)):
        if command := json.loads(fit_files[name]).get("command"):
            fit = name.removesuffix(layout.DIAGNOSTICS)
            return _PLAIN_CMDSTAN.format(
                cmdstan=bundle.provenance.software.cmdstan,
                program=bundle.plan.endpoint.type,
                fit=fit,
                input=shlex.quote(f"{fit}/input.json"),
                flags=shlex.quote(FLAGS),
                arguments=shlex.join(command),
            )
    return ""
