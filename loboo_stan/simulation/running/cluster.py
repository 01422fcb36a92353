"""Sending chunks to a Dask cluster that already exists."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from loboo_stan.errors import Fault, InputError, LobooError
from loboo_stan.results.analysis import linear_algebra
from loboo_stan.simulation.chunks import Chunk, Done, work
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.running.local import RESUMES, lost
from loboo_stan.toolchain.cache import announce

CONNECTION_SECONDS = 10
MOST_SUBMITTED = 2_000
_TLS_REMEDY = (
    "A tls:// address needs `distributed.comm.tls.ca-file`, `.client.cert` and `.client.key` in "
    "Dask's configuration."
)


def on_cluster(
    design: Design, chunks: Sequence[Chunk], address: str, software: Callable[[], str]
) -> Iterator[tuple[Chunk, Done]]:
    """`software` describes an installation, and must say the same on every worker."""
    try:
        import distributed
    except ImportError:
        remedy = "Install it with `pip install 'loboo_stan[cluster]'`."
        raise InputError(Fault("A scheduler needs Dask, which is not installed.", remedy)) from None
    try:
        client = distributed.Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        problem = f"No Dask scheduler answers at {address!r} ({error})."
        remedy = "Give the address of one that is running, as tcp://HOST:PORT."
        raise InputError(Fault(problem, remedy)) from None
    except (TypeError, RuntimeError) as error:  # how Dask says that its TLS settings do not fit
        problem = f"Dask cannot connect to {address!r} ({error})."
        raise InputError(Fault(problem, _TLS_REMEDY)) from None
    with client:
        if not client.nthreads():
            announce("Waiting for the cluster's first worker.")
        waiting, expected, sent = iter(chunks), software(), {}
        arriving = distributed.as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for chunk in itertools.islice(waiting, count):
                future = client.submit(_work, design, chunk, software, expected, pure=False)
                sent[future.key] = chunk
                arriving.add(future)

        submit(MOST_SUBMITTED)
        for future in arriving:
            chunk = sent.pop(future.key)
            try:
                yield chunk, future.result()
            except distributed.KilledWorker:
                raise lost(chunk, "each worker that took them") from None
            except (distributed.CancelledError, OSError, ImportError) as error:
                raise LobooError(f"The cluster could not go on ({error}). {RESUMES}") from None
            future.release()
            submit(1)


def _work(design: Design, chunk: Chunk, software: Callable[[], str], expected: str) -> Done:
    if (found := software()) != expected:
        problem = f"A worker has {found}, and this machine has {expected}."
        raise InputError(Fault(problem, "Install the same on every worker."))
    linear_algebra().limit(limits=1)  # for good, or one thread would lift another's limit
    return work(design, chunk)
