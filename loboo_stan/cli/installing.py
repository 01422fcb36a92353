"""The commands that prepare and check an installation."""

from argparse import Namespace
from pathlib import Path

from loboo_stan.cli.output import progress_bar, say, tell
from loboo_stan.errors import UntrustedResultError


def setup(options: Namespace) -> None:
    from loboo_stan.toolchain import choice, compile_programs, program_names

    if options.save is not None:
        from loboo_stan.bundle.writing import Destination

        destination = Destination.named(options.save)
        destination.refuse_zip()
        tell(f"Saving CmdStan {choice.PINNED_CMDSTAN} and its compiler in {options.save}.")
        destination.write(choice.fetched_packages())
        say(f"Saved. On the other machine, run `loboo-stan setup --from {options.save}`.")
        return
    if options.saved is not None:
        choice.install_saved_packages(Path(options.saved))
    programs, toolchain = compile_programs(program_names()), choice.usable_toolchain()
    say(f"CmdStan {toolchain.version}: {toolchain.home}", f"Compiler: {toolchain.compiler}")
    say(*(f"{program.name}: {program.executable}" for program in programs))


def qualify(options: Namespace) -> None:
    from loboo_stan.bundle.writing import Destination
    from loboo_stan.workflows.qualify import qualify

    destination = Destination.chosen(options.out, "qualification")
    with progress_bar("Qualifying", quiet=False) as progress:
        record = qualify(jobs=options.jobs, progress=progress, destination=destination)
    for case, findings in record.by_case().items():
        state = "ok" if all(finding.agrees for finding in findings) else "FAILED"
        say(f"{state:<7}{case}")
    say("", record.summary, f"Record: {record.path}")
    if not record.ok:
        wrong = (str(finding) for finding in record.findings if not finding.agrees)
        raise UntrustedResultError("\n".join(wrong))
