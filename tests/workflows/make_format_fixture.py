"""Make the files that are kept of a new format: `python -m tests.workflows.make_format_fixture`.

It refuses to replace those of a format that has them already.
"""

import tempfile
from pathlib import Path

import loboo_stan
from loboo_stan.bundle.writing import Destination
from loboo_stan.version import FORMAT
from tests.workflows.helpers import replace_in, write_trial

if __name__ == "__main__":
    kept = Destination.named(Path(__file__).parent / f"format_{FORMAT}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        config = write_trial(folder)
        loboo_stan.write_plan(config, folder / "locked", lock=True)
        replace_in(config, "probability: 0.9", "probability: 0.8")
        loboo_stan.write_plan(config, folder / "amended", amend="A lower bar for the decision")
        bundle = loboo_stan.run(config, out=folder / "bundle.zip").path
        digest = f"{loboo_stan.verify(bundle).digest}\n".encode()
        print(kept.write([("bundle.zip", bundle.read_bytes()), ("digest.txt", digest)]))
