"""Running many tasks at once, on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from shm_lightning.errors import InputError

T = TypeVar("T")


def in_parallel(
    function: Callable[..., T],
    tasks: Iterable[tuple[Any, ...]],
    jobs: int = -1,
    scheduler: str | None = None,
) -> Iterator[T]:
    """Each `function(*task)`, as it finishes.

    Args:
        jobs: Local processes; -1 for one a core, and 1 to stay in this process.
        scheduler: A Dask scheduler's address, to run there instead.
    """
    with _workers(jobs, scheduler):
        work = (delayed(function)(*task) for task in tasks)
        yield from Parallel(return_as="generator_unordered", batch_size=1)(work)


@contextmanager
def _workers(jobs: int, scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        with parallel_config("loky", n_jobs=jobs):
            yield
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ModuleNotFoundError as error:
        raise InputError(
            "A cluster needs the `cluster` extra: pip install 'shm-lightning[cluster]'"
        ) from error
    except (OSError, ValueError) as error:
        raise InputError(f"{scheduler}: no Dask scheduler answers. Check the address.") from error
    with client, parallel_config("dask", n_jobs=-1):
        yield
