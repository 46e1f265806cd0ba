"""Spreads simulation over processes, keeping the results in order."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def map_on_cores(function: Callable[..., T], calls: Sequence[tuple[Any, ...]], workers: int) -> Iterator[T]:
    """Yield `function(*call)` for each call, in order, computed by so many processes."""
    if workers == 1:
        yield from (function(*call) for call in calls)
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the children inherit it, and have a core each
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(function, *zip(*calls, strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
