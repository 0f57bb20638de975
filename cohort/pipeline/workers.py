"""Where patients are analysed: in this process, in local workers, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from cohort.analysis import Analysis, Patient, analyse
from cohort.errors import CohortError, UsageError

Analyser = Callable[[Sequence[Patient]], Iterator[Analysis]]


def _analyse_all(patients: Sequence[Patient]) -> Iterator[Analysis]:
    # The matrices are small: more threads would only spin, and could change the rounding.
    with threadpool_limits(1):
        yield from map(analyse, patients)


def _analyse_chunk(patients: Sequence[Patient]) -> list[Analysis]:
    return list(_analyse_all(patients))


def _chunks(patients: Sequence[Patient]) -> list[Sequence[Patient]]:
    size = 1 + min(len(patients) // 32, 7)
    return [patients[start : start + size] for start in range(0, len(patients), size)]


@contextmanager
def analyser(workers: int, scheduler: str | None) -> Iterator[Analyser]:
    """A function that yields patients' analyses in order."""
    if scheduler:
        with _dask(scheduler) as analyse_there:
            yield analyse_there
    elif workers > 1:
        from loky import BrokenProcessPool, ProcessPoolExecutor

        try:
            with ProcessPoolExecutor(workers) as pool:
                yield lambda patients: (
                    analysis
                    for chunk in pool.map(_analyse_chunk, _chunks(patients))
                    for analysis in chunk
                )
        except BrokenProcessPool as error:
            raise CohortError("A worker was killed. Run the job again to resume it.") from error
    else:
        yield _analyse_all


@contextmanager
def _dask(scheduler: str) -> Iterator[Analyser]:
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError("--scheduler needs the dask extra: pip install '.[dask]'") from error
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CohortError(f"Could not reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        yield lambda patients: (
            analysis
            for future in client.map(_analyse_chunk, _chunks(patients), pure=False)
            for analysis in future.result()
        )
