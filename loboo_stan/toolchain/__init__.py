"""Finding or installing CmdStan, and compiling each Stan program once."""

from loboo_stan.toolchain.programs import Program, compile_programs, compiled
from loboo_stan.toolchain.sources import program_names, program_sources

__all__ = ["Program", "compile_programs", "compiled", "program_names", "program_sources"]
