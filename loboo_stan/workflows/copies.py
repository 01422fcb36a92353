"""Other forms of a bundle that exists: its report, and a copy as a zip or a folder."""

from pathlib import Path

from loboo_stan import report
from loboo_stan.bundle import Bundle, open_bundle
from loboo_stan.bundle.writing import Destination, PathLike, refuse_unusable, write_new_file
from loboo_stan.errors import Fault, InputError

_RENDERERS = {".html": report.render_html, ".docx": report.render_docx}
_WRITERS = {"analysis": "run", "simulation": "simulate"}


def write_report(bundle: PathLike, out: PathLike) -> Path:
    """Render a bundle's report again, to a new `.html` or `.docx` file."""
    path = outside(bundle, out, *_RENDERERS)
    refuse_unusable(path)
    return write_new_file(path, _RENDERERS[path.suffix.lower()](intact(bundle)))


def write_zip(bundle: PathLike, out: PathLike | None = None) -> Path:
    """Copy a bundle into one zip file, by default beside it. The digest stays the same."""
    path = outside(bundle, f"{Path(bundle).resolve()}.zip" if out is None else out, ".zip")
    return copy(open_bundle(bundle), Destination.named(path))


def copy(bundle: Bundle, destination: Destination) -> Path:
    bundle.refuse_damage(whole=True)
    return destination.write((name, bundle.read(name)) for name in bundle.names)


def intact(path: PathLike, kind: str | None = None) -> Bundle:
    """A bundle of a known format, whose plan, data and results match their checksums."""
    bundle = open_bundle(path)
    found = bundle.kind
    bundle.refuse_damage()
    if kind is not None and kind != found:
        remedy = f"Name a bundle that `{_WRITERS[kind]}` wrote."
        raise InputError(
            Fault(f"This is a bundle that `{_WRITERS[found]}` wrote.", remedy, str(path))
        )
    return bundle


def outside(bundle: PathLike, out: PathLike, *suffixes: str) -> Path:
    path = Path(out)
    if suffixes and path.suffix.lower() not in suffixes:
        remedy = f"End the name with {' or '.join(suffixes)}."
        raise InputError(Fault("This kind of file cannot be written.", remedy, str(path)))
    if Path(bundle).resolve() in path.resolve().parents:
        problem = "This is inside the bundle, which would then fail `verify`."
        raise InputError(Fault(problem, "Choose a place outside it.", str(path)))
    return path
